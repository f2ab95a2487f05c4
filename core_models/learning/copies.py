"""Pictures that show the same view, and so must not lie on both sides of a test."""

from collections.abc import Sequence

import numpy as np
from scipy.sparse.csgraph import connected_components

SIDE = 32
LEAST_CORRELATION = 0.9


def same_views(pictures: Sequence[np.ndarray], names: Sequence[str] | None = None) -> np.ndarray:
    """A number for each grey picture, counted from 0 in order.

    Those of one name share it, and so do copies that were turned, mirrored, resized, relit or saved again.
    """
    small = np.array([_shrunk(picture) for picture in pictures]).reshape(-1, SIDE, SIDE)
    linked = np.equal.outer(names, names) if names else np.eye(len(small), dtype=bool)
    for side in (small, small[:, ::-1]):
        for turns in range(4):
            linked |= np.tensordot(small, np.rot90(side, turns, (1, 2)), ((1, 2), (1, 2))) > LEAST_CORRELATION
    return connected_components(linked, directed=False)[1]


def _shrunk(picture: np.ndarray) -> np.ndarray:
    """Block means, with no mean and a norm of one."""
    for _ in range(2):
        starts = np.linspace(0, len(picture), SIDE, endpoint=False).astype(int)
        counts = np.diff(starts, append=len(picture)).clip(1)
        picture = (np.add.reduceat(picture, starts, dtype=np.float32) / counts[:, None]).T
    picture = picture - picture.mean()
    return picture / (np.linalg.norm(picture) or 1)
