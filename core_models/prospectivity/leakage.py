"""Recognising evidence that was made from the deposits, which would give every hidden one away.

A good layer also ranks deposits highly, so skill proves nothing. A copy is told by its geometry: it is centred on the
deposits themselves, and not on the ground a few cells away.
"""

from collections.abc import Sequence

import numpy as np
from scipy import ndimage
from scipy.spatial import KDTree
from scipy.special import bdtrc

from ..engine import journal
from ..engine.errors import InputError
from ..geo.band import Band
from ..geo.tiling import Bands, gather

# Places this many cells from each deposit show how often a match comes by chance.
DECOYS = 3 * np.array([(-1, -1), (-1, 0), (-1, 1), (0, -1), (0, 1), (1, -1), (1, 0), (1, 1)])
LEAST_CHANCE, BEYOND_CHANCE = 0.01, 0.001
REFUSED_SHARE = 0.25
SAME_PLACE_CELLS = 0.25
TESTED_DEPOSITS = 100
HALO = 24

_DOWN, _RIGHT = np.indices((3, 3)).reshape(2, -1) - 1
_CONE = np.column_stack([_DOWN**2 + _RIGHT**2, _DOWN, _RIGHT, np.ones(9)])


def refuse_copied_sites(name: str, shapes: np.ndarray, deposits_name: str, deposits: np.ndarray) -> None:
    """For a vector layer. The centres of its shapes and of the deposits are (n, 2), in cells."""
    tree = KDTree(shapes)
    at, beside = (tree.query(places)[0] <= SAME_PLACE_CELLS for places in (deposits, deposits[:, None] + DECOYS))
    if _beyond_chance(at, beside) and at.mean() >= REFUSED_SHARE:
        raise _refusal(f"'{name}' has a shape centred on {at.sum()} of the {len(at)} deposits of '{deposits_name}'")


def refuse_copied_bands(
    evidence: Bands,
    bands: Sequence[Band],
    sample: np.ndarray,
    deposits_name: str,
    deposits: np.ndarray,
    positions: np.ndarray,
) -> None:
    """For a stack, which may hold the distance to the deposits, or their cells or buffers.

    `sample` is (band, n) of its values. `deposits` are cells, and `positions` the exact places of all of them.
    """
    cells = deposits[:: 1 + (len(deposits) - 1) // TESTED_DEPOSITS]
    sample = sample[:, :: 1 + sample.shape[1] // 2_000]
    usual = np.median(sample, axis=1)
    mostly_flat = np.flatnonzero((sample == usual[:, None]).mean(axis=1) > 0.5)
    halo = (HALO if len(mostly_flat) else 1) + int(DECOYS.max())

    def take(block: np.ndarray, places: np.ndarray) -> np.ndarray:
        """For each deposit and band: whether something is centred on it and on each decoy, then its 3 x 3 values."""
        places = places[:, None] + np.vstack([(0, 0), DECOYS]) + halo
        found = _is_cone(windows := block[:, places[..., :1] + _DOWN, places[..., 1:] + _RIGHT])
        for band in mostly_flat:
            found[band] |= _is_island(block[band], usual[band], places)
        return np.concatenate([found, windows[:, :, 0]], axis=2).transpose(1, 0, 2)

    centred, windows = np.split(gather(evidence, cells, halo, take).transpose(1, 0, 2), [1 + len(DECOYS)], axis=2)
    # In a camp the cones run into each other, but the distance is still that to the nearest deposit.
    around = cells[:, None] + np.column_stack([_DOWN, _RIGHT]) + 0.5
    for sites in (positions, np.floor(positions) + 0.5):
        centred[..., 0] += _is_proportional(windows, KDTree(sites).query(around)[0])
    for band, found in zip(bands, centred > 0, strict=True):
        if _beyond_chance(at := found[:, 0], found[:, 1:]):
            finding = f"'{band.name}' marks the very place of {at.sum()} of {len(at)} deposits of '{deposits_name}'"
            if at.mean() >= REFUSED_SHARE:
                raise _refusal(finding)
            journal.warn(f"{finding}. If it was made from them, the validation overstates the skill.")


def _refusal(finding: str) -> InputError:
    return InputError(
        f"{finding}, so it repeats them. A model would only learn where they already are, and its validation would "
        "be false. Leave it out of the evidence, or remove the deposits from it."
    )


def _beyond_chance(at: np.ndarray, beside: np.ndarray) -> bool:
    return bool(bdtrc(at.sum() - 1, len(at), max(beside.mean(), LEAST_CHANCE)) < BEYOND_CHANCE)


def _is_cone(windows: np.ndarray) -> np.ndarray:
    """Whether (..., 9) windows hold the distance to a point in their middle cell. That to a line is a valley."""
    squares = windows.astype(float) ** 2
    terms = squares @ np.linalg.pinv(_CONE).T
    steepness, misfit = terms[..., 0], np.abs(squares - terms @ _CONE.T).max(axis=-1)
    with np.errstate(invalid="ignore", divide="ignore"):
        apex = -terms[..., 1:3] / (2 * steepness[..., None])
        # A raster of distance that has been resampled is blunt at the apex.
        bluntness = terms[..., 3] / steepness - (apex**2).sum(axis=-1)
    return (misfit < 0.15 * steepness) & (np.abs(apex).max(axis=-1) < 0.75) & (np.abs(bluntness) < 0.5)


def _is_proportional(windows: np.ndarray, distances: np.ndarray) -> np.ndarray:
    unit = (windows * distances).sum(axis=-1) / np.maximum((distances**2).sum(axis=-1), 1e-9)
    return np.abs(windows - unit[..., None] * distances).max(axis=-1) < 0.05 * unit


def _is_island(values: np.ndarray, usual: float, places: np.ndarray) -> np.ndarray:
    """Whether each of (..., 2) places is the middle of a patch of one value, on ground of the usual value."""
    patches = ndimage.label((values != usual) & ~np.isnan(values))[0]
    boxes, found = ndimage.find_objects(patches), np.zeros(places.shape[:-1], bool)
    for index in map(tuple, np.argwhere(patches[places[..., 0], places[..., 1]])):
        box = boxes[(number := patches[*places[index]]) - 1]
        whole = all(side.start > 0 and side.stop < length for side, length in zip(box, values.shape, strict=True))
        if whole and max((patch := patches[box] == number).shape) < 2 * HALO and not np.ptp(values[box][patch]):
            middle = np.argwhere(patch).mean(axis=0) + np.array([side.start for side in box])
            found[index] = np.abs(middle - places[index]).max() < 0.75
    return found
