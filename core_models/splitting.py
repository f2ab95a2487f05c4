"""Dealing whole photographs or specimens into folds."""

import numpy as np


def deal(amounts: np.ndarray, folds: int, seed: int) -> np.ndarray:
    """A fold for each row of (item, class) amounts, spreading every class as evenly as it allows.

    The only item that has some class gets -1, since hiding it would test a class that was never taught.
    """
    holders = np.count_nonzero(amounts, axis=0)
    shares = amounts / amounts.sum(axis=0).clip(1e-12)
    dealt, loads, sizes = np.full(len(amounts), -1), np.zeros((folds, amounts.shape[1])), np.zeros(folds)
    held = np.zeros_like(loads)
    order = np.random.default_rng(seed).permutation(len(amounts))
    rarest = np.where(amounts > 0, holders, len(amounts)).min(axis=1)
    for item in order[np.argsort(rarest[order], kind="stable")]:
        if rarest[item] > 1:
            takes_all = (held == holders - 1) @ (amounts[item] > 0)
            dealt[item] = fold = np.lexsort((sizes, loads @ shares[item] + sizes / len(amounts) ** 2, takes_all))[0]
            loads[fold] += shares[item]
            held[fold] += amounts[item] > 0
            sizes[fold] += 1
    return dealt
