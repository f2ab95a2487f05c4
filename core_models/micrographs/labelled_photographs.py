"""Photographs paired with their labels: class codes, paint or polygons."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from pathlib import Path
from statistics import median_low

import numpy as np
import shapely

from ..engine import journal
from ..engine.errors import InputError, require_choice
from ..formats.pairing import Batch, Item, paired
from ..formats.pictures import PICTURE_ENDINGS, Picture
from ..geo.class_rasters import MAX_CLASSES, ClassRaster, places_of
from ..geo.tiling import ArrayBands
from ..geo.vectors import Features, burn
from ..learning.legend import Legend
from ..specs import defaults
from ..specs.layer import VECTOR_DRIVERS, as_layer
from . import coverage, paints
from .photograph import UNLABELLED, Photograph
from .scale_bars import find_scale_bars

CLASS_FIELDS = ("mineral", "class", "label", "name", "code")
# Labels are complete if they miss less than the first share of their minerals, and partial above the second.
COMPLETE, PARTIAL = 0.3, 0.6


def read_labelled(
    images: Batch, labels: Batch, legend: Legend, class_field: str = "", unpainted: str = defaults.UNPAINTED[0]
) -> list[Photograph]:
    """The legend grows to hold the classes that are found."""
    require_choice("UNPAINTED", unpainted, defaults.UNPAINTED)
    pairs = paired(images, labels, PICTURE_ENDINGS, (*PICTURE_ENDINGS, *VECTOR_DRIVERS))
    if (total := sum(np.prod(Picture(image).shape) for image, _ in pairs)) > defaults.MAX_LABELLED_PIXELS:
        raise InputError(
            f"The photographs hold {total / 1e6:,.0f} megapixels, and the limit is "
            f"{defaults.MAX_LABELLED_PIXELS / 1e6:,.0f}. Use fewer, or crop them to what is labelled."
        )
    if not legend.entries and len({as_layer(label).is_vector for _, label in pairs}) > 1:
        raise InputError("LABELS holds both polygons and pictures. Give a LEGEND, so that they name classes alike.")
    named, photographs, sheets, with_scale_bar = len(legend), [], [], []
    for image, label in journal.counted(pairs):
        picture = Picture(image)
        pixels = picture.read(picture.grid.whole)
        places = np.where(np.isnan(pixels[0]), UNLABELLED, 0).astype(np.int16)
        for bar in (bars := find_scale_bars(ArrayBands(pixels))):
            places[bar.slices] = UNLABELLED
        with_scale_bar += [image.name] * bool(bars)
        photograph = Photograph(image.name, np.nan_to_num(pixels, copy=False).round().astype(np.uint8), places)
        photographs.append(photograph)
        if as_layer(label).is_vector:
            _set_labels(photograph, _from_polygons(label, picture, legend, class_field))
        else:
            sheets.append(Sheet.read(label, picture, photograph))
    if with_scale_bar:
        journal.warn(f"Scale bars are left out of {journal.listing(with_scale_bar)}.")
    _unlabel_unpainted(sheets, _interpret(sheets, legend), unpainted)
    if named and len(legend) > named and (new := [e.name for e in legend.entries[named:] if not e.is_background]):
        journal.warn(f"The labels have classes that the legend lacks: {journal.listing(new)}.")
    return _usable(photographs)


def _set_labels(photograph: Photograph, places: np.ndarray) -> None:
    photograph.labels = np.where(photograph.labels == UNLABELLED, UNLABELLED, places).astype(np.int16)


def _usable(photographs: list[Photograph]) -> list[Photograph]:
    """Without the unlabelled ones, and without copies, which could land on both sides of a validation."""
    kept: dict[str, Photograph] = {}
    empty, copies = [], []
    for photograph in photographs:
        if (photograph.labels == UNLABELLED).all():
            empty.append(photograph.name)
        elif (first := kept.setdefault(photograph.fingerprint, photograph)) is not photograph:
            copies.append(f"{photograph.name} (as {first.name})")
    for names, cause in ((empty, "having no labelled pixel"), (copies, "being the same picture as another")):
        if names:
            journal.warn(f"Left out for {cause}: {journal.listing(names)}.")
    if not kept:
        raise InputError("No label lies on its photograph. Digitise over the picture where QGIS shows it.")
    return list(kept.values())


def _from_polygons(source: Item, picture: Picture, legend: Legend, class_field: str) -> np.ndarray:
    features = Features(source)
    if features.dimension != 2:
        raise InputError(f"'{source.name}' must hold polygons.")
    fields = [name for name in CLASS_FIELDS if name in map(str.casefold, features.columns)]
    if not class_field and not fields:
        raise InputError(f"'{source.name}' has no field called {' or '.join(CLASS_FIELDS)}. Set CLASS_FIELD.")
    names = features.texts(class_field or fields[0])
    if blank := np.count_nonzero(names == ""):
        journal.warn(f"{blank} polygons of '{source.name}' name no mineral, and are left out.")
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

    source: Item
    photograph: Photograph
    is_coloured: bool
    swatches: dict[int, paints.Paint]

    @classmethod
    def read(cls, source: Item, picture: Picture, photograph: Photograph) -> Sheet:
        sheet = Picture(source)
        if picture.is_turned and not sheet.is_turned:
            raise InputError(
                f"'{photograph.name}' is stored on its side or upside down, so '{source.name}' may not line up with "
                "it. Open the photograph in the paint program, and save it again upright."
            )
        if sheet.shape != picture.shape:
            sizes = [f"{shape[1]} x {shape[0]}" for shape in (sheet.shape, picture.shape)]
            raise InputError(f"'{source.name}' is {sizes[0]} pixels, but '{photograph.name}' is {sizes[1]}.")
        swatches, is_coloured = {}, Path(as_layer(source).path).suffix.lower() in (".jpg", ".jpeg")
        if sheet.palette is not None:
            used = np.unique(sheet.raster.dataset.read(1)).tolist()
            swatches = {index: tuple(sheet.palette[:, index].astype(int).tolist()) for index in used}
        elif len(sheet.raster.bands) > 1:
            is_coloured |= bool((np.ptp(sheet.read(sheet.grid.whole), axis=0) > 0).any())
        return cls(source, photograph, is_coloured, swatches)

    def painting(self) -> tuple[np.ndarray, np.ndarray]:
        """Its colours, and where it is transparent."""
        sheet = Picture(self.source)
        values = sheet.read(sheet.grid.whole)
        transparent = np.isnan(values[0])
        return np.nan_to_num(values, copy=False).round().astype(np.uint8), transparent


def _interpret(sheets: list[Sheet], legend: Legend) -> Iterator[np.ndarray]:
    """Label each photograph in turn, and give where its sheet is blank."""
    swatches = {pair for sheet in sheets for pair in sheet.swatches.items()}
    # A palette's numbers are codes only if every file means the same by them.
    is_consistent = len(swatches) == len(dict(swatches)) == len({paint for _, paint in swatches}) <= MAX_CLASSES
    is_paint = not is_consistent or (swatches and paints.all_in(dict(swatches).values(), legend))
    if is_paint or any(sheet.is_coloured for sheet in sheets):
        found = sum((paints.paints_in(sheet.painting()[0], sheet.photograph.pixels) for sheet in sheets), Counter())
        paints.complete(legend, paints.distinct_paints(found))
        for sheet in sheets:
            painting, transparent = sheet.painting()
            places, bare = paints.nearest_paint(painting, sheet.photograph.pixels, transparent, legend)
            _set_labels(sheet.photograph, places)
            yield (
                bare
                if (bare & (sheet.photograph.labels != UNLABELLED)).any()
                else coverage.blank_sheet(sheet.photograph.pixels, places, legend)
            )
        return
    for sheet in sheets:
        codes = Picture(sheet.source).raster.keep([0])
        _set_labels(sheet.photograph, places_of(codes.read(codes.grid.whole)[0], legend, sheet.source.name))
        if len(codes.dataset.indexes) == 1:
            own = ClassRaster(sheet.source).legend
            legend.entries = legend.with_entries_of(Legend([replace(entry, paint="") for entry in own.entries])).entries
        yield coverage.blank_sheet(sheet.photograph.pixels, sheet.photograph.labels, legend)


def _unlabel_unpainted(sheets: list[Sheet], blanks: Iterable[np.ndarray], unpainted: str) -> None:
    """Where only some grains are painted, the rest holds the same minerals and must not be learned as other."""
    masks, shares = [], []
    for sheet, blank in zip(sheets, blanks, strict=True):
        masks.append(np.packbits(blank))
        shares.append(coverage.missed_share(sheet.photograph.pixels, sheet.photograph.labels, blank))
    if unpainted == "other":
        return
    # A sheet that is empty, or between complete and partial, is treated like most of the others.
    typical = median_low([share for share in shares if not np.isnan(share)] or [0])
    if unpainted == "auto" and COMPLETE < typical < PARTIAL:
        raise InputError(
            f"The labels leave out about {typical:.0%} of what has the colours of their minerals. Set UNPAINTED to "
            "'unlabelled' if only some grains are painted, or to 'other' if all are."
        )
    partial = []
    for sheet, mask, share in zip(sheets, masks, shares, strict=True):
        if unpainted == "unlabelled" or share >= PARTIAL or (typical >= PARTIAL and not share <= COMPLETE):
            labels = sheet.photograph.labels
            labels[np.unpackbits(mask, count=labels.size).reshape(labels.shape).view(bool)] = UNLABELLED
            partial.append(sheet.source.name)
    if partial and unpainted == "auto":
        journal.warn(
            f"Only part of the minerals is painted in {journal.listing(partial)}, so the rest is taken as unlabelled. "
            "If it is all gangue and resin, set UNPAINTED to 'other'."
        )
