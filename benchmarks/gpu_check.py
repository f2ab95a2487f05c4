"""Trains and runs every network on the CPU and on the GPU, compares the results, and times both.

It needs only torch and numpy. Without a GPU it compares the CPU with itself, and fails.
"""

import sys
from dataclasses import replace
from functools import partial

import numpy as np
import torch

from core_models.defaults import Training
from core_models.devices import choose_device
from core_models.prospectivity.labels import make_labels
from core_models.prospectivity.learning import restore_scorer

from .paper_stack import SHAPE, learner_for, timed, whole_block

NETWORKS = (Training("cnn"), Training("patches"), Training("published", window=24, epochs=3))
SAME_WEIGHTS_TOLERANCE, LEAST_CORRELATION = 1e-4, 0.9


def planted_stack() -> tuple[np.ndarray, np.ndarray]:
    rng = np.random.default_rng(0)
    values, deposits = rng.standard_normal((28, *SHAPE), np.float32), rng.integers(20, np.array(SHAPE) - 20, (12, 2))
    rows, columns = np.indices(SHAPE)
    for row, column in deposits:
        values[:4] += 6 * np.exp(-((rows - row) ** 2 + (columns - column) ** 2) / 50)
    return values, deposits


def check(settings: Training, values: np.ndarray, deposits: np.ndarray) -> bool:
    labels, maps, scorers = make_labels(np.ones(SHAPE, bool), deposits, 0), {}, {}
    for device in ("cpu", "auto"):
        learner = learner_for(values, replace(settings, device=device))
        training, scorers[device] = timed(partial(learner.fit, labels))
        block = whole_block(learner, scorers[device])
        predicting, maps[device] = timed(partial(scorers[device].score_block, block, False), repeats=3)
        print(f"{settings.method} on {choose_device(device)}: training {training:.2f} s, prediction {predicting:.3f} s")
    moved = restore_scorer(scorers["cpu"].arrays(), learner.settings).score_block(block, False)[0]
    difference = np.abs(moved - maps["cpu"][0]).max()
    # Rounding differs between devices and training amplifies it, so separately trained maps only correlate.
    correlation = np.corrcoef(maps["cpu"][0].ravel(), maps["auto"][0].ravel())[0, 1]
    print(f"  the same weights differ by {difference:.1e}; separately trained maps correlate by {correlation:.4f}")
    return bool(difference < SAME_WEIGHTS_TOLERANCE and correlation > LEAST_CORRELATION)


if __name__ == "__main__":
    gpu = choose_device("auto")
    print(f"torch {torch.__version__} on {torch.cuda.get_device_name() if gpu.type == 'cuda' else gpu}")
    agreed = [check(settings, *planted_stack()) for settings in NETWORKS]
    if gpu.type == "cpu":
        sys.exit("No GPU was found, so only the CPU was run.")
    sys.exit(0 if all(agreed) else "The GPU and the CPU disagree.")
