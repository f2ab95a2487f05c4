"""Principal components of a whole stack, or of groups of its channels."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from ..engine.errors import InputError
from ..engine.journal import listing
from ..geochemistry.columns import Role, role_by_name


@dataclass
class Components:
    names: list[str]
    mean: np.ndarray
    loadings: np.ndarray  # (component, channel); zero outside a component's group
    explained: np.ndarray  # each component's share of its group's variance
    retained: float  # the share of all the variance that the components hold

    def __call__(self, channels: np.ndarray) -> np.ndarray:
        centred = (channels.T - self.mean.astype(np.float32)).T
        return np.tensordot(self.loadings.astype(np.float32), centred, axes=1)


def is_geochemistry(name: str) -> bool:
    """Also as logarithms. A channel such as `rock=V` is a category's indicator."""
    return "=" not in name and role_by_name(re.sub(r"(?i)^(log\d*|ln|clr)[ _]", "", name)) == Role.CONCENTRATION


def fit_components(sample: np.ndarray, names: Sequence[str], counts: str = "", groups: str = "") -> Components:
    """Components of (channel, n) values.

    `counts` is blank for all, a number, a share of variance below 1, or one of these for each group, joined
    by '+'. `groups` lists channels by name or number, such as '1-25; rtp, up_50m'. Two counts without
    groups mean the geochemistry and the rest.
    """
    wanted = [part.strip() for part in re.split(r"[+;,]", str(counts))]
    members = _parse_groups(groups, names, len(wanted))
    if len(wanted) not in (1, len(members)):
        raise InputError(f"COMPONENTS '{counts}' has {len(wanted)} counts, but there are {len(members)} group(s).")
    mean = sample.mean(axis=1, dtype=float)
    covariance = np.atleast_2d(np.cov(sample))
    labels, loadings, explained = [], [], []
    for (label, channels), count in zip(members.items(), wanted * len(members), strict=False):
        variances, vectors = np.linalg.eigh(covariance[np.ix_(channels, channels)])
        shares = np.maximum(variances[::-1], 0) / max(variances.sum(), 1e-300)
        for rank in range(_count(count, shares)):
            vector = vectors[:, -1 - rank]
            loadings.append(np.zeros(len(names)))
            loadings[-1][channels] = vector * np.sign(vector[np.abs(vector).argmax()])
            labels.append(f"{label}PC{rank + 1}")
            explained.append(shares[rank])
    matrix = np.array(loadings)
    retained = np.trace(matrix @ covariance @ matrix.T) / np.trace(covariance)
    return Components(labels, mean, matrix, np.array(explained), float(retained))


def _count(text: str, shares: np.ndarray) -> int:
    if not text:
        return len(shares)
    number = float(text) if re.fullmatch(r"\d*\.?\d+", text) else 0.0
    if 0 < number < 1:
        return min(int(np.searchsorted(np.cumsum(shares), number)) + 1, len(shares))
    if not (number.is_integer() and 1 <= number <= len(shares)):
        raise InputError(f"COMPONENTS must be a count from 1 to {len(shares)}, or a share below 1, not '{text}'.")
    return int(number)


def _parse_groups(text: str, names: Sequence[str], count: int) -> dict[str, list[int]]:
    if text.strip():
        lists = [part for part in text.split(";") if part.strip()]
        return {
            f"group{number}_": sorted(
                {channel for item in part.split(",") for channel in _channels(item.strip(), names)}
            )
            for number, part in enumerate(lists, 1)
        }
    everything = list(range(len(names)))
    elements = [channel for channel in everything if is_geochemistry(names[channel])]
    if count == 2 and 0 < len(elements) < len(names):
        return {"geochemistry_": elements, "other_": [channel for channel in everything if channel not in elements]}
    return {"": everything}


def _channels(item: str, names: Sequence[str]) -> list[int]:
    named = [channel for channel, name in enumerate(names) if item.casefold() == name.casefold().partition("=")[0]]
    if named:
        return named
    span = re.fullmatch(r"(\d+)(?:\s*-\s*(\d+))?", item)
    if not span or not 1 <= int(span[1]) <= int(span[2] or span[1]) <= len(names):
        raise InputError(f"GROUPS names '{item}', which is not a band. The bands are: {listing(names, 60)}.")
    return list(range(int(span[1]) - 1, int(span[2] or span[1])))
