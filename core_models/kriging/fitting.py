"""Variograms fitted to the data, and chosen by cross-validation."""

from dataclasses import dataclass, replace
from itertools import combinations

import numpy as np

from ..engine import journal
from ..specs import defaults
from .coverage import outwards
from .crowds import AROUND, layout, uncrowded
from .nearest import TIE, Nearest
from .ordinary import krige_from
from .variogram import Structure, Variogram

MODELS = ("exponential", "spherical", "gaussian")
ANCHORS = 3000
NEAR_PAIRS = 24
FAR_POINTS = 450
LAG_BINS = 18
CHECK_NEIGHBOURS = 16
RANGES = 20
TRIMMED_SHARE = 0.002
RATIOS = (0.7, 0.5, 0.3)
# Standard errors by which anisotropy must lower the cross-validation error before it is believed.
SIGNIFICANCE = 2.0
# Nuggets to try, as shares of the sill, for a given variogram whose rough part is less than this share.
TRIAL_NUGGETS, SMOOTH_SHARE = (0, 0.001, 0.003, 0.01, 0.03, 0.1, 0.3, 1), 0.01
TRIAL_POINTS, TRIAL_PAIRS = 500, 20
# Kriging is unstable if a nugget halves its squared error, or it overshoots the data by this share of their range.
UNSTABLE_ERROR, UNSTABLE_OVERSHOOT = 2.0, 0.1
# It is also unstable if its squared error is this many times what the variogram expects.
UNSTABLE_ERROR_RATIO = 100
# The least nugget is then taken whose squared error is within these factors of the expected, and of the lowest.
STABLE_ERROR_RATIO, NEARLY_BEST = 5, 1.1


@dataclass
class Fit:
    """A variogram with the evidence for it. `predicted` and `deviation` are leave-one-out results at `observed`."""

    variogram: Variogram
    lags: np.ndarray
    semivariances: np.ndarray
    observed: np.ndarray
    predicted: np.ndarray
    deviation: np.ndarray

    @property
    def rmse(self) -> float:
        return float(np.sqrt(np.mean((self.predicted - self.observed) ** 2)))

    @property
    def explained(self) -> float:
        """The share of the variance that kriging predicts."""
        return 1 - self.rmse**2 / max(float(self.observed.var()), 1e-300)

    @property
    def within_two_deviations(self) -> float:
        return float(np.mean(np.abs(self.predicted - self.observed) <= 2 * self.deviation))


def spread_subset(points: np.ndarray, count: int) -> np.ndarray:
    """Indices of at most `count` points, the same ones however the survey is ordered, shifted or turned."""
    return outwards(points)[np.linspace(0, len(points) - 1, min(count, len(points))).astype(int)]


class LeaveOut:
    """Estimates the `checked` points from the `neighbours` listed for each, to compare variograms."""

    def __init__(self, points: np.ndarray, checked: np.ndarray, neighbours: np.ndarray) -> None:
        self.used, self.neighbours = np.unique(neighbours, return_inverse=True)
        self.checked, self.points, self.targets = checked, points[self.used], points[checked]

    def predict(self, values: np.ndarray, variograms: list[Variogram]) -> np.ndarray:
        rows = np.tile(values[self.used], (len(variograms), 1))
        return krige_from(self.points, rows, variograms, self.targets, self.neighbours)

    def errors(self, values: np.ndarray, variograms: list[Variogram]) -> np.ndarray:
        """(variogram, point), squared."""
        return (self.predict(values, variograms)[0] - values[self.checked]) ** 2


