"""From a library to a model, and to its skill on specimens that it has not seen."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import torch

from ..engine import journal
from ..engine.errors import InputError
from ..engine.quantities import parse_range
from ..learning import holdout, training
from ..learning.devices import choose_device
from ..learning.legend import BACKGROUND_NAMES, Entry, Legend
from ..learning.metrics import Confusion
from ..specs import defaults
from ..specs.spectra import Training
from . import recipes
from .bands import LEAST_BANDS, LONGEST, SHORTEST, Bands, general_bands, published_bands, within
from .baselines import BASELINES
from .library import Library
from .model import LEAST_COVERAGE, NETWORKS, Identifier
from .screening import without_water_vapour
from .variation import FINE, Variation

NETWORK, PLAIN = "This model", "The same without dilation"
MOST_REFERENCES, MOST_FOR_BASELINES = 1500, 2000
# A mineral's least likeness is this quantile of the likenesses of so many varied copies, less the margin.
LIKENESS_QUANTILE, VARIED_COPIES, LIKENESS_MARGIN = 0.03, 200, 0.15
WEAK_RECALL = 0.5
UNTESTED = holdout.Verdict("No specimen was held out, so nothing is known of this model's skill.", True)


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


@dataclass
class HeldOut:
    """Cross-validation's results. For each tested spectrum: its row in the training set, its fold and its class.

    `answers` has the classes that each method gave them.
    """

    legend: Legend
    rows: np.ndarray
    folds: np.ndarray
    truth: np.ndarray
    answers: dict[str, np.ndarray]

    def confusion(self, method: str = NETWORK) -> Confusion:
        return Confusion.of(self.truth, self.answers[method], len(self.legend))

    @property
    def verdict(self) -> holdout.Verdict:
        found, names = self.confusion(), self.legend.names
        weak = [name for name, recall in zip(names, found.recall, strict=True) if recall < WEAK_RECALL]
        untested = [name for name, count in zip(names[1:], found.actual[1:], strict=True) if not count]
        text = (
            f"It named {found.accuracy:.0%} of {len(self.rows):,} spectra from held-out specimens. Expect "
            "less on another instrument, and on rocks."
        )
        text += f" It is unreliable for {journal.listing(weak, 15)}." * bool(weak)
        text += f" With one specimen each, {journal.listing(untested)} could not be tested." * bool(untested)
        return holdout.Verdict(text, bool(weak or untested))


class TrainingSet:
    """The usable spectra of a library, on a model's bands. `library_rows` says which they are.

    `length` is the published network's epochs, or the default's steps.
    """

    def __init__(
        self, library: Library, bands: Bands, method: str, length: int | None, device: torch.device, seed: int
    ) -> None:
        self.bands, self.method, self.length, self.device, self.seed = bands, method, length, device, seed
        self.library_rows = _usable_rows(library, bands)
        library = library[self.library_rows]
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

    @classmethod
    def of(cls, library: Library, settings: Training, instrument: Bands | None) -> TrainingSet:
        """`instrument` is the one that the model is meant for, if any."""
        limits: tuple[float, float] = (SHORTEST, LONGEST)
        if settings.range:
            limits = parse_range("RANGE", settings.range, defaults.SPECTRAL_RANGES)
        bands = model_bands(settings.method, instrument, library, *limits)
        return cls(library, bands, settings.method, settings.epochs, choose_device(settings.device), settings.seed)

    def train(self, rows: np.ndarray | None = None, dilated: bool = True) -> tuple[Identifier, training.Curve]:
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
        kept = self._balanced_sample(rows[classes > 0], MOST_REFERENCES)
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

    def _balanced_sample(self, rows: np.ndarray, most: int) -> np.ndarray:
        """All the rows if they are few, else an even share for each class."""
        if len(rows) <= most:
            return rows
        members = [rows[self.classes[rows] == place] for place in range(len(self.legend))]
        return np.concatenate([own[:: 1 + len(own) * len(members) // most] for own in members])

    def _least_likeness(self, model: Identifier, rows: np.ndarray, rng: np.random.Generator) -> np.ndarray:
        """Minerals with sharp absorptions stay like their references however they vary; featureless ones do not."""
        variation, limits = (
            Variation(self.fine[rows], model.reference_classes, self.bands, rng),
            np.zeros(len(self.legend), np.float32),
        )
        for place in np.unique(model.reference_classes):
            own = np.flatnonzero(model.reference_classes == place)
            shapes, _ = model.shapes(variation.draw(rng.choice(own, VARIED_COPIES)).to(self.device))
            limits[place] = (
                model.likenesses(shapes)[:, own].amax(1).quantile(LIKENESS_QUANTILE).item() - LIKENESS_MARGIN
            )
        return limits

    def cross_validate(self, folds: int, with_baselines: bool = False) -> HeldOut | None:
        """All the spectra of a specimen are in one fold. None if no specimen can be held out."""
        if folds == 1:
            raise InputError("FOLDS must be at least 2, or 0 for no validation.")
        minerals = np.zeros((self.specimens.max() + 1, len(self.legend)))
        minerals[self.specimens, self.classes] = 1
        groups = holdout.held_out_groups(minerals, folds, self.seed) if folds else []
        hidden = [np.flatnonzero(np.isin(self.specimens, group)) for group in groups]
        return self.test(hidden, with_baselines) if hidden else None

    def test(self, folds: list[np.ndarray], with_baselines: bool = False) -> HeldOut:
        """Name the rows of each fold with models that were trained on all the other rows."""
        networks = [NETWORK, PLAIN] if with_baselines else [NETWORK]

        def others(hidden: np.ndarray) -> np.ndarray:
            return np.delete(np.arange(len(self.classes)), hidden)

        def trained(hidden: np.ndarray) -> list[Identifier]:
            return journal.staged_map(lambda name: self.train(others(hidden), name == NETWORK)[0], networks)

        def answers(models: list[Identifier], hidden: np.ndarray) -> dict[str, np.ndarray]:
            values = self.values[hidden]
            found = {name: model.identify(values).classes for name, model in zip(networks, models, strict=True)}
            if with_baselines:
                few = self._balanced_sample(others(hidden), MOST_FOR_BASELINES)
                found |= {
                    name: method(self.values[few], self.classes[few], values) for name, method in BASELINES.items()
                }
            return found

        results, rows = holdout.cross_validate(folds, trained, answers), np.concatenate(folds)
        numbers = np.repeat(np.arange(len(folds)), [len(fold) for fold in folds])
        by_method = {name: np.concatenate([result[name] for result in results]) for name in results[0]}
        return HeldOut(self.legend, rows, numbers, self.classes[rows], by_method)


def _usable_rows(library: Library, bands: Bands) -> np.ndarray:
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
    rows = np.flatnonzero(named & covered)
    nameless = [library.minerals[row] for row in rows if not library.specimens[row]]
    if len(set(nameless)) < len(nameless):
        journal.warn(
            "Spectra that name no specimen count as one each. If some are repeats, validation overstates the skill."
        )
    return rows
