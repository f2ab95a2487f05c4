"""Matching images with their labels: by name in two folders, or by order in two lists."""

import re
from collections.abc import Sequence
from pathlib import Path

from ..engine import journal
from ..engine.errors import InputError
from ..specs.layer import Layer
from .pictures import files_in

LABEL_ENDING = re.compile(r"[ _.-](masks?|labels?|gt|painted|classes|fringes)$")

type Item = Path | Layer
type Batch = str | Path | Sequence[Item]  # a folder, or a list


def paired(
    images: Batch, labels: Batch, image_endings: tuple[str, ...], label_endings: tuple[str, ...]
) -> Sequence[tuple[Item, Item]]:
    """Each image with its labels."""
    if isinstance(images, str | Path) and isinstance(labels, str | Path):
        return _paired_files(images, labels, image_endings, label_endings)
    if isinstance(images, str | Path) or isinstance(labels, str | Path):
        raise InputError("Give the images and the labels as two folders or as two lists, not one of each.")
    if len(images) != len(labels) or not images:
        raise InputError(f"There are {len(images)} images and {len(labels)} labels. Give labels for each image.")
    return list(zip(images, labels, strict=True))


def _paired_files(
    images: str | Path, labels: str | Path, image_endings: tuple[str, ...], label_endings: tuple[str, ...]
) -> list[tuple[Path, Path]]:
    """A label's name may add an ending such as _mask to its image's. The folders may be one."""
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
