"""HRTEM images paired with their digitised fringes."""

import re
from pathlib import Path, PureWindowsPath

import numpy as np
import shapely

from ..engine import journal
from ..engine.errors import InputError
from ..formats.pairing import Batch, paired
from ..formats.pictures import PICTURE_ENDINGS
from ..geo import vectors
from ..geo.grid import Grid
from ..specs.layer import GATAN_ENDINGS, VECTOR_DRIVERS
from .coco import read_coco
from .examples import Example, Labels
from .field import Field
from .fringe_lines import PIXELS, read_lines
from .hrtem import Micrograph
from .lattice import has_lattice
from .lines import Line

MARGIN = 3  # pixels
# The endings of our own tiles, and of the augmented copies that Roboflow exports.
TILE_NAME = re.compile(r"((_\d+){3})?(_[a-z]+\.rf\.\w+)?$")


def read_labelled(images: Batch, labels: Batch, pixel: float | None) -> list[tuple[Micrograph, list[Line]]]:
    """A folder of labels holds vector layers named like the images, or else COCO files."""
    if isinstance(images, str | Path) and (documents := _coco_files(labels)):
        listed = {
            PureWindowsPath(name).name: lines for path in documents for name, lines in read_coco(path).items() if lines
        }
        if missing := [name for name in listed if not Path(images, name).is_file()]:
            raise InputError(f"IMAGES lacks {journal.listing(missing)}, which the COCO file names.")
        found = [(Micrograph.read(Path(images, name), pixel), lines) for name, lines in listed.items()]
    else:
        pairs = paired(images, labels, (*PICTURE_ENDINGS, *GATAN_ENDINGS), tuple(VECTOR_DRIVERS))
        found = [(image := Micrograph.read(path, pixel), read_lines(label, image.grid)) for path, label in pairs]
    if not any(lines for _, lines in found):
        raise InputError("LABELS holds no fringe.")
    return [(image, lines) for image, lines in found if lines]


def _coco_files(labels: Batch) -> list[Path]:
    if not isinstance(labels, str | Path):
        return []
    if (path := Path(labels)).is_file():
        return [path]
    return [] if any(file.suffix.lower() in VECTOR_DRIVERS for file in path.glob("*")) else sorted(path.glob("*.json"))


def as_examples(labelled: list[tuple[Micrograph, list[Line]]], bright: bool, check_lattice: bool) -> list[Example]:
    """The check refuses a wrong pixel size. A lattice that is too faint for it passes, since it has labels."""
    examples = [as_example(image, lines, bright) for image, lines in labelled]
    if check_lattice:
        # An image may come as many small tiles, so only the largest of them is checked.
        by_size = sorted(range(len(examples)), key=lambda index: examples[index].field.values.size)
        for name, index in {examples[index].name: index for index in by_size}.items():
            has_lattice(examples[index].field, name, labelled[index][0].known_pixel)
    return examples


def as_example(image: Micrograph, lines: list[Line], bright: bool) -> Example:
    """Only the ground among the labels counts as labelled, so one part of an image may be digitised."""
    field = Field.of(image.grey, image.known_pixel, bright)
    lines = field.from_image(lines)
    hull = shapely.MultiPoint(np.vstack(lines)[:, ::-1] + 0.5).convex_hull.buffer(MARGIN)
    known = vectors.burn(np.array([hull]), np.ones(1, np.uint8), Grid(PIXELS, field.values.shape, None)) > 0
    return Example(TILE_NAME.sub("", image.name), field, Labels(lines, known))
