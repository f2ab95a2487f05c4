"""A U-Net on a ResNet encoder, shaped to train on a processor."""

from collections.abc import Iterator

import torch
from torch import nn
from torch.nn.functional import avg_pool2d, conv2d, interpolate, pad

from .. import training
from .resnet import WIDTHS, ResNet

DECODER = (32, 64, 96, 96)
# Statistics of a few crops shift their colours, so the last steps use the running ones, as prediction does.
FREEZE_AFTER = 0.7


def convolution(before: int, after: int) -> nn.Sequential:
    return nn.Sequential(nn.Conv2d(before, after, 3, padding=1, bias=False), nn.BatchNorm2d(after), nn.ReLU(True))


class UNet(nn.Module):
    """With `shrink` at 2 the encoder sees the picture at half size, which quarters its cost and doubles its reach.

    Pretrained encoders learn to ignore slight tints, so each level of the decoder is also shown the colours.
    """

    def __init__(self, outputs: int, shrink: int = 2) -> None:
        super().__init__()
        self.shrink, self.stride, self.halo = shrink, 16 * shrink, 160 * shrink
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
        for factor in (2 * self.shrink, 2, 2, 2):
            colours.append(avg_pool2d(colours[-1], factor))
        features, merged = self.encoder(2 * avg_pool2d(pixels, self.shrink)), None
        for level in reversed(range(len(DECODER))):
            joined = self.skips[level](features.pop()) + self.colours[level](colours.pop())
            merged = self.levels[level](joined if merged is None else joined.add_(merged))
            merged = interpolate(merged, scale_factor=2 if level else self.shrink)
        merged = self.detail(colours.pop()).add_(merged).relu_()
        return self.head(self.edges(merged).relu_()).unflatten(1, (-1, 4))

    def forward(self, pixels: torch.Tensor) -> torch.Tensor:
        scores = nn.functional.pixel_shuffle(self.quarters(pixels).flatten(1, 2), 2)
        # A 1-2-1 mean: the four quarters never quite agree, and would chequer any doubtful ground.
        if scores.requires_grad:
            return avg_pool2d(avg_pool2d(scores, 2, 1, 1, count_include_pad=False), 2, 1)
        # The same, four times as fast, but its gradient on a GPU would differ from run to run.
        taps, count = scores.new_tensor([0.25, 0.5, 0.25]), scores.shape[1]
        scores = pad(scores, (1, 1, 1, 1), "replicate")
        return conv2d(scores, taps.outer(taps).repeat(count, 1, 1, 1), groups=count)


def train_unet(
    network: UNet, losses: Iterator[torch.Tensor], steps: int, seconds: float, rate: float
) -> training.Curve:
    def schedule(done: float) -> float:
        network.train(done < FREEZE_AFTER)
        return training.warm_then_fall(done)

    network.train()
    optimiser = torch.optim.AdamW(network.parameters(), rate, (0.9, 0.99), weight_decay=0.02, fused=True)
    return training.train(losses, steps, optimiser, schedule, seconds=seconds, longest_gradient=1)
