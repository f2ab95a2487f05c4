"""HRTEM images paired with their digitised fringes."""

import re
from pathlib import Path, PureWindowsPath

import numpy as np
import shapely

from ..engine import journal
from ..engine.errors import InputError
from ..formats.coco import read_coco
from ..formats.pairing import paired
from ..formats.pictures import PICTURE_ENDINGS
from ..geo import vectors
from ..geo.grid import Grid
from ..specs.layer import GATAN_ENDINGS, VECTOR_DRIVERS
from .examples import Example, Labels
from .field import Field
from .fringe_lines import PIXELS, read_lines
from .hrtem import Micrograph
from .lines import Line

MARGIN = 3  # pixels
# The endings of our own tiles, and of the augmented copies that Roboflow exports.
TILE_NAME = re.compile(r"((_\d+){3})?(_[a-z]+\.rf\.\w+)?$")


def read_labelled(images: str, labels: str, pixel: float | None) -> list[tuple[Micrograph, list[Line]]]:
    """LABELS is a folder of vector layers named like the images, or else of COCO files."""
    folder = Path(labels)
    documents = [folder] if folder.is_file() else sorted(folder.glob("*.json"))
    if documents and not any(path.suffix.lower() in VECTOR_DRIVERS for path in folder.glob("*")):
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


def as_example(image: Micrograph, lines: list[Line], bright: bool) -> Example:
    """Only the ground among the labels counts as labelled, so one part of an image may be digitised."""
    field = Field.of(image.grey, image.known_pixel, bright)
    lines = field.from_image(lines)
    hull = shapely.MultiPoint(np.vstack(lines)[:, ::-1] + 0.5).convex_hull.buffer(MARGIN)
    known = vectors.burn(np.array([hull]), np.ones(1, np.uint8), Grid(PIXELS, field.values.shape, None)) > 0
    return Example(TILE_NAME.sub("", image.name), field, Labels(lines, known))
