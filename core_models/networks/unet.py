"""A U-Net on a ResNet encoder, shaped to train on a processor."""

import torch
from torch import nn
from torch.nn.functional import avg_pool2d, interpolate

from .resnet import WIDTHS, ResNet

DECODER = (32, 64, 96, 96)


def convolution(before: int, after: int) -> nn.Sequential:
    return nn.Sequential(nn.Conv2d(before, after, 3, padding=1, bias=False), nn.BatchNorm2d(after), nn.ReLU(True))


class UNet(nn.Module):
    """The encoder sees the picture at half size, which quarters its cost and doubles its reach.

    Pretrained encoders learn to ignore slight tints, so each level of the decoder is also shown the colours.
    """

    stride, halo = 32, 320

    def __init__(self, outputs: int) -> None:
        super().__init__()
        self.encoder = ResNet()
        self.skips = nn.ModuleList(nn.Conv2d(*pair, 1) for pair in zip(WIDTHS, DECODER, strict=True))
        self.colours = nn.ModuleList(
            nn.Sequential(nn.Conv2d(3, 48, 1), nn.ReLU(True), nn.Conv2d(48, width, 1)) for width in DECODER
        )
        self.levels = nn.ModuleList(convolution(*pair) for pair in zip(DECODER, DECODER[:1] + DECODER, strict=False))
        self.detail = nn.Conv2d(3, DECODER[0], 4, 2, 1)
        self.edges = nn.Conv2d(DECODER[0], DECODER[0], 3, padding=1)
        self.head = nn.Conv2d(DECODER[0], 4 * outputs, 1)
        # Brightness, and two tints stretched to a like range.
        self.opponents = nn.Buffer(torch.tensor([[2 / 3, 2 / 3, 2 / 3], [6, 0, -6], [-8, 16, -8]]))

    def quarters(self, pixels: torch.Tensor) -> torch.Tensor:
        """(n, output, 4, row, column) at half size, for the four pixels of each square."""
        with torch.autocast(pixels.device.type, enabled=False):
            colours = [(pixels.permute(0, 2, 3, 1) @ self.opponents.T).permute(0, 3, 1, 2)]
        for factor in (4, 2, 2, 2):
            colours.append(avg_pool2d(colours[-1], factor))
        features, merged = self.encoder(2 * avg_pool2d(pixels, 2)), None
        for level in reversed(range(len(DECODER))):
            joined = self.skips[level](features.pop()) + self.colours[level](colours.pop())
            merged = interpolate(self.levels[level](joined if merged is None else joined.add_(merged)), scale_factor=2)
        return self.head(self.edges(self.detail(colours[0]).add_(merged).relu_()).relu_()).unflatten(1, (-1, 4))

    def forward(self, pixels: torch.Tensor) -> torch.Tensor:
        return nn.functional.pixel_shuffle(self.quarters(pixels).flatten(1, 2), 2)