class Fitter:
    """The pairs, lag bins and neighbours of a set of points, shared by all fields measured on them."""

    def __init__(self, nearest: Nearest) -> None:
        self.nearest, points = nearest, nearest.points
        anchors = spread_subset(points, ANCHORS)
        near = nearest(points[anchors], min(NEAR_PAIRS + 1, len(points)))[:, 1:]
        self.check = LeaveOut(points, anchors, near[:, :CHECK_NEIGHBOURS])
        far = spread_subset(points, FAR_POINTS)[np.array(np.triu_indices(min(FAR_POINTS, len(points)), 1))]
        pairs = np.hstack([[np.repeat(anchors, near.shape[1]), near.ravel()], far])
        offsets = points[pairs[0]] - points[pairs[1]]
        distances = np.hypot(*offsets.T)

        # Kriging only uses the variogram across a neighbourhood, so distant lags are left out.
        spacing = np.median(distances[: near.size : near.shape[1]])
        neighbourhood = np.quantile(distances[: near.size], 0.95)
        longest = min(5 * neighbourhood, 0.6 * distances.max()) if len(points) > 10 else distances.max()
        shortest = np.sort(distances)[min(100, len(distances) // 20)]
        kept = distances <= max(longest, shortest) * (1 + TIE)
        self.pairs, offsets, distances = pairs[:, kept], offsets[kept], distances[kept]
        edges = np.geomspace(shortest, max(longest, shortest), LAG_BINS)[:-1] * (1 + TIE)
        self.bins = np.unique(np.searchsorted(edges, distances), return_inverse=True)[1]
        self.counts = np.bincount(self.bins)
        self.lags = np.bincount(self.bins, distances) / self.counts
        doubled = 2 * np.arctan2(*offsets.T)
        self.directions = np.array([np.cos(doubled), np.sin(doubled)]) * (distances <= neighbourhood * (1 + TIE))

        # A structure shorter than the spacing acts as a nugget, but would put a bull's-eye on every sample.
        ranges = np.geomspace(min(2 * spacing, self.lags[-1]), 6 * self.lags[-1], RANGES)
        self.shapes = [Structure(model, 1.0, float(reach)) for model in MODELS for reach in ranges]
        self.curves = np.array([Variogram((shape,)).semivariance(self.lags) for shape in self.shapes])
        first = np.arange(len(MODELS)) * RANGES
        short_and_long = np.array(list(combinations(range(0, RANGES, 2), 2)))
        self.families = [start + np.arange(RANGES)[:, None] for start in first]
        self.families += [short_and_long + np.array([start, 0]) for start in first]

        # Neighbours on one line say nothing of other directions, so a thinned survey judges the anisotropy.
        self.thinned: tuple[np.ndarray, Fitter] | None = None
        on_lines = layout(points, anchors, near[:, :AROUND])[1].mean() > 0.5
        if on_lines and not (left := uncrowded(nearest)).all():
            self.thinned = left, Fitter(Nearest(points[left]))

    def fit(self, values: np.ndarray, given: Variogram | None = None) -> Fit:
        """The best variogram for one field. A complete `given` one is only made stable; else its anisotropy is kept."""
        trimmed = np.clip(values, *np.quantile(values, [TRIMMED_SHARE, 1 - TRIMMED_SHARE]))
        trimmed = trimmed if np.ptp(trimmed) else values
        halves, semivariances = self._semivariances(trimmed)
        if given and given.structures:
            variogram = self._stable(values, given)
        else:
            variogram = self._choose(trimmed, halves, semivariances, given)
        predicted, variance = self.check.predict(values, [variogram])[:, 0]
        observed = values[self.check.checked]
        if not (given and given.structures):
            # The sill does not move the estimates, so it is set to make the stated errors the real ones.
            factor = float(np.mean((predicted - observed) ** 2 / np.maximum(variance, 1e-12 * variogram.sill))) or 1.0
            variogram, variance = variogram.scaled(factor), variance * factor
        return Fit(variogram, self.lags, semivariances, observed, predicted, np.sqrt(variance))

    def _semivariances(self, values: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Of each pair, and of each lag."""
        halves = 0.5 * (values[self.pairs[0]] - values[self.pairs[1]]) ** 2
        return halves, np.maximum(np.bincount(self.bins, halves) / self.counts, 1e-9 * values.var() or 1e-30)

    def _stable(self, values: np.ndarray, given: Variogram) -> Variogram:
        """The variogram, with more nugget if it is so smooth that differences between close samples make it swing."""
        if _smooth_sill(given) < (1 - SMOOTH_SHARE) * given.sill:
            return given
        points = self.nearest.points
        count = min(defaults.NEIGHBOURS + 1, len(points))
        # One pair is enough to ruin the ground around it, so the samples near the steepest pairs are checked too.
        closest = self.nearest(points, 2)[:, 1]
        slopes = np.abs(values - values[closest]) / np.hypot(*(points - points[closest]).T)
        suspects = self.nearest(points[np.argsort(slopes)[-TRIAL_PAIRS:]], min(count, CHECK_NEIGHBOURS))
        checked = np.union1d(spread_subset(points, TRIAL_POINTS), suspects)
        trials = [replace(given, nugget=max(given.nugget, share * given.sill)) for share in TRIAL_NUGGETS]
        check = LeaveOut(points, checked, self.nearest(points[checked], count)[:, 1:])
        predicted, variances = check.predict(values, trials)
        errors = np.nan_to_num(((predicted - values[checked]) ** 2).mean(axis=1), nan=np.inf)
        overshoots = np.maximum(predicted.max(axis=1) - values.max(), values.min() - predicted.min(axis=1))
        bounded = overshoots <= max(UNSTABLE_OVERSHOOT * np.ptp(values), overshoots[errors.argmin()])
        # Along a closely sampled line the errors stay small, and only their size against the expected gives warning.
        expected = values.var() * np.maximum(variances.mean(axis=1) / [trial.sill for trial in trials], 1e-10)
        if bounded[0] and errors[0] <= min(UNSTABLE_ERROR * errors.min(), UNSTABLE_ERROR_RATIO * expected[0]):
            return given
        sound = bounded & (errors <= STABLE_ERROR_RATIO * expected)
        if not sound.any():
            return trials[-1]
        return trials[int(np.argmax(sound & (errors <= NEARLY_BEST * errors[sound].min())))]

    def _choose(
        self, values: np.ndarray, halves: np.ndarray, semivariances: np.ndarray, given: Variogram | None
    ) -> Variogram:
        candidates = [fit for family in self.families if (fit := self._least_squares(family, semivariances))]
        # Where infill samples crowd round anomalies, short lags look rough and every fit has too short a range.
        broad = Structure("exponential", float(semivariances.max()), self.shapes[-1].range)
        candidates.append(Variogram((broad,), 0.01 * broad.sill))
        if given:
            candidates = [_elongated(candidate, given.azimuth, given.ratio) for candidate in candidates]
        errors = self.check.errors(values, candidates)
        choice = int(errors.mean(axis=1).argmin())
        best, best_errors = candidates[choice], errors[choice]

        # The nugget matters most and is extrapolated, so cross-validation has the last word on it.
        step = 0.15 * semivariances[0]
        floor = _least_nugget(best, semivariances)
        candidates = [replace(best, nugget=max(best.nugget + change * step, floor)) for change in (-2, -1, 1, 2)]
        best, best_errors = self._better(values, best, best_errors, candidates, 1.0)
        if given:
            return best
        if not self.thinned:
            return self._anisotropic(values, best, best_errors, halves, semivariances)
        left, fitter = self.thinned
        errors = fitter.check.errors(values[left], [best])[0]
        return fitter._anisotropic(values[left], best, errors, *fitter._semivariances(values[left]))

    def _anisotropic(
        self,
        values: np.ndarray,
        best: Variogram,
        best_errors: np.ndarray,
        halves: np.ndarray,
        semivariances: np.ndarray,
    ) -> Variogram:
        """`best`, stretched the way that pairs differ least if that is clearly better."""
        cosine, sine = self.directions @ (np.minimum(halves / semivariances[self.bins], 9) - 1)
        azimuth = float(np.degrees(np.arctan2(-sine, -cosine)) / 2 % 180)
        candidates = [_elongated(best, azimuth, ratio) for ratio in RATIOS]
        return self._better(values, best, best_errors, candidates, SIGNIFICANCE)[0]

    def _better(
        self, values: np.ndarray, best: Variogram, best_errors: np.ndarray, rivals: list[Variogram], margin: float
    ) -> tuple[Variogram, np.ndarray]:
        """The rival with the least error, among those that beat `best` by `margin` standard errors."""
        errors = self.check.errors(values, rivals)
        gains = best_errors - errors
        clear = gains.mean(axis=1) > margin * gains.std(axis=1) / np.sqrt(gains.shape[1])
        choice = int(np.where(clear, gains.mean(axis=1), -np.inf).argmax())
        return (rivals[choice], errors[choice]) if clear.any() else (best, best_errors)

    def _least_squares(self, family: np.ndarray, semivariances: np.ndarray) -> Variogram | None:
        """The closest fit among the rows of `family`, each a choice of shapes. None if nesting adds nothing."""
        weights = np.sqrt(np.minimum(self.counts, 1000)) * self.lags**-0.25 / (semivariances + semivariances.mean())
        weights /= weights.max()
        design = np.concatenate([np.ones((len(family), 1, len(weights))), self.curves[family]], axis=1) * weights
        without_nugget = design * (np.arange(design.shape[1]) > 0)[:, None]
        design, goal = np.concatenate([design, without_nugget]), semivariances * weights
        normal = design @ design.transpose(0, 2, 1) + 1e-10 * np.eye(design.shape[1])
        sills = np.linalg.solve(normal, (design @ goal)[..., None])[..., 0]
        misfit = ((np.einsum("cs,csl->cl", sills, design) - goal) ** 2).sum(axis=1)
        misfit[(sills < 0).any(axis=1)] = np.inf
        choice = int(misfit.argmin())
        if np.isinf(misfit[choice]):
            return None
        shapes = [self.shapes[index] for index in family[choice % len(family)]]
        nugget, *partial = sills[choice].tolist()
        fitted = Variogram(tuple(shape._replace(sill=sill) for shape, sill in zip(shapes, partial, strict=True)))
        return replace(fitted, nugget=max(nugget, _least_nugget(fitted, semivariances)))


def warn_of_added_nuggets(fits: dict[str, Fit], given: Variogram) -> None:
    if raised := [f"{fit.variogram.nugget:.3g} for '{name}'" for name, fit in fits.items() if fit.variogram != given]:
        journal.warn(
            "Close samples differ by more than so smooth a variogram allows, which would make the estimates swing. "
            f"Its nugget is raised to {journal.listing(raised)}."
        )


def _smooth_sill(variogram: Variogram) -> float:
    return sum(sill for model, sill, _ in variogram.structures if model in ("gaussian", "cauchy"))


def _least_nugget(variogram: Variogram, semivariances: np.ndarray) -> float:
    """Smooth models overshoot wildly between close points unless they have some nugget."""
    smooth = _smooth_sill(variogram)
    return float(max(1e-4 * smooth, 0.01 * semivariances[0])) if smooth else 0.0


def _elongated(variogram: Variogram, azimuth: float, ratio: float) -> Variogram:
    """Anisotropic, with the same range on average over directions."""
    return replace(variogram.scaled(range_factor=ratio**-0.5), azimuth=azimuth, ratio=ratio)
