"""Lattice fringes from Python, on arrays.

An image is a path (DM3 and DM4 too), a DataArray with the dimensions y and x, or a numpy array of (row, column). Lines
lie on a DataArray's coordinates. An image with none lies where QGIS shows it: x is the column, and y is minus the row.
"""

from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self

import geopandas
import numpy as np
import pandas as pd
import xarray as xr

from ..engine import journal
from ..engine.isolation import isolated
from ..formats.image_arrays import Image, PathLike, Several, array_over, batch_of, picture_of
from ..formats.pixel_size import PIXEL_TAG
from ..geo.band import Band
from ..geo.labelled import layer_of, optional_layer, to_frame
from ..learning.estimator import ImageEstimator
from ..learning.model_file import load_model
from ..specs.fringes import FringeTraining, GreyBreaks, Imaging, Scene, Tracing
from .classical import classical_fringes
from .evaluation import CLASSICAL, MODEL, evaluate
from .extraction import SheetClasses, compare_layers, extract_lines, sheet_classes
from .fringe_lines import shapes_of
from .hrtem import Micrograph
from .labelled_fringes import as_examples, read_labelled
from .lines import Line
from .matching import Agreement
from .measures import measure
from .natural_breaks import BASE_MAP_LEGEND, base_map_codes
from .simulated_image import simulate_image

type Shapes = geopandas.GeoDataFrame | PathLike


@isolated
@dataclass(kw_only=True, eq=False, repr=False)
class FringeFinder(ImageEstimator):
    """A network that finds the aromatic fringes in HRTEM images of carbon.

    The parameters are those of `trainfringes`, and `start_model` is a path. Images are resampled to 0.055 nm a pixel.
    The default U-Net learns exp(-d² / 2), where d is a pixel's distance from the nearest fringe's centre line, by
    binary cross-entropy. The other methods are Mask R-CNNs with one instance for each fringe.

    After `fit` or `load`, `verdict_` gives the held-out skill in words. `fit` also sets `validation_`, the table that
    `validate` would give for the held-out images, or None if there were none.

    Ronneberger, Fischer and Brox (2015), U-Net: convolutional networks for biomedical image segmentation, MICCAI.
    He, Gkioxari, Dollár and Girshick (2017), Mask R-CNN, ICCV.
    """

    method: str = FringeTraining.method
    max_minutes: float = FringeTraining.max_minutes
    start_model: PathLike | None = FringeTraining.start_model
    encoder: str = FringeTraining.encoder
    steps: int | None = FringeTraining.steps
    device: str = FringeTraining.device
    seed: int = FringeTraining.seed

    def fit(
        self,
        images: Several | None = None,
        labels: Several | None = None,
        *,
        pixel_size: float | None = None,
        fringes: str = Tracing.fringes,
        check_lattice: bool = Tracing.check_lattice,
    ) -> Self:
        """Learn from simulated images, and then from any labelled ones. The keywords are those of `extract`.

        Give two lists in the same order, or two folders whose files match by name. An image's labels are lines or
        polygons. Only the part within their convex hull is used, and every fringe there must be labelled.
        """
        from .training import train_finder

        settings = FringeTraining(
            pixel_size=pixel_size, fringes=fringes, check_lattice=check_lattice, **self.get_params()
        )
        result = train_finder(
            None if images is None else batch_of(images, "image"),
            None if labels is None else batch_of(labels, "label"),
            settings,
        )
        self.model_, self.validation_ = result.model, _side_by_side(result.agreements) if result.agreements else None
        return self

    def predict(self, image: Image, pixel_size: float | None = None, **options: Any) -> geopandas.GeoDataFrame:
        """The measured lines that `extract` gives with this model. It takes the same options."""
        return extract(image, pixel_size, model=self, **options)

    def validate(
        self,
        images: Several,
        labels: Several,
        *,
        pixel_size: float | None = None,
        fringes: str = Tracing.fringes,
        check_lattice: bool = Tracing.check_lattice,
    ) -> pd.DataFrame:
        """Test the model on labelled images, given as for `fit`. It warns of any that it learned from.

        The rows are the measures of `compare`, pooled over the images. The columns are `model` and `classical`.
        """
        model, tracing = self._fitted(), Tracing(pixel_size=pixel_size, fringes=fringes, check_lattice=check_lattice)
        labelled = read_labelled(batch_of(images, "image"), batch_of(labels, "label"), tracing.pixel_size)
        examples = as_examples(labelled, tracing.fringes == "bright", tracing.check_lattice)
        if seen := [example.name for example in examples if example.fingerprint in model.seen]:
            journal.warn(f"The model learned from {journal.listing(seen)}, so these figures overstate its skill.")
        return _side_by_side(evaluate(model.finder.find, examples))

    @property
    def verdict_(self) -> str:
        return self.model_.verdict

    @classmethod
    def load(cls, path: PathLike, device: str = FringeTraining.device) -> Self:
        """Read a file from `save` or `trainfringes`. To train it further, give the path as `start_model`."""
        from .model import FringeModel

        return cls._holding(load_model(Path(path), FringeModel, device), device)


