"""From a library to a model, and to its skill on specimens that it has not seen."""

from dataclasses import replace
from typing import Any

import numpy as np
import torch

from ..engine import journal
from ..engine.errors import InputError
from ..learning import training
from ..learning.holdout import assign_folds
from ..learning.legend import BACKGROUND_NAMES, Entry, Legend
from ..learning.metrics import Confusion
from . import recipes
from .bands import LEAST_BANDS, Bands, general_bands, published_bands, within
from .baselines import BASELINES
from .library import Library
from .model import LEAST_COVERAGE, NETWORKS, Identifier
from .screening import without_water_vapour
from .variation import FINE, Variation

NETWORK, PLAIN = "This model", "The same without dilation"
MOST_REFERENCES, MOST_FOR_BASELINES = 1500, 2000
# A mineral's answer stands if it is nearly as like a reference as all but this share of varied references are.
UNLIKE_SHARE, LIKENESS_MARGIN, VARIED = 0.03, 0.15, 200


def model_bands(method: str, instrument: Bands | None, library: Library, low: float, high: float) -> Bands:
    """The method's own bands, or an instrument's where they are fewer; either way, those that the library has."""
    bands = within(published_bands() if method == "published" else general_bands(), low, high)
    if instrument:
        sensed, bands = within(instrument, low, high), bands[instrument.weights_onto(bands).sum(axis=0) > 0]
        bands = sensed if len(sensed) <= len(bands) else bands
    given = np.isfinite(without_water_vapour(bands.centres, library.on(bands))).mean(axis=0) >= 0.5
    if given.sum() < LEAST_BANDS:
        raise InputError(f"The library covers {library.bands}, and has no values from {bands}.")
    return bands[given]


class Lessons:
    """Labelled spectra, ready to teach. `length` is the published network's epochs, or the default's steps."""

    def __init__(
        self, library: Library, bands: Bands, method: str, length: int | None, device: torch.device, seed: int
    ) -> None:
        self.bands, self.method, self.length, self.device, self.seed = bands, method, length, device, seed
        library = _usable(library, bands)
        self.legend = Legend([Entry(0, "unknown")])
        places = {
            name: 0 if name.casefold() in BACKGROUND_NAMES else self.legend.place_of_name(name)
            for name in sorted(set(library.minerals))
        }
        if len(self.legend) < 3:
            raise InputError(f"Training needs at least two minerals, and the library names {len(self.legend) - 1}.")
        self.classes = np.array([places[name] for name in library.minerals])
        self.names = [
            specimen or f"{mineral} {row + 1}"
            for row, (mineral, specimen) in enumerate(zip(library.minerals, library.specimens, strict=True))
        ]
        self.specimens = np.unique(
            [f"{place} {name.casefold()}" for place, name in zip(self.classes, self.names, strict=True)],
            return_inverse=True,
        )[1]
        self.values, self.fine = (without_water_vapour(target.centres, library.on(target)) for target in (bands, FINE))

    def teach(self, rows: np.ndarray | None = None, dilated: bool = True) -> tuple[Identifier, training.Curve]:
        rows, rng = np.arange(len(self.classes)) if rows is None else rows, np.random.default_rng(self.seed)
        classes = self.classes[rows]
        with training.seeded(self.seed):
            network: Any = NETWORKS[self.method](self.bands, len(self.legend), dilated).to(self.device)
            if self.method == "published":
                curve = recipes.train_published(
                    network,
                    *recipes.with_noise(self.values[rows], classes, rng),
                    self.length or recipes.PUBLISHED_EPOCHS,
                    rng,
                )
            else:
                curve = recipes.train_dilated(
                    network,
                    self.fine[rows],
                    classes,
                    self.specimens[rows],
                    self.bands,
                    self.length or recipes.STEPS,
                    rng,
                )
        kept = self._spread(rows[classes > 0], MOST_REFERENCES)
        model = Identifier(
            self.method,
            self.legend,
            self.bands,
            network,
            self.values[kept],
            self.classes[kept],
            [self.names[row] for row in kept],
            np.zeros(0),
        )
        return replace(model, least_likeness=self._least_likeness(model, kept, rng)), curve

    def _spread(self, rows: np.ndarray, most: int) -> np.ndarray:
        """All the rows if they are few, else an even share for each class."""
        if len(rows) <= most:
            return rows
        members = [rows[self.classes[rows] == place] for place in range(len(self.legend))]
        return np.concatenate([own[:: 1 + len(own) * len(members) // most] for own in members])

    def _least_likeness(self, model: Identifier, rows: np.ndarray, rng: np.random.Generator) -> np.ndarray:
        """Minerals with sharp absorptions stay like their references however they vary; featureless ones do not."""
        variation, limits = (
            Variation(self.fine[rows], model.owners, self.bands, rng),
            np.zeros(len(self.legend), np.float32),
        )
        for place in np.unique(model.owners):
            own = np.flatnonzero(model.owners == place)
            shapes, _ = model.shapes(variation.draw(rng.choice(own, VARIED)).to(self.device))
            limits[place] = model.likenesses(shapes)[:, own].amax(1).quantile(UNLIKE_SHARE).item() - LIKENESS_MARGIN
        return limits

    def cross_validate(self, folds: int, rivals: bool) -> dict[str, Confusion]:
        holds = np.zeros((self.specimens.max() + 1, len(self.legend)))
        holds[self.specimens, self.classes] = 1
        dealt = assign_folds(holds, folds, self.seed)[self.specimens]
        results = journal.staged_map(
            lambda fold: self.test(dealt == fold, rivals), np.unique(dealt[dealt >= 0]).tolist()
        )
        return {
            name: sum((result[name] for result in results[1:]), results[0][name])
            for name in (results[0] if results else ())
        }

    def test(self, hidden: np.ndarray, rivals: bool) -> dict[str, Confusion]:
        taught, asked = np.flatnonzero(~hidden), self.values[hidden]
        names = [NETWORK, PLAIN][: 1 + rivals]
        models = journal.staged_map(lambda name: self.teach(taught, name == NETWORK)[0], names)
        answers = {name: model.identify(asked).classes for name, model in zip(names, models, strict=True)}
        if rivals:
            few = self._spread(taught, MOST_FOR_BASELINES)
            answers |= {name: rival(self.values[few], self.classes[few], asked) for name, rival in BASELINES.items()}
        return {name: Confusion.of(self.classes[hidden], found, len(self.legend)) for name, found in answers.items()}


def _usable(library: Library, bands: Bands) -> Library:
    named, covered = np.array(library.minerals) != "", np.isfinite(library.on(bands)).mean(axis=1) >= LEAST_COVERAGE
    if not named.any():
        raise InputError("No spectrum names its mineral. Fill in the library's column 'mineral'.")
    if not named.all():
        journal.warn(f"{np.count_nonzero(~named)} spectra name no mineral, and are left out.")
    if (short := named & ~covered).any():
        journal.warn(
            f"{short.sum()} spectra cover too little of {bands}, and are left out: "
            f"{journal.listing(library[np.flatnonzero(short)].specimens)}."
        )
    library = library[np.flatnonzero(named & covered)]
    nameless = [mineral for mineral, specimen in zip(library.minerals, library.specimens, strict=True) if not specimen]
    if len(set(nameless)) < len(nameless):
        journal.warn(
            "Spectra that name no specimen count as one each. If some are repeats, validation overstates the skill."
        )
    return library
