"""The published sliding-window CNN, run on single windows or over a whole grid at once."""

import torch
from torch import nn
from torch.nn import functional

from ...engine.errors import InputError

MAX_STAGES = 4


class WindowNetwork(nn.Module):
    """Principal components, then stages of 3 x 3 convolution, ReLU and max pooling, then a fully connected layer.

    Nothing is padded, so the network sees only `seen` cells of the window's side.
    """

    mean: torch.Tensor
    loadings: torch.Tensor

    def __init__(self, channels: int, components: int, window: int, kernels: int, stride: int) -> None:
        super().__init__()
        side, stages = window, 0
        while stages < MAX_STAGES and side >= 3 + stride:
            side, stages = ((side - 3) // stride + 1) // 2, stages + 1
        if not stages:
            raise InputError(f"With a stride of {stride}, WINDOW must be at least {3 + stride} cells, not {window}.")
        self.window, self.stride, self.seen = window, stride, side
        for _ in range(stages):
            self.seen = (2 * self.seen - 1) * stride + 3
        self.register_buffer("mean", torch.zeros(channels))
        self.register_buffer("loadings", torch.zeros(components, channels))
        self.stages = nn.ModuleList(nn.Conv2d(kernels if n else components, kernels, 3, stride) for n in range(stages))
        self.decision = nn.Conv2d(kernels, 1, side)

    @property
    def before(self) -> int:
        """How many of the seen cells come before the scored one, which puts it in their middle."""
        return (self.seen - 1) // 2

    def project(self, channels: torch.Tensor) -> torch.Tensor:
        """Components of (n, channel, row, column). Gaps become average ground."""
        return ((channels.permute(0, 2, 3, 1) - self.mean).nan_to_num_() @ self.loadings.T).permute(0, 3, 1, 2)

    def forward(self, windows: torch.Tensor) -> torch.Tensor:
        """One logit for each window of components."""
        for stage in self.stages:
            windows = functional.max_pool2d(stage(windows), 2).relu()
        return self.decision(windows).flatten()

    def dense(self, grids: torch.Tensor) -> torch.Tensor:
        """(n, row, column) logits for every window in the grids: the same weights, dilated instead of strided."""
        dilation = 1
        for stage in self.stages:
            grids = _dilated(stage, grids, dilation).relu_()
            dilation *= self.stride
            grids = _pool(grids, dilation)
            dilation *= 2
        return _dilated(self.decision, grids, dilation)[:, 0]


def _dilated(layer: nn.Module, grids: torch.Tensor, dilation: int) -> torch.Tensor:
    return functional.conv2d(grids, layer.get_parameter("weight"), layer.get_parameter("bias"), dilation=dilation)


def _pool(grids: torch.Tensor, dilation: int) -> torch.Tensor:
    if grids.requires_grad and grids.device.type != "mps":
        return functional.max_pool2d(grids, 2, stride=1, dilation=dilation)
    # Without gradients this is quicker, as it keeps no record of which cell won.
    rows = torch.maximum(grids[:, :, :-dilation], grids[:, :, dilation:])
    return torch.maximum(rows[..., :-dilation], rows[..., dilation:])
