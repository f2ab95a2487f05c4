"""The first three stages of ResNet-18, named as published weights name them.

Importing timm or torchvision for these few layers would take longer than segmenting a photograph.
"""

from itertools import pairwise

import torch
from torch import nn

WIDTHS = (64, 64, 128, 256)


class Residual(nn.Module):
    def __init__(self, before: int, after: int) -> None:
        super().__init__()
        stride = after // before
        self.conv1, self.bn1 = nn.Conv2d(before, after, 3, stride, 1, bias=False), nn.BatchNorm2d(after)
        self.conv2, self.bn2 = nn.Conv2d(after, after, 3, 1, 1, bias=False), nn.BatchNorm2d(after)
        shortcut = [nn.Conv2d(before, after, 1, stride, bias=False), nn.BatchNorm2d(after)] if stride > 1 else []
        self.downsample = nn.Sequential(*shortcut)

    def forward(self, values: torch.Tensor) -> torch.Tensor:
        change = self.bn2(self.conv2(self.bn1(self.conv1(values)).relu_()))
        return change.add_(self.downsample(values)).relu_()


class ResNet(nn.Module):
    """Gives features at strides 2, 4, 8 and 16."""

    def __init__(self) -> None:
        super().__init__()
        self.conv1, self.bn1 = nn.Conv2d(3, WIDTHS[0], 7, 2, 3, bias=False), nn.BatchNorm2d(WIDTHS[0])
        self.layer1, self.layer2, self.layer3 = (
            nn.Sequential(Residual(before, after), Residual(after, after)) for before, after in pairwise(WIDTHS)
        )

    def forward(self, pixels: torch.Tensor) -> list[torch.Tensor]:
        stem = self.bn1(self.conv1(pixels)).relu_()
        first = self.layer1(nn.functional.max_pool2d(stem, 3, 2, 1))
        second = self.layer2(first)
        return [stem, first, second, self.layer3(second)]
