"""Each photograph's exposure, white balance and contrast, found from the colours of the minerals in it.

Cameras change these by more than similar minerals differ, so a photograph is brought to one standard before a
network sees it. The standard is a mixture of the labelled minerals' colours.
"""

from collections.abc import Sequence
from dataclasses import dataclass, fields

import numpy as np

from ..engine.errors import InputError
from ..geo.tiling import Tile
from .shading import BLOCK, Patches, log_levels, upsample

# Log red, green and blue to brightness, yellow against blue, and green against magenta.
OPPONENTS = np.array([[1 / 3, 1 / 3, 1 / 3], [1, 0, -1], [-0.5, 1, -0.5]])
MID_GREY = 4.8
BIN = np.array([0.04, 0.02, 0.012])
MOST_PATCHES, MOST_COLOURS = 100_000, 300
# A setting is brightness, the two tints and contrast. This widens their prior beyond the training photographs'.
PRIOR_DEVIATIONS = np.array([0.15, 0.08, 0.04, 0.05])
# A photograph's patches are correlated. Against the prior, they count as only this many independent samples.
SAMPLES_TO_CHOOSE, SAMPLES_TO_FIT = 2.5, 10
DEGREES_OF_FREEDOM = 6
# A class whose brightness varies by more than this, such as gangue, is several shades.
ONE_SHADE, SHADES = 0.15, 4
STARTS = np.array([[bright, tint, 0, 0] for bright in np.arange(-0.9, 0.91, 0.1) for tint in (-0.1, 0.1)])


@dataclass
class Lighting:
    """One photograph's vignetting and camera setting, which are subtracted from its log levels."""

    shading: np.ndarray
    setting: np.ndarray

    def correct(self, pixels: np.ndarray, tile: Tile) -> np.ndarray:
        """(3, row, column) log levels under the standard light, about zero."""
        values = log_levels(pixels)
        values -= upsample(self.shading, tile.row + np.arange(tile.height), tile.column + np.arange(tile.width))
        values -= (MID_GREY + np.linalg.solve(OPPONENTS, self.setting[:3])).astype(np.float32)[:, None, None]
        values /= np.float32(1 + self.setting[3])
        return values


