"""A committee of small CNNs, each looking at a cell through windows of several sizes."""

import numpy as np
import torch
from torch import nn
from torch.nn import functional

from ....learning import training
from ....learning.arrays import Arrays
from ....learning.devices import choose_device
from ..scorer import squash
from .context import Context

HIDDEN = 32
# Having trained on disturbed inputs, the network is too sure of clean ones.
TEMPERATURE = 2
STRIP_CELLS = 4_096


class ContextNetwork(nn.Module):
    """For each member: a 3 x 3 convolution at every level, then two 1 x 1 layers that join the levels."""

    centre: torch.Tensor
    spread: torch.Tensor

    def __init__(self, members: int, levels: int, kernels: int, channels: int) -> None:
        super().__init__()
        self.register_buffer("centre", torch.zeros(levels, channels, 1, 1))
        self.register_buffer("spread", torch.ones(levels, channels, 1, 1))
        self.kernels = nn.Parameter(torch.empty(members, levels, kernels, channels, 3, 3))
        self.kernel_bias = nn.Parameter(torch.empty(members, levels, kernels, 1))
        self.hidden = nn.Parameter(torch.empty(members, HIDDEN, levels * kernels))
        self.hidden_bias = nn.Parameter(torch.empty(members, HIDDEN, 1))
        self.decision = nn.Parameter(torch.empty(members, 1, HIDDEN))
        self.decision_bias = nn.Parameter(torch.empty(members, 1, 1))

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


class Networks:
    def __init__(self, arrays: Arrays, device: str) -> None:
        self.device, self.network = choose_device(device), ContextNetwork(*arrays["kernels"].shape[:4])
        training.load_weights(self.network, arrays)
        self.network.to(self.device)

    @torch.inference_mode()
    def score_windows(self, windows: np.ndarray) -> np.ndarray:
        """(member, n) for (n, level, channel, 3, 3)."""
        standardised = self.network.standardise(torch.tensor(windows, device=self.device))
        return squash(self.network(standardised[None]).cpu().numpy() / TEMPERATURE)

    @torch.inference_mode()
    def score_context(self, context: Context) -> np.ndarray:
        height, width = context.summaries.shape[2:]
        means = [torch.from_numpy(grid).to(self.device) for grid in context.means]
        rows = max(STRIP_CELLS // width, 1) if self.device.type == "cpu" else height
        return squash(self.network.dense(means, rows).cpu().numpy() / TEMPERATURE)
