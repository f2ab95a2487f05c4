"""Small CNNs over the features of every layer, one for each member of a committee, trained side by side."""

from collections.abc import Iterator
from typing import Self

import numpy as np
import torch
from torch import nn
from torch.nn import functional

from ...learning import training
from ...learning.arrays import Arrays
from ...learning.devices import choose_device
from ...learning.light_adamw import LightAdamW
from ...specs.prospectivity import Training
from .pyramid import TAPS
from .scorer import Curve
from .training_set import TrainingSet

KERNELS, STEPS, BATCH, LEARNING_RATE, WEIGHT_DECAY = 16, 100, 96, 0.01, 0.1
# With a few dozen deposits the inputs must be disturbed this heavily, or a network learns them by heart.
NOISE = 2.7
# The first layer of a network with more inputs than this learns more slowly.
FEW_FEATURES = 30
STRIP_CELLS = 8_192
# The centre of a window, its four sides and its four corners.
RINGS = (np.abs(TAPS).sum(axis=1)[:, None] == np.arange(3)) / np.array([1, 4, 4])


class LocalNetwork(nn.Module):
    """For each member: a 1 x 1 convolution that mixes the layers, a 3 x 3 convolution, and a 1 x 1 decision.

    The 3 x 3 kernel has one weight for its sides and one for its corners, so it prefers no direction.
    """

    def __init__(self, members: int, features: int, kernels: int) -> None:
        super().__init__()
        self.mixing = nn.Parameter(torch.randn(members, features, kernels) * 0.1 / features**0.5)
        self.mixing_bias = nn.Parameter(torch.zeros(members, 1, kernels))
        self.rings = nn.Parameter(torch.randn(members, 3 * kernels, kernels) / (3 * kernels) ** 0.5)
        self.rings_bias = nn.Parameter(torch.zeros(members, 1, kernels))
        self.decision = nn.Parameter(torch.randn(members, kernels, 1) / kernels**0.5)
        self.decision_bias = nn.Parameter(torch.zeros(members, 1, 1))

    def forward(self, mixed: torch.Tensor) -> torch.Tensor:
        """(member, n) logits from (member, n, tap, kernel) windows that `mixing` has been applied to."""
        responses = (mixed + self.mixing_bias[:, None]).relu_()
        return self._decide((responses.mT @ responses.new_tensor(RINGS)).mT.flatten(2))

    def _decide(self, rings: torch.Tensor) -> torch.Tensor:
        hidden = torch.baddbmm(self.rings_bias, rings, self.rings).relu_()
        return torch.baddbmm(self.decision_bias, hidden, self.decision)[..., 0]

    def dense(self, features: torch.Tensor, step: int) -> torch.Tensor:
        """(member, cell) logits for (feature, row, column) with a rim of `step`."""
        members, _, kernels = self.mixing.shape
        mixed = torch.addmm(self.mixing_bias.view(-1, 1), self.mixing.mT.flatten(0, 1), features.flatten(1))
        grid = mixed.relu_().view(members, kernels, *features.shape[1:])
        before, middle, after = slice(-2 * step), slice(step, -step), slice(2 * step, None)
        beside = grid[..., before] + grid[..., after]
        sides = beside[:, :, middle] + grid[:, :, before, middle] + grid[:, :, after, middle]
        corners = beside[:, :, before] + beside[:, :, after]
        return self._decide(torch.cat([grid[:, :, middle, middle], sides / 4, corners / 4], dim=1).flatten(2).mT)


class Networks:
    def __init__(self, network: LocalNetwork, device: str) -> None:
        self.device = choose_device(device)
        self.network = network.to(self.device)
        self.curve: Curve = []

    @classmethod
    def fit(cls, lessons: TrainingSet, settings: Training) -> Self:
        members, features = lessons.usable.shape
        with training.seeded(settings.seed):
            self = cls(LocalNetwork(members, features, settings.kernels or KERNELS), settings.device)
        mixing, *others = self.network.parameters()
        rate = settings.learning_rate or LEARNING_RATE
        slower = rate * (FEW_FEATURES / lessons.usable.sum(axis=1).mean()) ** 0.5
        optimiser = LightAdamW([([mixing], slower), (others, rate)], WEIGHT_DECAY)
        usable = torch.tensor(lessons.usable[..., None], device=self.device)
        losses = self._losses(lessons, usable, settings)
        self.curve = training.train(losses, settings.epochs or STEPS, optimiser, training.warm_then_fall)
        mixing.data *= usable
        return self

    def _losses(self, lessons: TrainingSet, usable: torch.Tensor, settings: Training) -> Iterator[torch.Tensor]:
        rng, half = np.random.default_rng(settings.seed), max((settings.batch_size or BATCH) // 2, 1)
        members, features = lessons.usable.shape
        pool = torch.tensor(lessons.windows, device=self.device).flatten(1)
        truth = (torch.arange(2 * half, device=self.device) < half).float().expand(members, -1)
        strength = pool.new_tensor(NOISE * lessons.features_per_deposit[:, None, None] ** 0.25)
        size = truth.numel() * features
        # Fresh noise would take longer than the step itself, so each step takes a different stretch of this.
        noise = torch.tensor(rng.standard_normal(4 * size, np.float32), device=self.device)
        while True:
            positives = [rng.choice(len(row), half, p=row) for row in lessons.weights]
            negatives = lessons.deposit_count + rng.choice(len(lessons.chances), (members, half), p=lessons.chances)
            batch = functional.embedding(torch.tensor(np.hstack([positives, negatives]), device=self.device), pool)
            mixing = self.network.mixing * usable
            mixed = (batch.view(members, -1, features) @ mixing).unflatten(1, (2 * half, len(TAPS)))
            # A window's taps share their noise, which averaging over them would otherwise remove.
            disturbance = noise[rng.integers(3 * size) :][:size].view(members, -1, features) @ mixing * strength
            yield functional.binary_cross_entropy_with_logits(self.network(mixed + disturbance[:, :, None]), truth)

    @torch.inference_mode()
    def score_windows(self, windows: np.ndarray) -> np.ndarray:
        """(member, n) for (n, tap, feature)."""
        mixed = torch.einsum("ntf,mfk->mntk", torch.from_numpy(windows).to(self.device), self.network.mixing)
        return self.network(mixed).cpu().numpy()

    @torch.inference_mode()
    def score_grid(self, features: np.ndarray, step: int) -> np.ndarray:
        """(member, cell) for (feature, row, column) with a rim of `step`."""
        grid, height = torch.from_numpy(features).to(self.device), features.shape[1] - 2 * step
        rows = max(STRIP_CELLS // features.shape[2], 8 * step) if self.device.type == "cpu" else height
        strips = [self.network.dense(grid[:, row : row + rows + 2 * step], step) for row in range(0, height, rows)]
        return torch.cat(strips, dim=1).cpu().numpy()

    def arrays(self) -> Arrays:
        return training.weights_of(self.network)

    @classmethod
    def restore(cls, arrays: Arrays, device: str) -> Self:
        network = LocalNetwork(*arrays["mixing"].shape)
        training.load_weights(network, arrays)
        return cls(network, device)
