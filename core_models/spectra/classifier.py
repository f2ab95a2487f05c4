"""The Python library's estimator, which names the minerals of point spectra and of cubes."""

import os
from dataclasses import dataclass, replace
from typing import Self

import geopandas
import numpy as np
import pandas as pd
import xarray as xr
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator
from sklearn.utils.validation import check_is_fitted

from ..engine.errors import InputError
from ..engine.isolation import isolated
from ..geo.canvas import Canvas
from ..geo.labelled import layer_of
from ..learning.model_file import load_model, save_model
from ..specs.spectra import IdentifySpectra, Training
from ..specs.values import checked
from .bands import Bands
from .cubes import Cube, sensor_bands
from .identification import answer_columns, identify_library
from .labelled import NAME, Spectra, calibration_of, listed_bands, maps_of, opened, range_text, texts_of
from .learning import NETWORK, TrainingSet
from .library import Library
from .mineral_maps import map_minerals
from .model import Identifier
from .sites import library_at_sites

type Sites = geopandas.GeoDataFrame | str | os.PathLike[str]


@dataclass(frozen=True)
class Validation:
    """Skill on held-out specimens. 'unknown' counts as wrong.

    `accuracy` is the share of the tested spectra that were named rightly, and `verdict` says it in words.
    `predictions` has the `mineral`, `specimen`, `fold` and `predicted` of each, indexed by its position in the input.
    `confusion` counts them, with a row for each true mineral and a column for each answer.
    """

    accuracy: float
    verdict: str
    predictions: pd.DataFrame
    confusion: pd.DataFrame


