"""A committee of small CNNs, each looking at a cell through windows of several sizes."""

from collections.abc import Iterator

import numpy as np
import torch
from torch import nn
from torch.nn import functional

from ..learning import training
from ..learning.arrays import Arrays
from ..learning.devices import choose_device
from ..specs.prospectivity import Training
from .context import Context, windows_of
from .scorer import Curve, squash

KERNELS, HIDDEN = 16, 32
STEPS, BATCH, LEARNING_RATE, WEIGHT_DECAY = 200, 96, 0.01, 0.1
# With a few dozen deposits the inputs must be disturbed this heavily, or the network learns them by heart.
NOISE, CHANNEL_DROPOUT = 1.0, 0.2
# Having trained on disturbed inputs, the network is too sure of clean ones.
TEMPERATURE = 2
MIN_SPREAD = 0.1
STRIP_CELLS = 4_096


class ContextNetwork(nn.Module):
    """For each member: a 3 x 3 convolution at every level, then two 1 x 1 layers that join the levels."""

    centre: torch.Tensor
    spread: torch.Tensor

    def __init__(self, members: int, levels: int, kernels: int, channels: int) -> None:
        super().__init__()
        self.register_buffer("centre", torch.zeros(levels, channels, 1, 1))
        self.register_buffer("spread", torch.ones(levels, channels, 1, 1))
        self.kernels = nn.Parameter(torch.randn(members, levels, kernels, channels, 3, 3) / (18 * channels) ** 0.5)
        self.kernel_bias = nn.Parameter(torch.zeros(members, levels, kernels, 1))
        self.hidden = nn.Parameter(torch.randn(members, HIDDEN, levels * kernels) / (levels * kernels) ** 0.5)
        self.hidden_bias = nn.Parameter(torch.zeros(members, HIDDEN, 1))
        self.decision = nn.Parameter(torch.randn(members, 1, HIDDEN) / (10 * HIDDEN) ** 0.5)
        self.decision_bias = nn.Parameter(torch.zeros(members, 1, 1))

    def standardise(self, windows: torch.Tensor) -> torch.Tensor:
        return ((windows - self.centre) / self.spread).nan_to_num_()

    def forward(self, windows: torch.Tensor) -> torch.Tensor:
        """(member, n) logits for standardised (member or 1, n, level, channel, 3, 3) windows."""
        responses = torch.einsum("mlkv,mnlv->mlkn", self.kernels.flatten(3), windows.flatten(3))
        features = (responses + self.kernel_bias).relu_().flatten(1, 2)
        hidden = torch.baddbmm(self.hidden_bias, self.hidden, features).relu_()
        return torch.baddbmm(self.decision_bias, self.decision, hidden)[:, 0]

    def dense(self, means: list[torch.Tensor], rows: int) -> torch.Tensor:
        """(member, cell) logits for a whole block, from each level's means with their rim, so many rows at a time."""
        members, levels, kernels = self.kernels.shape[:3]
        grids = [
            _last(grid[None]).sub_(centre).div_(spread).nan_to_num_()
            for grid, centre, spread in zip(means, self.centre, self.spread, strict=True)
        ]
        weights = [_last(self.kernels[:, level].flatten(0, 1)) for level in range(levels)]
        hidden, decision = (layer.flatten(0, 1)[..., None, None] for layer in (self.hidden, self.decision))
        height, width = (side - 2 for side in means[0].shape[1:])
        logits = []
        for row in range(0, height, rows):
            features = grids[0].new_empty(1, min(rows, height - row), width, members, levels, kernels)
            for level, grid in enumerate(grids):
                strip, bias = grid[:, :, row : row + rows + 2 * 2**level], self.kernel_bias[:, level].flatten()
                response = functional.conv2d(strip, weights[level], bias, dilation=2**level).permute(0, 2, 3, 1)
                torch.clamp_min(response.unflatten(3, (members, kernels)), 0, out=features[..., level, :])
            joined = features.flatten(3).permute(0, 3, 1, 2)
            joined = functional.conv2d(joined, hidden, self.hidden_bias.flatten(), groups=members).relu_()
            logits.append(functional.conv2d(joined, decision, self.decision_bias.flatten(), groups=members)[0])
        return torch.cat(logits, dim=1).flatten(1)


