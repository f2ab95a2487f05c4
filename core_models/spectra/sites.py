"""Training spectra from labelled places on a cube."""

import numpy as np
import shapely

from ..engine import journal
from ..engine.errors import InputError
from ..geo.tiling import gather, values_at
from ..geo.vectors import Features, burn
from ..specs.layer import Source
from .cubes import Cube
from .library import Library

PIXELS_OF_A_POLYGON = 50


def library_at_sites(cube: Cube, layer: Source, field: str) -> Library:
    """The pixels under labelled points and polygons. Each feature is a specimen."""
    sites = Features(layer)
    shapes = sites.over(cube.grid)
    names, cells, features = sites.texts(field or "mineral"), [], []
    for row in np.flatnonzero(shapely.is_geometry(shapes) & ~shapely.is_empty(shapes) & (names != "")):
        box = cube.grid.tile_over(tuple(shapely.bounds(shapes[row])), cube.grid.crs).grown(1).clipped(cube.shape)
        if box.height and box.width:
            under = np.argwhere(burn(shapes[[row]], np.ones(1, np.uint8), cube.grid.part(box))) + box[:2]
            cells.append(under[:: 1 + len(under) // PIXELS_OF_A_POLYGON])
            features += [row] * len(cells[-1])
    if not features:
        raise InputError(f"No labelled feature of '{sites.name}' lies on '{cube.name}'.")
    if left_out := len(shapes) - len(set(features)):
        journal.warn(
            f"{left_out} features of '{sites.name}' are left out: they have no label, or cover no pixel's centre."
        )
    values = gather(cube, np.vstack(cells), 0, values_at, 128)
    return Library.of(cube.bands, values, names[features].tolist(), [f"feature {row + 1}" for row in features], 1)