@isolated
class Classifier(BaseEstimator):
    """A convolutional network that names minerals from reflectance, as `trainspectra` trains it.

    Spectra are a DataArray with the dimension `wavelength` in nanometres, which is a cube if it also has `y` and `x`;
    a DataFrame with a column for each wavelength; or a path. They are resampled to the model's bands, so the spectra
    to be named may come from another instrument than the references.

    With the default method, the probability of mineral m is

        p(m) = softmax(s(m) + 7 L(m))

    where s is the network's score, and the likeness L is the greatest cosine between the shape of the spectrum and the
    shapes of that mineral's references. A spectrum that is too unlike them, or far darker, is "unknown".

    Parameters
    ----------
    method
        "dilated", or "published" for the network and recipe that docs/spectra.md describes.
    sensor
        Train for this instrument's bands: its spectra or cube as a DataArray, or the path of a cube, an ENVI header or
        a list of wavelengths.
    range
        The wavelengths to use: a pair in nanometres, "vnir" or "swir". By default, all.
    epochs
        Steps for "dilated", and epochs for "published". By default, the method's own.
    device
        "auto", "cpu" or "cuda".
    seed
        The same seed gives the same folds and the same model.

    References
    ----------
    Yu, F. and Koltun, V. (2016). Multi-scale context aggregation by dilated convolutions. ICLR.

    Hendrycks, D., Mazeika, M. and Dietterich, T. (2019). Deep anomaly detection with outlier exposure. ICLR.
    """

    model_: Identifier

    def __init__(
        self,
        method: str = Training.method,
        *,
        sensor: xr.DataArray | str | os.PathLike[str] | None = None,
        range: str | tuple[float, float] = Training.range,
        epochs: int | None = Training.epochs,
        device: str = Training.device,
        seed: int = Training.seed,
    ) -> None:
        self.method, self.sensor, self.range = method, sensor, range
        self.epochs, self.device, self.seed = epochs, device, seed

    @property
    def classes_(self) -> np.ndarray:
        """The names of the answers, in the order of their codes. The first is "unknown"."""
        return np.array(self._fitted().legend.names)

    def fit(
        self,
        spectra: Spectra,
        minerals: ArrayLike | None = None,
        *,
        specimens: ArrayLike | None = None,
        sites: Sites | None = None,
        class_field: str = "",
    ) -> Self:
        """Train on all the labelled spectra.

        Point spectra are labelled by their own `mineral` and `specimen`, or by `minerals` and `specimens`, with a
        name for each spectrum. A cube is labelled by `sites`: points or polygons whose `class_field`, by default
        "mineral", names what lies under them. Each site is one specimen.
        """
        self.model_, _ = self._training_set(self._settings(), spectra, minerals, specimens, sites, class_field).train()
        return self

    def validate(
        self,
        spectra: Spectra,
        minerals: ArrayLike | None = None,
        *,
        specimens: ArrayLike | None = None,
        sites: Sites | None = None,
        class_field: str = "",
        folds: int = Training.folds,
    ) -> Validation:
        """Cross-validate these settings on spectra that are labelled as for `fit`. The estimator is left as it was.

        All the spectra of a specimen are in one fold, and are named by a model that was trained without that fold.
        A mineral's only specimen is never held out.
        """
        settings = replace(self._settings(), folds=folds)
        labelled = self._training_set(settings, spectra, minerals, specimens, sites, class_field)
        if (held_out := labelled.cross_validate(settings.folds)) is None:
            raise InputError("Validation needs two or more folds, and a mineral with two or more specimens.")
        held_out.verdict.announce()
        names, confusion = np.array(labelled.legend.names), held_out.confusion()
        columns = {
            "mineral": names[held_out.truth],
            "specimen": np.array(labelled.names)[held_out.rows],
            "fold": held_out.folds,
            "predicted": names[held_out.answers[NETWORK]],
        }
        return Validation(
            confusion.accuracy,
            held_out.verdict.text,
            pd.DataFrame(columns, labelled.library_rows[held_out.rows]).sort_index(),
            pd.DataFrame(confusion.counts, pd.Index(names, name="mineral"), pd.Index(names, name="predicted")),
        )

    def predict(
        self,
        spectra: Spectra,
        *,
        min_likeness: float | None = None,
        wavelengths: str | os.PathLike[str] | None = None,
        scale: float | None = None,
    ) -> xr.Dataset | pd.DataFrame:
        """Name the mineral of each spectrum or pixel. `wavelengths` and `scale` are as for `read`.

        Point spectra give the columns of `identifyspectra`: `predicted` and `confidence`, the runners-up `second` and
        `third` with theirs, `best_reference` and `likeness`. These come as a Dataset on the input's other dimensions,
        or as a DataFrame for a DataFrame.

        A cube gives a Dataset on (y, x), with NaN where a pixel has no spectrum. `mineral` holds codes, which its
        attributes `codes` and `labels` name, and 0 is "unknown". A cube in a file is read a tile at a time.

        `confidence` is the probability of the answer, and is not calibrated. A spectrum whose likeness is below
        `min_likeness`, from 0 to 1, is "unknown".
        """
        model, source = self._fitted(), opened(spectra, calibration_of(wavelengths, scale))
        min_likeness = checked("MIN_LIKENESS", min_likeness, IdentifySpectra.parameters["MIN_LIKENESS"])
        if isinstance(source, Cube):
            canvases = Canvas(), Canvas()
            map_minerals(source, model, min_likeness, *canvases)
            return maps_of(spectra, *canvases)
        return source.with_results(answer_columns(model, identify_library(source.library, NAME, model, min_likeness)))

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write the .safetensors file that `load`, `identifyspectra` and `classifyspectra` read."""
        save_model(path, self._fitted())

    @classmethod
    def load(cls, path: str | os.PathLike[str], device: str = Training.device) -> Self:
        """Read a model that `save` or `trainspectra` wrote. The file keeps the method, but no other setting."""
        model = load_model(os.fspath(path), Identifier, device)
        classifier = cls(model.method, device=device)
        classifier.model_ = model
        return classifier

    def _fitted(self) -> Identifier:
        check_is_fitted(self, "model_")
        return self.model_

    def _settings(self) -> Training:
        limits = range_text(self.range or "")
        return Training(method=self.method, range=limits, epochs=self.epochs, device=self.device, seed=self.seed)

    def _training_set(
        self,
        settings: Training,
        spectra: Spectra,
        minerals: ArrayLike | None,
        specimens: ArrayLike | None,
        sites: Sites | None,
        class_field: str,
    ) -> TrainingSet:
        source, instrument = opened(spectra), self._instrument()
        if not isinstance(source, Cube):
            if sites is not None:
                raise InputError("Sites label a cube, and these are point spectra. Give their minerals instead.")
            return TrainingSet.of(_relabelled(source.library, minerals, specimens), settings, instrument)
        if sites is None or minerals is not None or specimens is not None:
            raise InputError("A cube is labelled by sites alone: points or polygons that name their mineral.")
        library = library_at_sites(source, layer_of(sites, "sites"), class_field)
        return TrainingSet.of(library, settings, instrument or library.bands)

    def _instrument(self) -> Bands | None:
        if isinstance(self.sensor, xr.DataArray):
            listed = listed_bands(self.sensor)
            return Bands.at(listed.centres, listed.widths)
        return sensor_bands(os.fspath(self.sensor)) if self.sensor else None


def _relabelled(library: Library, minerals: ArrayLike | None, specimens: ArrayLike | None) -> Library:
    def names(given: ArrayLike | None, own: list[str], what: str) -> list[str]:
        texts = own if given is None else texts_of(given)
        if len(texts) != len(library):
            raise InputError(f"There are {len(library):,} spectra, but {len(texts):,} {what}. Give one for each.")
        return texts

    return replace(
        library,
        minerals=names(minerals, library.minerals, "minerals"),
        specimens=names(specimens, library.specimens, "specimens"),
    )