@isolated
def extract(
    image: Image,
    pixel_size: float | None = None,
    *,
    model: FringeFinder | PathLike | None = None,
    fringes: str = Tracing.fringes,
    region: Shapes | None = None,
    min_length: float = Tracing.min_length,
    classes: SheetClasses = None,
    check_lattice: bool = Tracing.check_lattice,
) -> geopandas.GeoDataFrame:
    """A line for each fringe. With no `model`, it uses a Fourier band-pass, two thresholds and thinning.

    `pixel_size` and `min_length` are in nm, and `fringes` is "dark" or "bright". `region` holds polygons to trace
    within. `classes` gives each sheet class's shortest fringe in nm, as a mapping or the path of a table.
    `check_lattice` refuses an image whose spacing is not carbon's, and traces nothing in one with no lattice.

    - `length_nm` is along the line, and `tortuosity` is that length over the distance between its ends.
    - `orientation` is in degrees anticlockwise from the rows, with the first row on top. It is ½ arg Σ l exp(2iθ)
      over the line's segments, of length l and direction θ.
    - `spacing_nm` is the mean gap to the nearest parallel neighbour within 0.6 nm, or NaN.
    - `stack` numbers each pile of such neighbours, and `stack_layers` is its height.

    Yehliu, Vander Wal and Boehman (2011), Development of an HRTEM image analysis method to quantify carbon
    nanostructure, Combustion and Flame 158.
    """
    tracing = Tracing(pixel_size=pixel_size, fringes=fringes, min_length=min_length, check_lattice=check_lattice)
    find, limits = classical_fringes, sheet_classes(classes)
    if model is not None:
        find = (model if isinstance(model, FringeFinder) else FringeFinder.load(model))._fitted().finder.find
    micrograph = Micrograph.read(picture_of(image, "image"), tracing.pixel_size)
    return _measured(extract_lines(micrograph, find, optional_layer(region, "region"), tracing), micrograph, limits)


@isolated
def compare(
    found: Shapes,
    reference: Shapes,
    image: Image,
    pixel_size: float | None = None,
    *,
    region: Shapes | None = None,
    min_length: float = Tracing.min_length,
) -> pd.Series:
    """How well two sets of lines or polygons on one image agree, from 0 to 1. Lengths are in nm.

    - `accuracy`, `precision` = TP / (TP + FP), `recall` = TP / (TP + FN) and `iou` = TP / (TP + FP + FN) count pixels,
      with the lines drawn 3 pixels wide.
    - `fringe_precision` and `fringe_recall` count fringes. Two match if 80% of each lies within 2 pixels of the other.
    - `length_precision` and `length_recall` are the shares of each set's length within 2 pixels of the other set.
    """
    tracing = Tracing(pixel_size=pixel_size, min_length=min_length)
    micrograph = Micrograph.read(picture_of(image, "image"), tracing.pixel_size)
    layers = layer_of(found, "found"), layer_of(reference, "reference")
    agreement, _ = compare_layers(*layers, micrograph, optional_layer(region, "region"), tracing.min_length)
    return pd.Series(agreement.figures())


@isolated
def base_map(
    image: Image, *, fringes: str = GreyBreaks.fringes, classes: int = GreyBreaks.classes, kept: int = GreyBreaks.kept
) -> xr.DataArray:
    """A (y, x) map to digitise over: 1 on fringes, 0 between them, and NaN where the image is blank.

    The grey levels are cut into `classes` with the least sum of squared deviations from their means (Jenks's natural
    breaks). The `kept` darkest or brightest are fringe, after a 3 x 3 majority filter.

    Fisher (1958), On grouping for maximum homogeneity, Journal of the American Statistical Association 53.
    """
    micrograph = Micrograph.read(picture_of(image, "image"))
    codes = base_map_codes(micrograph.grey, GreyBreaks(fringes=fringes, classes=classes, kept=kept))
    band = Band("fringe", "category", tuple(BASE_MAP_LEGEND.names), tuple(BASE_MAP_LEGEND.codes))
    return array_over(image, micrograph.grid, band, np.where(codes < 0, np.nan, codes), {})


@isolated
def simulate(
    seed: int = FringeTraining.seed,
    *,
    order: float = Scene.order,
    size: int = Scene.size,
    pixel_size: float = Scene.pixel_size,
    cover: float = Scene.cover,
    imaging: Imaging | None = None,
) -> tuple[xr.DataArray, geopandas.GeoDataFrame]:
    """A (y, x) image of carbon with dark fringes, and their exact lines with the measures of `extract`.

    `order` runs from 0 for a disordered coal to 1 for nearly graphite. The image is `size` pixels square and records
    its `pixel_size` in nm. `cover` is the percentage that is not vacuum. By the weak-phase approximation, contrast at
    the spatial frequency k follows sin(π λ k² (Δf - Cs λ² k² / 2)), at 200 kV with Cs = 0.5 mm and underfocus Δf.
    """
    scene = Scene(order=order, size=size, pixel_size=pixel_size, cover=cover)
    image, lines = simulate_image(scene, imaging or Imaging(), seed)
    grey = array_over(None, image.grid, Band("grey"), image.grey, {PIXEL_TAG: str(image.pixel)})
    return grey, _measured(lines, image, None)


def _measured(lines: list[Line], image: Micrograph, classes: SheetClasses) -> geopandas.GeoDataFrame:
    measures = measure(lines, image.known_pixel, sheet_classes(classes))
    return to_frame(shapes_of(lines, image.grid), measures, image.grid.crs)


def _side_by_side(agreements: dict[str, Agreement]) -> pd.DataFrame:
    return pd.DataFrame({"model": agreements[MODEL].figures(), "classical": agreements[CLASSICAL].figures()})
