"""How each of the two networks is trained."""

from collections.abc import Iterator
from itertools import cycle

import torch
from torch.nn.functional import cross_entropy, nll_loss

from ..learning import training
from ..learning.devices import reduced_precision
from ..learning.networks.unet import UNet, train_unet
from .crops import Batch
from .photograph import UNLABELLED
from .published_network import PublishedUNet

RATE = 1.5e-3
PUBLISHED_BATCH, PUBLISHED_STEPS = 16, 60_500
# Sixteen 513-pixel crops at once would need about 10 GB.
PUBLISHED_PART = 2


def train_default(network: UNet, crops: Iterator[Batch], steps: int, seconds: float, rate: float) -> training.Curve:
    device = network.opponents.device

    def losses() -> Iterator[torch.Tensor]:
        for quarter, (pixels, labels) in zip(cycle(range(4)), crops):
            with reduced_precision(device):
                scores = network.quarters(pixels.to(device))
            # Neighbouring pixels teach the same, and the loss on all four would cost as much as the decoder.
            chosen = labels[:, quarter // 2 :: 2, quarter % 2 :: 2].to(device)
            yield _cross_entropy_and_dice(scores[:, :, quarter].float().contiguous(), chosen)

    return train_unet(network, losses(), steps, seconds, rate)


def _cross_entropy_and_dice(scores: torch.Tensor, labels: torch.Tensor) -> torch.Tensor:
    """Cross-entropy, plus a Dice loss that makes a rare mineral count as much as a common one."""
    logs, labelled = scores.log_softmax(1), labels != UNLABELLED
    entropy = nll_loss(logs, labels, ignore_index=UNLABELLED, reduction="sum") / labelled.sum().clamp(min=1)
    probabilities = logs.exp() * labelled[:, None]
    truth = labels[:, None] == torch.arange(scores.shape[1], device=labels.device)[:, None, None]
    overlap, area, present = (probabilities * truth).sum((0, 2, 3)), probabilities.sum((0, 2, 3)), truth.sum((0, 2, 3))
    dice_losses = (1 - (2 * overlap + 1) / (area + present + 1)) * (present > 0)
    return entropy + dice_losses.sum() / (present > 0).sum().clamp(min=1)


def train_published(network: PublishedUNet, crops: Iterator[Batch], steps: int, seconds: float) -> training.Curve:
    """`crops` gives parts of a batch, whose gradients add up."""
    device = network.head.weight.device

    def part() -> torch.Tensor:
        pixels, labels = (tensor.to(device) for tensor in next(crops))
        with reduced_precision(device):
            scores = network(pixels)
        total = cross_entropy(scores.float(), labels, ignore_index=UNLABELLED, reduction="sum")
        return total / (labels != UNLABELLED).sum().clamp(min=1) * PUBLISHED_PART / PUBLISHED_BATCH

    def losses() -> Iterator[torch.Tensor]:
        while True:
            earlier = 0.0
            for _ in range(PUBLISHED_BATCH // PUBLISHED_PART - 1):
                (loss := part()).backward()
                earlier += loss.item()
            yield part() + earlier

    optimiser = torch.optim.SGD(network.parameters(), 1e-5, momentum=0.9, weight_decay=5e-4)
    return training.train(losses(), steps, optimiser, lambda done: 0.8 ** int(10 * done), seconds=seconds)
