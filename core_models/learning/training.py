"""The training loop, and a network's weights as plain arrays."""

import math
import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager

import numpy as np
import torch

from ..engine import journal
from ..engine.errors import InputError
from .light_adamw import LightAdamW

CURVE_POINTS = 200
LIVE_EVERY = 5
SETTLING_STEPS = 100

Curve = list[tuple[int, float]]


@contextmanager
def seeded(seed: int) -> Iterator[None]:
    """Networks built inside start from the same weights on every device. The caller's random state is kept."""
    # torch.manual_seed would also reseed a GPU that has not started, whose state cannot be put back.
    gpus = ["cuda"] if torch.cuda.is_initialized() else ["mps"] if torch.backends.mps.is_available() else []
    with torch.random.fork_rng(devices=gpus):
        torch.default_generator.manual_seed(seed)
        for gpu in gpus:
            torch.get_device_module(gpu).manual_seed(seed)
        yield


class Budget:
    """The minutes that a course of training has from now. `steps` replaces them, so that a run can be repeated."""

    def __init__(self, minutes: float, steps: int | None) -> None:
        # Some are kept for starting up, saving and the report.
        self.deadline, self.steps = time.monotonic() + 60 * minutes - min(15, 6 * minutes), steps

    def allow(self, most: float, start: float, share: float, spare: float) -> tuple[int, float]:
        """Steps and seconds for this share of the course, from `start`. `spare` seconds are needed for testing."""
        if self.steps:
            return max(round(self.steps * share), 1), math.inf
        return max(round(most), 1), max((self.deadline - time.monotonic() - spare) * share / (1 - start), 1)


def warm_then_fall(done: float) -> float:
    return min(0.05 + done / 0.05, 1 - done)


def train(
    losses: Iterable[torch.Tensor],
    steps: int,
    optimiser: torch.optim.Optimizer | LightAdamW,
    schedule: Callable[[float], float] = lambda done: 1.0,
    settled_below: float = 0.0,
    seconds: float = math.inf,
    longest_gradient: float | None = None,
) -> Curve:
    """Take a step on each loss until the steps or the seconds run out, and give the curve as (step, mean loss).

    `schedule` scales the learning rate by the share of either that is spent.
    """
    groups, started = optimiser.param_groups, time.monotonic()
    rates, parameters = [group["lr"] for group in groups], [item for group in groups for item in group["params"]]
    history: list[float] = []
    done = 0.0
    optimiser.zero_grad()
    for loss in losses:
        for group, rate in zip(groups, rates, strict=True):
            group["lr"] = rate * schedule(done)
        loss.backward()
        if longest_gradient:
            torch.nn.utils.clip_grad_norm_(parameters, longest_gradient)
        optimiser.step()
        optimiser.zero_grad()
        history.append(loss.item())
        if not math.isfinite(history[-1]):
            raise InputError("Training became unstable. Lower the learning rate.")
        if len(history) % LIVE_EVERY == 1:
            journal.loss(len(history), float(np.mean(history[-LIVE_EVERY:])))
        spent = time.monotonic() - started
        done = float(max(len(history) / steps, spent / seconds))
        journal.progress(min(done, 1))
        if len(history) >= steps or spent + spent / len(history) > seconds:
            break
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
