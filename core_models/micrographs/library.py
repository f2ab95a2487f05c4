"""Ore micrographs from Python, on arrays.

An image is a path, a DataArray with the dimensions y and x, or a numpy array of (row, column) or of
(row, column, channel). Results lie on a DataArray's coordinates. An image with none lies where QGIS shows it: x is the
column, and y is minus the row.
"""

import json
from dataclasses import dataclass
from pathlib import Path
from typing import Self

import geopandas
import numpy as np
import pandas as pd
import xarray as xr

from ..engine.isolation import isolated
from ..formats.image_arrays import Image, PathLike, Several, array_over, batch_of, picture_of
from ..formats.legends import LegendLike, read_legend
from ..formats.pictures import Picture, pixel_micrometres
from ..formats.pixel_size import NANOMETRES, PIXEL_TAG
from ..geo.band import Band
from ..geo.class_rasters import ClassRaster
from ..geo.labelled import to_frame
from ..learning.estimator import ImageEstimator
from ..learning.legend import Legend
from ..learning.metrics import Confusion
from ..learning.model_file import load_model
from ..specs.layer import LEGEND_TAG
from ..specs.micrographs import GrainRules, MeasureGrains, MicrographTraining
from ..specs.values import checked
from .evaluation import evaluate, figures, measure_table, pooled
from .scale_bars import without_scale_bars
from .sections import Section
from .simulation import DEMO_SHAPE, simulate_section


@isolated
@dataclass(kw_only=True, eq=False, repr=False)
class Segmenter(ImageEstimator):
    """Names the mineral at each pixel of a reflected-light photograph of a polished section.

    The parameters are those of `trainmicrograph`, and `start_model` is a path. Each photograph's vignetting, exposure
    and white balance are evened out. A U-Net on a pretrained ResNet-18 then learns by cross-entropy plus the Dice
    loss, 1 - 2 |truth ∩ prediction| / (|truth| + |prediction|), averaged over the minerals.

    After `fit` or `load`, `legend_` names each code, and `validation_` is the table that `validate` would give for the
    held-out photographs, or None if there were none. `fit` also puts that skill into words, as `verdict_`.

    Ronneberger, Fischer and Brox (2015), U-Net: convolutional networks for biomedical image segmentation, MICCAI.
    He, Zhang, Ren and Sun (2016), Deep residual learning for image recognition, CVPR.
    """

    method: str = MicrographTraining.method
    max_minutes: float = MicrographTraining.max_minutes
    start_model: PathLike | None = MicrographTraining.start_model
    folds: int = MicrographTraining.folds
    encoder: str = MicrographTraining.encoder
    class_field: str = MicrographTraining.class_field
    unpainted: str = MicrographTraining.unpainted
    steps: int | None = MicrographTraining.steps
    device: str = MicrographTraining.device
    seed: int = MicrographTraining.seed

    def fit(self, images: Several, labels: Several, legend: LegendLike = None) -> Self:
        """Learn from two lists in the same order, or from two folders whose files match by name.

        A photograph's labels are an image of class codes in which NaN or masked pixels are unlabelled, a painted
        image, or polygons. `legend` is the path of a table, or a mapping such as `{0: "other", 1: "pyrite"}`.
        """
        from .training import train_segmenter

        settings = MicrographTraining(**self.get_params())
        result = train_segmenter(batch_of(images, "image"), batch_of(labels, "label"), legend, settings)
        self.model_, self.verdict_ = result.model, result.verdict.text
        return self

    def predict(self, image: Image) -> xr.DataArray:
        """The mineral's code at each (y, x), with NaN on scale bars and where the photograph is blank.

        Its attributes `codes` and `labels` name the minerals. It keeps the photograph's recorded pixel size.
        """
        return self.segment(image)["mineral"]

    def segment(self, image: Image) -> xr.Dataset:
        """`mineral` as `predict` gives it, and `confidence`, the network's softmax score for it, from 0 to 1."""
        picture, legend = Picture(picture_of(image, "image")), self._fitted().legend
        tags = {LEGEND_TAG: json.dumps([[entry.code, entry.name, entry.colour] for entry in legend.entries])}
        if pixel_size := pixel_micrometres(picture.raster, None):
            tags[PIXEL_TAG] = str(pixel_size * NANOMETRES["µm"])
        codes = np.array([*legend.codes, np.nan], np.float32)
        minerals, confidence = np.empty((2, *picture.shape), np.float32)
        for tile, places, scores in self.model_.segment(without_scale_bars(picture, picture.name)):
            minerals[tile.slices], confidence[tile.slices] = codes[places], scores
        band = Band("mineral", "category", tuple(legend.names), tuple(legend.codes))
        return xr.Dataset(
            {
                "mineral": array_over(image, picture.grid, band, minerals, tags),
                "confidence": array_over(image, picture.grid, Band("confidence"), confidence, {}),
            }
        )

    def validate(self, images: Several, labels: Several, legend: LegendLike = None) -> pd.DataFrame:
        """Test the model on labelled photographs, given as for `fit`. It warns of any that it learned from.

        Each mineral's row has its labelled pixels, accuracy, precision, recall and IoU = TP / (TP + FP + FN), and then
        its row of the confusion matrix. Pixels are summed over the photographs. The frame's `attrs` has `mean_iou`,
        `accuracy`, and `modal_error` in percentage points.
        """
        batches = batch_of(images, "image"), batch_of(labels, "label")
        trials, classes, _ = evaluate(self._fitted(), *batches, legend, self.class_field, self.unpainted)
        table = _measures(pooled(trials), classes)
        table.attrs = figures(trials)
        return table

    @property
    def legend_(self) -> dict[int, str]:
        return dict(zip(self.model_.legend.codes, self.model_.legend.names, strict=True))

    @property
    def validation_(self) -> pd.DataFrame | None:
        return _measures(self.model_.validation, self.model_.legend) if self.model_.validation else None

    @classmethod
    def load(cls, path: PathLike, device: str = MicrographTraining.device) -> Self:
        """Read a file from `save` or `trainmicrograph`. To train it further, give the path as `start_model`."""
        from .model import MicrographModel

        return cls._holding(load_model(Path(path), MicrographModel, device), device)


