"""Fitting and restoring any of the methods."""

from dataclasses import fields, replace

from ..engine import journal
from ..engine.errors import InputError, require_choice
from ..evidence.census import Census
from ..evidence.components import fit_components
from ..evidence.encoding import fit_encoder
from ..evidence.scaling import RANK_AND_SIZE
from ..geo.band import Band
from ..geo.tiling import Bands
from ..learning.arrays import Arrays
from ..specs import defaults
from ..specs.defaults import WINDOW_METHODS
from ..specs.prospectivity import Training
from .context import usual_window
from .ensemble import Ensemble
from .labels import Labels
from .scorer import Channels, Scorer
from .weights_of_evidence import WeightsOfEvidence

NETWORK_SETTINGS = ("window", "kernels", "batch_size", "epochs", "learning_rate")
USED_SETTINGS = {
    "ensemble": NETWORK_SETTINGS,
    "cnn": NETWORK_SETTINGS,
    "forest": ("window",),
    "weights_of_evidence": (),
    **dict.fromkeys(WINDOW_METHODS, (*NETWORK_SETTINGS, "stride", "components")),
}
MIN_BACKGROUND = 10


class Learner:
    """A method with all that it fits without labels: scaling, and components where it uses them."""

    def __init__(self, evidence: Bands, bands: list[Band], census: Census, settings: Training) -> None:
        _check(settings)
        self.settings = settings = _resolved(settings, census)
        encoder = fit_encoder(bands, census, "minmax" if settings.method in WINDOW_METHODS else RANK_AND_SIZE)
        self.channels = Channels(evidence, encoder)
        if settings.method in WINDOW_METHODS:
            counts = settings.components or str(min(defaults.PUBLISHED_COMPONENTS, len(encoder.channel_names)))
            self.components = fit_components(encoder(census.sample), encoder.channel_names, counts)

    def fit(self, labels: Labels) -> Scorer:
        if len(labels.background) < MIN_BACKGROUND:
            raise InputError("There is almost no ground without deposits to learn from. Use a larger training area.")
        if self.settings.method in WINDOW_METHODS:
            from .sliding_window import SlidingWindow

            return SlidingWindow.fit(self.channels, labels, self.settings, self.components)
        return _plain_scorer(self.settings).fit(self.channels, labels, self.settings)


def _resolved(settings: Training, census: Census) -> Training:
    """With all that shapes the network filled in, so that a saved model does not depend on defaults."""
    if settings.method in WINDOW_METHODS:
        window, kernels = settings.window or defaults.PUBLISHED_WINDOW, settings.kernels or defaults.PUBLISHED_KERNELS
        return replace(settings, window=window, kernels=kernels)
    return replace(settings, window=settings.window or usual_window(int(census.complete.sum())))


def restore_scorer(arrays: Arrays, settings: Training) -> Scorer:
    if settings.method in WINDOW_METHODS:
        from .sliding_window import SlidingWindow

        return SlidingWindow.restore(arrays, settings)
    return _plain_scorer(settings).restore(arrays, settings)


def _plain_scorer(settings: Training) -> type[WeightsOfEvidence] | type[Ensemble]:
    return WeightsOfEvidence if settings.method == "weights_of_evidence" else Ensemble


def _check(settings: Training) -> None:
    require_choice("METHOD", settings.method, defaults.METHODS)
    require_choice("DEVICE", settings.device, defaults.DEVICES)
    if not 3 <= (settings.window or 3) <= defaults.MAX_WINDOW:
        raise InputError(f"WINDOW must be from 3 to {defaults.MAX_WINDOW} cells, not {settings.window}.")
    for setting in fields(settings):
        value = getattr(settings, setting.name)
        if setting.name in ("method", "device", "seed") or value == setting.default:
            continue
        if setting.name not in USED_SETTINGS[settings.method]:
            journal.warn(f"{setting.name.upper()} has no effect on the method '{settings.method}'.")
        elif setting.name != "components" and not value > 0:
            raise InputError(f"{setting.name.upper()} must be above zero.")
