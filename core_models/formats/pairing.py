"""Matching the files of two folders by name."""

import re
from pathlib import Path

from ..engine import journal
from ..engine.errors import InputError
from .pictures import files_in

LABEL_ENDING = re.compile(r"[ _.-](masks?|labels?|gt|painted|classes|fringes)$")


def paired(
    images: str, labels: str, image_endings: tuple[str, ...], label_endings: tuple[str, ...]
) -> list[tuple[Path, Path]]:
    """Each image with its labels, whose name may add an ending such as _mask. The folders may be one."""
    pictures, sheets = files_in(images, image_endings, "IMAGES"), files_in(labels, label_endings, "LABELS")
    if Path(images).samefile(labels):
        pictures = [path for path in pictures if not LABEL_ENDING.search(path.stem.casefold())]
        sheets = [path for path in sheets if path not in pictures]
    by_name = _by_name([(path.stem.casefold(), path) for path in pictures])
    keys = [stem if (stem := path.stem.casefold()) in by_name else LABEL_ENDING.sub("", stem) for path in sheets]
    labelled = _by_name(list(zip(keys, sheets, strict=True)))
    if not by_name.keys() & labelled.keys():
        raise InputError(
            f"No file in LABELS ({journal.listing((path.name for path in sheets), 3)}) is named like one in IMAGES "
            f"({journal.listing((path.name for path in pictures), 3)})."
        )
    for own, other, lack in ((by_name, labelled, "labels"), (labelled, by_name, "an image")):
        if alone := [path.name for key, path in own.items() if key not in other]:
            journal.warn(f"Left out for lack of {lack}: {journal.listing(alone)}.")
    return [(path, labelled[key]) for key, path in by_name.items() if key in labelled]


def _by_name(files: list[tuple[str, Path]]) -> dict[str, Path]:
    found: dict[str, Path] = {}
    for key, path in files:
        if found.setdefault(key, path) != path:
            raise InputError(f"'{found[key].name}' and '{path.name}' have the same name. Move one out of the folder.")
    return found
