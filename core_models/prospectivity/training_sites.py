"""The deposits that trained a map, kept in its metadata so that they are never used to test it."""

import json
from typing import NamedTuple

import numpy as np

from ..geo import crs as systems
from ..geo.grid import Grid
from ..geo.rasters import Raster
from ..specs.layer import TRAINING_SITES_TAG
from .model import Model


class TrainingSites(NamedTuple):
    places: np.ndarray
    cell_size: float


def training_tags(model: Model, grid: Grid) -> dict[str, str]:
    """Only sites on or beside the map, since it may go to people who are not to know of the others."""
    if model.ground is None:
        return {}
    places = systems.transform(model.ground.deposits, model.ground.crs, grid.crs)
    near = grid.whole.grown(2).holds(grid.cells(places))
    return {
        TRAINING_SITES_TAG: json.dumps(
            {"crs": grid.crs, "cell_size": model.cell_size, "places": places[near].round(2).tolist()}
        )
    }


def training_sites(scores: Raster) -> TrainingSites | None:
    """In the raster's own system, also if it has been clipped or reprojected since. None if it does not say."""
    if not (text := scores.dataset.tags().get(TRAINING_SITES_TAG)):
        return None
    stored = json.loads(text)
    places = systems.transform(np.reshape(stored["places"], (-1, 2)), stored["crs"], scores.crs)
    return TrainingSites(places, stored["cell_size"])