@isolated
def measure_grains(
    minerals: Image,
    pixel_size: float | None = None,
    *,
    legend: LegendLike = None,
    min_pixels: int = GrainRules.min_pixels,
) -> geopandas.GeoDataFrame:
    """A polygon for each grain in an image of mineral codes. A grain is a connected patch of one mineral.

    `pixel_size` is in µm. Without it or a recorded one, the columns end in `_px` and not `_um`. For area A, and a
    smoothed outer rim of length P that encloses B:

    - `diameter` = 2 √(A / π), `circularity` = 4 π B / P², and `solidity` = B over the area of its convex hull.
    - `length` and `width` are the greatest and least Feret (caliper) diameters, and `aspect` is their ratio.
    - `orientation` is in degrees anticlockwise from the rows, with the first row on top.

    Background has no grains, and patches under `min_pixels` are left out. Sizes are as cut, with no stereological
    correction.
    """
    section = _section(minerals, pixel_size, legend, GrainRules(min_pixels=min_pixels), keep_shapes=True)
    return to_frame(section.grains.shapes, section.grain_columns(), section.classes.grid.crs)


@isolated
def modal_analysis(
    minerals: Image,
    pixel_size: float | None = None,
    *,
    legend: LegendLike = None,
    min_pixels: int = GrainRules.min_pixels,
    gap: int = GrainRules.gap,
) -> pd.DataFrame:
    """A row for each mineral in an image of codes, with its share, grain sizes and contacts. `pixel_size` is in µm.

    `percent` is 100 times its pixels over all that have a code, which estimates its share by volume (Delesse's
    principle). `d80` is the diameter below which 80% of its grains' area lies. A contact's length is π / 4 times the
    pixel sides that it has (Crofton's formula), looking across up to `gap` pixels of background.
    """
    section = _section(minerals, pixel_size, legend, GrainRules(min_pixels=min_pixels, gap=gap), keep_shapes=False)
    return _by_mineral(*section.modal_table())


@isolated
def simulate(seed: int = MicrographTraining.seed, shape: tuple[int, int] = DEMO_SHAPE) -> tuple[np.ndarray, np.ndarray]:
    """A made-up section to try things on: (row, column, 3) 8-bit colours, and (row, column) codes.

    The codes are 0 other, 1 chalcopyrite, 2 pyrite, 3 galena and 4 sphalerite. Real sections are harder.
    """
    pixels, codes = simulate_section(shape, np.random.default_rng(seed))
    return np.moveaxis(pixels, 0, -1), codes


def _section(
    minerals: Image, pixel_size: float | None, legend: LegendLike, rules: GrainRules, keep_shapes: bool
) -> Section:
    classes = ClassRaster(picture_of(minerals, "minerals"), read_legend(legend))
    given = checked("PIXEL_SIZE", pixel_size, MeasureGrains.parameters["PIXEL_SIZE"])
    return Section(classes, pixel_micrometres(classes.raster, given), rules, keep_shapes)


def _measures(confusion: Confusion, legend: Legend) -> pd.DataFrame:
    return _by_mineral(*measure_table(confusion, legend))


def _by_mineral(header: list[str], rows: list[list[object]]) -> pd.DataFrame:
    return pd.DataFrame(rows, columns=header).set_index("mineral")