@dataclass
class Palette:
    """A photograph's distinct colours. Weights grow slowly with area, since a small grain says as much as a large."""

    colours: np.ndarray
    weights: np.ndarray
    classes: np.ndarray

    @classmethod
    def of(cls, patches: Patches, labels: np.ndarray | None = None) -> Palette:
        """With `labels`, which are negative where there is none, only the labelled colours."""
        rows, columns = np.nonzero(patches.even)
        classes = (
            np.zeros(len(rows), int)
            if labels is None
            else labels[rows * BLOCK + BLOCK // 2, columns * BLOCK + BLOCK // 2]
        )
        chosen = np.flatnonzero(classes >= 0)
        chosen = chosen[:: 1 + len(chosen) // MOST_PATCHES]
        colours = (patches.colours[:, rows[chosen], columns[chosen]].T - MID_GREY) @ OPPONENTS.T
        keys = (np.round(colours / BIN).astype(int) @ (2**36, 2**24, 2**12)) + classes[chosen]
        _, first, bins, counts = np.unique(keys, return_index=True, return_inverse=True, return_counts=True)
        means = np.column_stack([np.bincount(bins, axis) for axis in colours.T]) / counts[:, None]
        kept = np.argsort(-counts, kind="stable")[:MOST_COLOURS]
        return cls(means[kept], np.sqrt(counts[kept]) / np.sqrt(counts[kept]).sum(), classes[chosen][first[kept]])


@dataclass
class Standard:
    """Shades of the minerals under the standard light, and how far the training photographs lay from it."""

    means: np.ndarray
    covariances: np.ndarray
    shares: np.ndarray
    classes: np.ndarray
    spread: np.ndarray
    usual: np.ndarray

    @classmethod
    def fit(cls, labelled: Sequence[Palette], earlier: Standard | None = None) -> Standard:
        """Alternate between the minerals' colours and the photographs' settings.

        Starting from an earlier standard keeps the light that its network is used to.
        """
        palettes = [palette for palette in labelled if len(palette.weights)]
        if not palettes:
            raise InputError("The labels are too small to learn the minerals' colours from. Label whole grains.")
        settings = np.array(
            [earlier._fit_setting(p, earlier.usual[None], True) if earlier else np.zeros(4) for p in palettes]
        )
        for _ in range(10):
            standard = cls._of(palettes, settings)
            settings = np.array(
                [standard._fit_setting(p, at[None], True, 3) for p, at in zip(palettes, settings, strict=True)]
            )
        return cls._of(palettes, settings)

    @classmethod
    def _of(cls, palettes: Sequence[Palette], settings: np.ndarray) -> Standard:
        from sklearn.mixture import GaussianMixture

        colours = (
            np.vstack([(p.colours - at[:3]) / (1 + at[3]) for p, at in zip(palettes, settings, strict=True)]) / BIN
        )
        weights, classes = (np.concatenate([getattr(p, name) for p in palettes]) for name in ("weights", "classes"))
        shades: list[tuple] = []
        rng = np.random.default_rng(0)
        for index in np.unique(classes):
            own = weights * (classes == index)
            drawn = rng.choice(colours, 600, p=own / own.sum())
            drawn += rng.normal(0, 0.4, drawn.shape)
            count = 1 if drawn[:, 0].std() * BIN[0] < ONE_SHADE else SHADES
            mixture = GaussianMixture(count, tol=0.01, init_params="k-means++", random_state=0).fit(drawn)
            shares = mixture.weights_ * own.sum() / weights.sum()
            shades += zip(
                mixture.means_ * BIN,
                mixture.covariances_ * np.outer(BIN, BIN),
                shares,
                [index] * len(shares),
                strict=True,
            )
        usual = settings.mean(axis=0)
        spread = (settings - usual).T @ (settings - usual) / len(settings) + np.diag(PRIOR_DEVIATIONS**2)
        means, covariances, shares, owners = map(np.array, zip(*shades, strict=True))
        return cls(means, covariances, shares, owners, spread, usual)

    @property
    def is_coloured(self) -> bool:
        return bool(np.abs(self.means[:, 1:]).max() > BIN[1])

    def lighting(self, patches: Patches, labelled: Palette | None = None) -> Lighting:
        """Labels, where there are any, only choose where the search starts."""
        palette, starts = Palette.of(patches), self.usual + STARTS
        if labelled is not None and len(labelled.weights):
            starts = self._fit_setting(labelled, self.usual[None], True)[None]
        return Lighting(patches.shading, self._fit_setting(palette, starts) if len(palette.weights) else self.usual)

    def _fit_setting(
        self, palette: Palette, settings: np.ndarray, labelled: bool = False, rounds: int = 10
    ) -> np.ndarray:
        """The likeliest setting that expectation-maximisation reaches from these. Each shade is a Student's t."""
        precisions, prior = np.linalg.inv(self.covariances), np.linalg.inv(self.spread)
        effects = np.concatenate([np.broadcast_to(np.eye(3), precisions.shape), self.means[..., None]], axis=2)
        weighted_effects = effects.swapaxes(1, 2) @ precisions
        normalisers = np.sqrt(np.linalg.det(precisions))[:, None] * np.ones(len(palette.weights))
        if labelled:
            normalisers *= self.classes[:, None] == palette.classes
        shares, offsets = np.tile(self.shares, (len(settings), 1)), palette.colours.T - self.means[..., None]
        for _ in range(rounds):
            residuals = offsets - effects @ settings[:, None, :, None]
            distances = (precisions @ residuals * residuals).sum(axis=2)
            joint = (
                shares[..., None]
                * normalisers
                * (1 + distances / DEGREES_OF_FREEDOM) ** (-(DEGREES_OF_FREEDOM + 3) / 2)
            )
            total = joint.sum(axis=1, keepdims=True) + 1e-300
            memberships = joint / total * palette.weights
            shares = 0.8 * memberships.sum(axis=2) + 0.2 * self.shares
            memberships *= (DEGREES_OF_FREEDOM + 3) / (DEGREES_OF_FREEDOM + distances)
            matrix = (
                np.einsum("sk,kij->sij", memberships.sum(axis=2), weighted_effects @ effects) + prior / SAMPLES_TO_FIT
            )
            known = (
                np.einsum("skn,kin->si", memberships, weighted_effects @ offsets) + prior @ self.usual / SAMPLES_TO_FIT
            )
            settings = np.linalg.solve(matrix, known[..., None])[..., 0]
        prior_distances = ((settings - self.usual) @ prior * (settings - self.usual)).sum(axis=1)
        return settings[np.argmax(SAMPLES_TO_CHOOSE * np.log(total[:, 0]) @ palette.weights - prior_distances / 2)]

    def arrays(self) -> dict[str, np.ndarray]:
        return {field.name: getattr(self, field.name) for field in fields(self)}
