"""The paper's network, trained on its minibatches of windows (`published`) or on whole patches (`patches`)."""

import math
from collections.abc import Iterator
from typing import Self, cast

import numpy as np
import torch
from numpy.lib.stride_tricks import sliding_window_view
from torch.nn import functional

from ...engine import journal
from ...engine.errors import InputError
from ...evidence.components import Components
from ...learning import training
from ...learning.arrays import Arrays
from ...learning.devices import choose_device
from ...specs import defaults
from ...specs.prospectivity import Training
from ..labels import Labels, lookup
from .scorer import Channels, Curve, squash, without_spread
from .window_network import WindowNetwork

LEARNING_RATE = 0.001
NEGATIVES_PER_DEPOSIT, TRAINING_SHARE = 2, 0.7
SETTLED_LOSS = 0.005
PATCH_STEPS, PATCH_NEGATIVES = 150, 200
# The windows of a patch overlap so much that it is worth only this many in a batch.
WINDOWS_PER_PATCH = 16
MAX_PATCH_VALUES = 2**29
WINDOW_BATCH = 256


class SlidingWindow:
    def __init__(self, network: WindowNetwork, device: str) -> None:
        self.device = choose_device(device)
        self.network = network.to(self.device, memory_format=torch.channels_last)  # type: ignore[call-overload]
        self.halo, self.sample_size = network.seen // 2, network.seen**2
        self.curve: Curve = []

    @classmethod
    def untrained(cls, channels: int, components: int, settings: Training) -> Self:
        window, kernels = cast(tuple[int, int], (settings.window, settings.kernels))
        with training.seeded(settings.seed):
            network = WindowNetwork(channels, components, window, kernels, settings.stride)
        return cls(network, settings.device)

    @classmethod
    def fit(cls, channels: Channels, labels: Labels, settings: Training, components: Components) -> Self:
        self = cls.untrained(len(components.mean), len(components.loadings), settings)
        self.network.mean.copy_(torch.tensor(components.mean).float())
        self.network.loadings.copy_(torch.tensor(components.loadings).float())
        patches = Patches(self, channels, labels, settings)
        optimiser = torch.optim.Adam(self.network.parameters(), settings.learning_rate or LEARNING_RATE)
        batch = settings.batch_size or defaults.PUBLISHED_BATCH
        if settings.method == "published":
            windows = patches.training_windows()
            steps = (settings.epochs or defaults.PUBLISHED_EPOCHS) * math.ceil(len(windows) / batch)
            settled = 0 if settings.epochs else SETTLED_LOSS
            self.curve = training.train(patches.window_losses(windows, batch), steps, optimiser, settled_below=settled)
        else:
            losses = patches.patch_losses(batch // WINDOWS_PER_PATCH)
            self.curve = training.train(losses, settings.epochs or PATCH_STEPS, optimiser, training.warm_then_fall)
        return self

    def components(self, channels: np.ndarray) -> torch.Tensor:
        return self.network.project(torch.from_numpy(np.ascontiguousarray(channels)).to(self.device))

    def _seen(self, block: np.ndarray) -> np.ndarray:
        """An even window needs one cell less of the rim before it than after it."""
        spare = self.halo - self.network.before
        return block[:, spare:, spare:]

    def describe(self, block: np.ndarray, cells: np.ndarray) -> np.ndarray:
        return cut_out(self._seen(block), cells, self.network.seen)

    @torch.inference_mode()
    def score_samples(self, samples: np.ndarray) -> np.ndarray:
        batches = (samples[start : start + WINDOW_BATCH] for start in range(0, len(samples), WINDOW_BATCH))
        logits = torch.cat([self.network(self.components(batch)) for batch in batches])
        return without_spread(squash(logits.cpu().numpy()))

    @torch.inference_mode()
    def score_block(self, block: np.ndarray, with_spread: bool) -> np.ndarray:
        """A single network has no members to disagree, so its spread is that over mirror images of the ground."""
        grid = self.components(self._seen(block)[None])
        scores = [self.network.dense(grid)]
        if with_spread:
            scores += [self.network.dense(grid.flip(axes)).flip(axes) for axes in ([-1], [-2], [-2, -1])]
        squashed = squash(torch.cat(scores).cpu().numpy())
        return np.array([squashed[0], squashed.std(axis=0)])

    def arrays(self) -> Arrays:
        return training.weights_of(self.network)

    @classmethod
    def restore(cls, arrays: Arrays, settings: Training) -> Self:
        self = cls.untrained(arrays["loadings"].shape[1], len(arrays["loadings"]), settings)
        training.load_weights(self.network, arrays)
        return self


def cut_out(block: np.ndarray, corners: np.ndarray, side: int) -> np.ndarray:
    """(n, channel, side, side) squares of a block."""
    return sliding_window_view(block, (side, side), axis=(1, 2)).transpose(1, 2, 0, 3, 4)[*corners.T]


class Patches:
    """The ground around each training site: enough for every window that holds the site.

    `truth` is (site, row, column): whether each of those windows holds a deposit. `usable` leaves out
    those centred outside the training ground.
    """

    def __init__(self, scorer: SlidingWindow, channels: Channels, labels: Labels, settings: Training) -> None:
        self.network, self.device, self.rng = scorer.network, scorer.device, np.random.default_rng(settings.seed)
        self.deposits, self.weights = len(labels.deposits), labels.weights / labels.weights.sum()
        count = NEGATIVES_PER_DEPOSIT * self.deposits if settings.method == "published" else PATCH_NEGATIVES
        negatives, chances = labels.negatives()
        sites = np.vstack([labels.deposits, self.rng.choice(negatives, count, p=chances)])

        window = self.network.window
        side, first = window + self.network.seen - 1, -(window // 2)
        if len(sites) * side**2 * len(self.network.mean) > MAX_PATCH_VALUES:
            raise InputError(
                f"{self.deposits} deposits with a WINDOW of {window} need too much memory for this method. "
                "Use a smaller window, or the default method."
            )
        halo = side // 2 + 1
        corner = halo + first - self.network.before
        self.grids = scorer.components(
            channels.gather(sites, halo, lambda block, places: cut_out(block, places + corner, side))
        )

        centres = sites[:, None] + np.argwhere(np.ones((window, window))) + first
        self.usable = lookup(labels.ground, centres.reshape(-1, 2)).reshape(-1, window, window)
        self.truth = np.zeros(self.usable.shape, np.float32)
        for truth, site in zip(self.truth, sites, strict=True):
            for row, column in (offsets := labels.deposits - site)[np.abs(offsets).max(axis=1) < window]:
                truth[max(row, 0) : row + window, max(column, 0) : column + window] = 1
        if self.truth[self.usable].all():
            raise InputError(
                f"Every window of {window} cells holds a deposit, so none is barren. Use a smaller WINDOW."
            )

    def training_windows(self) -> np.ndarray:
        """(site, row, column) of the paper's random 70%. The rest overlap these, so they cannot measure skill."""
        windows = self.rng.permutation(np.argwhere(self.usable))
        if np.ptp(self.weights):
            journal.warn("The published method has no use for deposit weights.")
        return windows[: math.ceil(TRAINING_SHARE * len(windows))]

    def window_losses(self, windows: np.ndarray, batch: int) -> Iterator[torch.Tensor]:
        seen, cells = self.network.seen, self.grids.permute(0, 2, 3, 1)
        while True:
            for drawn in np.split(self.rng.permutation(windows), range(batch, len(windows), batch)):
                cut = torch.stack(
                    [cells[site, row : row + seen, column : column + seen] for site, row, column in drawn.tolist()]
                )
                truth = torch.tensor(self.truth[*drawn.T], device=self.device)
                yield functional.binary_cross_entropy_with_logits(self.network(cut.permute(0, 3, 1, 2)), truth)

    def patch_losses(self, batch: int) -> Iterator[torch.Tensor]:
        half = max(batch // 2, 1)
        truth, usable = (
            torch.tensor(self.truth, device=self.device),
            torch.tensor(self.usable, device=self.device).float(),
        )
        while True:
            positives = self.rng.choice(self.deposits, half, p=self.weights)
            drawn = np.r_[positives, self.rng.integers(self.deposits, len(truth), half)].tolist()
            logits = self.network.dense(self.grids[drawn])
            total = functional.binary_cross_entropy_with_logits(logits, truth[drawn], usable[drawn], reduction="sum")
            yield total / usable[drawn].sum()
