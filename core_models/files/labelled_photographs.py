"""Photographs paired with their labels: class codes, paint or polygons."""

import re
from collections import Counter
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
import shapely

from .. import defaults, journal
from ..errors import InputError
from ..legend import Legend
from ..micrographs import paints
from ..micrographs.photograph import UNLABELLED, Photograph
from .class_rasters import MAX_CLASSES, ClassRaster, places_of
from .layer import VECTOR_DRIVERS
from .pairing import paired
from .pictures import PICTURE_ENDINGS, Picture
from .vectors import Features, burn

CLASS_FIELDS = ("mineral", "class", "label", "name", "code")


def read_labelled(images: str, labels: str, legend: Legend, class_field: str = "") -> list[Photograph]:
    """The legend grows to hold the classes that are found."""
    pairs = paired(images, labels, PICTURE_ENDINGS, (*PICTURE_ENDINGS, *VECTOR_DRIVERS))
    if (total := sum(np.prod(Picture(image).shape) for image, _ in pairs)) > defaults.MAX_LABELLED_PIXELS:
        raise InputError(
            f"The photographs hold {total / 1e6:,.0f} megapixels, and the limit is "
            f"{defaults.MAX_LABELLED_PIXELS / 1e6:,.0f}. Use fewer, or crop them to what is labelled."
        )
    if not legend.entries and len({label.suffix.lower() in VECTOR_DRIVERS for _, label in pairs}) > 1:
        raise InputError("LABELS holds both polygons and pictures. Give a LEGEND, so that they name classes alike.")
    named, photographs, sheets = len(legend), [], []
    for image, label in journal.counted(pairs):
        picture = Picture(image)
        pixels = picture.read(picture.grid.whole)
        places = np.where(np.isnan(pixels[0]), UNLABELLED, 0).astype(np.int16)
        photograph = Photograph(image.name, np.nan_to_num(pixels, copy=False).round().astype(np.uint8), places)
        photographs.append(photograph)
        if label.suffix.lower() in VECTOR_DRIVERS:
            _set(photograph, _from_polygons(label, picture, legend, class_field))
        else:
            sheets.append(Sheet.read(label, picture, photograph))
    _interpret(sheets, legend)
    if named and len(legend) > named and (new := [e.name for e in legend.entries[named:] if not e.is_background]):
        journal.warn(f"The labels have classes that the legend lacks: {journal.listing(new)}.")
    return _usable(photographs)


def _set(photograph: Photograph, places: np.ndarray) -> None:
    photograph.labels = np.where(photograph.labels == UNLABELLED, UNLABELLED, places).astype(np.int16)


def _usable(photographs: list[Photograph]) -> list[Photograph]:
    """A copy of a photograph could land on both sides of a validation."""
    kept: dict[str, Photograph] = {}
    for photograph in photographs:
        if (photograph.labels == UNLABELLED).all():
            journal.warn(f"'{photograph.name}' is left out: none of its pixels has a label.")
        elif (first := kept.setdefault(photograph.fingerprint, photograph)) is not photograph:
            journal.warn(f"'{photograph.name}' is left out: it is the same picture as '{first.name}'.")
    if not kept:
        raise InputError("No label lies on its photograph. Digitise over the picture where QGIS shows it.")
    return list(kept.values())


def _from_polygons(path: Path, picture: Picture, legend: Legend, class_field: str) -> np.ndarray:
    features = Features(path)
    if features.dimension != 2:
        raise InputError(f"'{path.name}' must hold polygons.")
    fields = [name for name in CLASS_FIELDS if name in map(str.casefold, features.columns)]
    if not class_field and not fields:
        raise InputError(f"'{path.name}' has no field called {' or '.join(CLASS_FIELDS)}. Set CLASS_FIELD.")
    names = features.texts(class_field or fields[0])
    if blank := np.count_nonzero(names == ""):
        journal.warn(f"{blank} polygons of '{path.name}' name no mineral, and are left out.")
    places = {
        name: legend.place_of_code(int(name)) if re.fullmatch("[0-9]+", name) else legend.place_of_name(name)
        for name in sorted(set(names.tolist()) - {""})
    }
    shapes = shapely.make_valid(features.over(picture.grid))
    order = [row for row in np.argsort(-shapely.area(shapes)) if names[row]]
    return burn(shapes[order], np.array([places[names[row]] + 1 for row in order], np.int16), picture.grid) - 1


@dataclass
class Sheet:
    """A picture of labels. Whether it holds codes or paint can only be told from the whole folder."""

    path: Path
    photograph: Photograph
    is_coloured: bool
    swatches: dict[int, paints.Paint]

    @classmethod
    def read(cls, path: Path, picture: Picture, photograph: Photograph) -> Sheet:
        sheet = Picture(path)
        if picture.is_turned and not sheet.is_turned:
            raise InputError(
                f"'{photograph.name}' is stored on its side or upside down, so '{path.name}' may not line up with it. "
                "Open the photograph in the paint program, and save it again upright."
            )
        if sheet.shape != picture.shape:
            sizes = [f"{shape[1]} x {shape[0]}" for shape in (sheet.shape, picture.shape)]
            raise InputError(f"'{path.name}' is {sizes[0]} pixels, but '{photograph.name}' is {sizes[1]}.")
        swatches, is_coloured = {}, path.suffix.lower() in (".jpg", ".jpeg")
        if sheet.palette is not None:
            used = np.unique(sheet.raster.dataset.read(1)).tolist()
            swatches = {index: tuple(sheet.palette[:, index].astype(int).tolist()) for index in used}
        elif len(sheet.raster.bands) > 1:
            is_coloured |= bool((np.ptp(sheet.read(sheet.grid.whole), axis=0) > 0).any())
        return cls(path, photograph, is_coloured, swatches)

    def painting(self) -> tuple[np.ndarray, np.ndarray]:
        """Its colours, and where it is transparent."""
        sheet = Picture(self.path)
        values = sheet.read(sheet.grid.whole)
        transparent = np.isnan(values[0])
        return np.nan_to_num(values, copy=False).round().astype(np.uint8), transparent


def _interpret(sheets: list[Sheet], legend: Legend) -> None:
    swatches = {pair for sheet in sheets for pair in sheet.swatches.items()}
    # A palette's numbers are codes only if every file means the same by them.
    steady = len(swatches) == len(dict(swatches)) == len({paint for _, paint in swatches}) <= MAX_CLASSES
    is_paint = not steady or (swatches and paints.all_in(dict(swatches).values(), legend))
    if is_paint or any(sheet.is_coloured for sheet in sheets):
        found = sum((paints.paints_in(sheet.painting()[0], sheet.photograph.pixels) for sheet in sheets), Counter())
        paints.complete(legend, paints.distinct_paints(found))
        for sheet in sheets:
            painting, transparent = sheet.painting()
            _set(sheet.photograph, paints.nearest_paint(painting, sheet.photograph.pixels, transparent, legend))
        return
    for sheet in sheets:
        codes = Picture(sheet.path).raster.keep([0])
        _set(sheet.photograph, places_of(codes.read(codes.grid.whole)[0], legend, sheet.path.name))
        if len(codes.dataset.indexes) == 1:
            own = ClassRaster(sheet.path).legend
            legend.entries = legend.with_entries_of(Legend([replace(entry, paint="") for entry in own.entries])).entries
