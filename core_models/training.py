"""The training loop, and a network's weights as plain arrays."""

import math
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager

import numpy as np
import torch

from . import journal
from .errors import InputError

CURVE_POINTS = 200
SETTLING_STEPS = 100


@contextmanager
def seeded(seed: int) -> Iterator[None]:
    """Networks built inside start from the same weights on every device."""
    with torch.random.fork_rng(devices=[]):
        torch.manual_seed(seed)
        yield


def warm_then_fall(done: float) -> float:
    return min(0.05 + done / 0.05, 1 - done)


def train(
    losses: Iterable[torch.Tensor],
    steps: int,
    optimiser: torch.optim.Optimizer,
    schedule: Callable[[float], float] = lambda done: 1.0,
    settled_below: float = 0.0,
) -> list[tuple[int, float]]:
    """Take a step on each loss, and give the curve as (step, mean loss).

    `schedule` scales the learning rate by the share of steps done.
    """
    rates = torch.optim.lr_scheduler.LambdaLR(optimiser, lambda step: schedule(step / steps))
    history: list[float] = []
    for _, loss in zip(journal.counted(range(steps), steps), losses, strict=False):
        optimiser.zero_grad()
        loss.backward()
        optimiser.step()
        rates.step()
        history.append(loss.item())
        if not math.isfinite(history[-1]):
            raise InputError("Training became unstable. Lower the learning rate.")
        if len(history) >= SETTLING_STEPS and sum(history[-SETTLING_STEPS:]) < SETTLING_STEPS * settled_below:
            journal.info(f"Training settled after {len(history):,} of {steps:,} steps.")
            break
    parts = np.array_split(np.array(history), min(CURVE_POINTS, len(history)))
    return list(
        zip(np.cumsum([len(part) for part in parts]).tolist(), [float(part.mean()) for part in parts], strict=True)
    )


def weights_of(network: torch.nn.Module) -> dict[str, np.ndarray]:
    return {name: tensor.cpu().numpy() for name, tensor in network.state_dict().items()}


def load_weights(network: torch.nn.Module, arrays: dict[str, np.ndarray]) -> None:
    network.load_state_dict({name: torch.tensor(array) for name, array in arrays.items()})
