"""Where a ZMAP grid lies. Its header gives an extent, without saying whether of the nodes or of the cells' edges."""

import numpy as np
from affine import Affine
from rasterio.env import get_gdal_config
from rasterio.io import DatasetReader

from ..engine import journal
from ..engine.errors import InputError

USUAL_STEPS = np.outer(10.0 ** np.arange(-6, 6), [1, 1.25, 1.5, 2, 2.5, 3, 4, 5, 6, 7.5, 8]).ravel()
ARC_SECONDS = np.array([1, 3, 7.5, 15, 30, 60, 120, 300, 600]) / 3600
# Steps are the same if they part by less than this share of a cell across the whole grid.
TOLERANCE = 2e-3


def zmap_transform(dataset: DatasetReader, name: str, extent: str) -> Affine:
    """`extent` is `nodes`, `cells`, or `auto` for whichever gives square, round cells."""
    cells, counts = dataset.transform, np.array(dataset.shape[::-1])
    # With this option set, the user has already told GDAL which it is.
    if counts.min() < 2 or get_gdal_config("ZMAP_PIXEL_IS_POINT") is not None:
        return cells
    nodes = cells @ Affine.scale(*counts / (counts - 1)) @ Affine.translation(-0.5, -0.5)
    if extent == "auto":
        corner = np.array([cells.c, cells.f])
        of_nodes, of_cells = (_neatness(np.abs([way.a, way.e]), counts, corner) for way in (nodes, cells))
        if of_nodes == of_cells:
            raise InputError(
                f"'{name}' has cells of {_size(nodes)} if its header gives the extent of its nodes, or "
                f"{_size(cells)} if of its cells' edges. Convert it with 'Import grid', with ZMAP_EXTENT set to "
                "nodes or cells."
            )
        extent = "nodes" if of_nodes > of_cells else "cells"
    if extent == "cells":
        return cells
    journal.info(
        f"The extent of '{name}' is read as that of its nodes, which are {_size(nodes)} apart. "
        "QGIS draws the file itself up to half a cell off."
    )
    return nodes


def _neatness(steps: np.ndarray, counts: np.ndarray, corner: np.ndarray) -> tuple[bool, ...]:
    """Signs that someone chose these steps, with the strongest first."""
    slack = TOLERANCE * steps / counts
    is_square = np.ptp(steps) < slack.max()
    is_usual = (np.abs(np.r_[USUAL_STEPS, ARC_SECONDS][:, None] - steps).min(axis=0) < slack).all()
    is_short = (np.abs([float(f"{step:.3g}") for step in steps] - steps) < slack).all()
    is_on_multiples = (np.abs(corner / steps - np.round(corner / steps)) < TOLERANCE).all()
    return bool(is_square), bool(is_usual), bool(is_usual or is_short), bool(is_short and is_on_multiples)


def _size(transform: Affine) -> str:
    return f"{abs(transform.a):.6g} x {abs(transform.e):.6g}"
