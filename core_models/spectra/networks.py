"""The two dilated networks. Each takes (n, band) reflectance to a score for unknown and for each mineral."""

import torch
from torch import nn

from .bands import Bands
from .shapes import CHANNELS, Shapes

WIDTH, HIDDEN, DROPOUT = 32, 128, 0.3


def _convolution(before: int, after: int, size: int, stride: int = 1, dilation: int = 1) -> nn.Conv2d:
    """Along one row, because torch's fast channels-last kernels are two-dimensional."""
    return nn.Conv2d(before, after, (1, size), (1, stride), (0, dilation * (size // 2)), (1, dilation))


class DilatedNetwork(nn.Module):
    """Small, since a mineral may have only a specimen or two. It sees the spectrum's shape, and its brightness."""

    def __init__(self, bands: Bands, outputs: int, dilated: bool = True) -> None:
        super().__init__()
        self.shapes = Shapes(bands)
        self.stem = _convolution(CHANNELS, WIDTH, 7, 3)
        self.blocks = nn.ModuleList(_convolution(WIDTH, WIDTH, 3, dilation=step if dilated else 1) for step in (2, 4))
        self.narrowing = _convolution(WIDTH, WIDTH, 3, 2)
        self.hidden = nn.Linear(WIDTH * -(-len(bands) // 6), HIDDEN)
        self.brightness = nn.Linear(1, HIDDEN)
        self.head = nn.Linear(HIDDEN, outputs)

    def scores(self, shapes: torch.Tensor, brightness: torch.Tensor) -> torch.Tensor:
        values = self.stem(shapes[:, :, None].contiguous(memory_format=torch.channels_last)).relu_()
        for block in self.blocks:
            values = values + block(values).relu_()
        values = self.narrowing(values).relu_().permute(0, 2, 3, 1).flatten(1)
        hidden = (self.hidden(values) + self.brightness(brightness + 1)).relu_()
        return self.head(nn.functional.dropout(hidden, DROPOUT, self.training))

    def forward(self, reflectance: torch.Tensor) -> torch.Tensor:
        return self.scores(*self.shapes(reflectance))


class PublishedNetwork(nn.Sequential):
    """The paper does not give the padding or the width of the first dense layer."""

    def __init__(self, bands: Bands, outputs: int, dilated: bool = True) -> None:
        step, length = 1 + dilated, -(-len(bands) // 4)
        super().__init__(
            *(_convolution(1, 64, 5, dilation=step), nn.ReLU(True), nn.MaxPool2d((1, 3), (1, 2), (0, 1))),
            *(_convolution(64, 64, 3, dilation=step), nn.ReLU(True), nn.MaxPool2d((1, 3), (1, 2), (0, 1))),
            *(_convolution(64, 64, 3, dilation=step), nn.ReLU(True)),
            *(nn.Flatten(), nn.Linear(64 * length, HIDDEN), nn.ReLU(True), nn.Linear(HIDDEN, outputs)),
        )
        for layer in self:
            if isinstance(layer, nn.Conv2d | nn.Linear):
                nn.init.kaiming_normal_(layer.weight)
                nn.init.zeros_(layer.get_parameter("bias"))

    def forward(self, reflectance: torch.Tensor) -> torch.Tensor:
        filled = torch.where(reflectance.isnan(), reflectance.nanmean(1, keepdim=True).nan_to_num(), reflectance)
        return super().forward(filled[:, None, None])
