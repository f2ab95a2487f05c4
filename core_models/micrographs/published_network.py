"""The U-Net of the ore-micrograph paper."""

import torch
from torch import nn

DOWN, UP = (32, 64, 128, 256, 256), (128, 64, 32, 32)


def _level(before: int, after: int) -> nn.Sequential:
    return nn.Sequential(
        nn.Conv2d(before, after, 3, padding=1), nn.ReLU(True), nn.Conv2d(after, after, 3, padding=1), nn.ReLU(True)
    )


class PublishedUNet(nn.Module):
    """Pooling rounds up, so that 513 pixels become 257, 129, 65 and 33."""

    stride, halo = 16, 112

    def __init__(self, outputs: int) -> None:
        super().__init__()
        self.down = nn.ModuleList(map(_level, (3, *DOWN), DOWN, strict=False))
        self.raising = nn.ModuleList(nn.ConvTranspose2d(*pair, 2, 2) for pair in zip((DOWN[-1], *UP), UP, strict=False))
        self.up = nn.ModuleList(_level(skip + width, width) for skip, width in zip(DOWN[-2::-1], UP, strict=True))
        self.head = nn.Conv2d(UP[-1], outputs, 1)
        for layer in self.modules():
            if isinstance(layer, nn.Conv2d):
                nn.init.kaiming_normal_(layer.weight)
        nn.init.zeros_(self.head.weight)

    def forward(self, pixels: torch.Tensor) -> torch.Tensor:
        skips = [self.down[0](pixels)]
        for level in self.down[1:]:
            skips.append(level(nn.functional.max_pool2d(skips[-1], 2, ceil_mode=True)))
        values = skips.pop()
        for raising, level in zip(self.raising, self.up, strict=True):
            skip = skips.pop()
            values = level(torch.cat([raising(values)[..., : skip.shape[2], : skip.shape[3]], skip], 1))
        return self.head(values)