def _last(values: torch.Tensor) -> torch.Tensor:
    """A copy with its channels last, which convolutions are quickest on."""
    return values.clone(memory_format=torch.channels_last)


class NetworkCommittee:
    def __init__(self, network: ContextNetwork, device: str, curve: Curve) -> None:
        self.device = choose_device(device)
        self.network, self.curve = network.to(self.device), curve

    @classmethod
    def fit(
        cls, samples: np.ndarray, depth: int, weights: np.ndarray, chances: np.ndarray, settings: Training
    ) -> NetworkCommittee:
        """`samples` are the deposits, weighted (member, deposit), then the negatives, drawn by their `chances`."""
        windows = windows_of(samples, depth)
        with training.seeded(settings.seed):
            network = ContextNetwork(len(weights), depth, settings.kernels or KERNELS, samples.shape[1])
        ground = windows[weights.shape[1] :, :, :, 1:2, 1:2]
        network.centre, network.spread = torch.tensor(ground.mean(0)), torch.tensor(ground.std(0)).clamp(MIN_SPREAD)
        committee = cls(network, settings.device, [])
        optimiser = torch.optim.AdamW(
            network.parameters(), settings.learning_rate or LEARNING_RATE, weight_decay=WEIGHT_DECAY
        )
        losses = committee._losses(windows, weights, chances, settings)
        committee.curve = training.train(losses, settings.epochs or STEPS, optimiser, training.warm_then_fall)
        return committee

    def _losses(
        self, windows: np.ndarray, weights: np.ndarray, chances: np.ndarray, settings: Training
    ) -> Iterator[torch.Tensor]:
        rng, half = np.random.default_rng(settings.seed), max((settings.batch_size or BATCH) // 2, 1)
        members, deposits = weights.shape
        pool = self.network.standardise(torch.tensor(windows, device=self.device))
        truth = (torch.arange(2 * half, device=self.device) < half).float().expand(members, -1)
        turns = [torch.eye(9, device=self.device)[:, taps] for taps in _TURNS]
        size = truth.numel() * pool[0].numel()
        # Fresh noise would take longer than the step itself, so each step takes a different stretch of this.
        noise = torch.tensor(NOISE * rng.standard_normal(2 * size, np.float32), device=self.device)
        while True:
            positives = [rng.choice(deposits, half, p=row / row.sum()) for row in weights]
            drawn = np.hstack([positives, deposits + rng.choice(len(chances), (members, half), p=chances)])
            batch = functional.embedding(torch.tensor(drawn, device=self.device), pool.flatten(1))
            batch = batch.unflatten(2, (*pool.shape[1:3], 9)) @ turns[rng.integers(8)]
            kept = rng.random((members, 2 * half, 1, pool.shape[2], 1)) > CHANNEL_DROPOUT
            batch += noise[rng.integers(size) :][:size].view(batch.shape)
            batch *= torch.tensor(kept, device=self.device)
            yield functional.binary_cross_entropy_with_logits(self.network(batch), truth)

    @torch.inference_mode()
    def score_samples(self, samples: np.ndarray, depth: int) -> np.ndarray:
        windows = self.network.standardise(torch.tensor(windows_of(samples, depth), device=self.device))
        return squash(self.network(windows[None]).cpu().numpy() / TEMPERATURE)

    @torch.inference_mode()
    def score_context(self, context: Context) -> np.ndarray:
        height, width = context.summaries.shape[2:]
        means = [torch.from_numpy(grid).to(self.device) for grid in context.means]
        rows = max(STRIP_CELLS // width, 1) if self.device.type == "cpu" else height
        return squash(self.network.dense(means, rows).cpu().numpy() / TEMPERATURE)

    def arrays(self) -> Arrays:
        return training.weights_of(self.network)

    @classmethod
    def restore(cls, arrays: Arrays, device: str) -> NetworkCommittee:
        network = ContextNetwork(*arrays["kernels"].shape[:4])
        training.load_weights(network, arrays)
        return cls(network, device, [])


# The eight rotations and mirror images of a window, as orders of its nine taps.
_TURNS = [
    np.rot90(taps, n).ravel().tolist()
    for taps in (np.arange(9).reshape(3, 3), np.arange(9).reshape(3, 3).T)
    for n in range(4)
]
