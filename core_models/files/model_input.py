"""A stack arranged as a prospectivity model expects."""

import numpy as np

from ..errors import InputError
from ..journal import listing
from ..prospectivity.model import Model
from ..tiling import Tile
from .alignment import regular_view
from .grid import SQUARE_TOLERANCE
from .rasters import Raster


def require_distinct_names(raster: Raster) -> None:
    names = [band.name for band in raster.bands]
    if repeated := {name for name in names if names.count(name) > 1}:
        raise InputError(
            f"'{raster.name}' has several bands called {listing(sorted(repeated))}. Models match bands by name; "
            "'Stack layers' makes the names distinct."
        )


class ModelInput:
    """The model's bands in its order, with named categories in its codes."""

    def __init__(self, raster: Raster, model: Model) -> None:
        require_distinct_names(raster)
        names, wanted = [band.name for band in raster.bands], model.encoder.bands
        if absent := [band.name for band in wanted if band.name not in names]:
            raise InputError(
                f"The model needs bands that '{raster.name}' lacks: {listing(absent)}. It has: {listing(names, 40)}."
            )
        raster.keep([names.index(band.name) for band in wanted])
        self.recodings = {
            index: (given, band)
            for index, (given, band) in enumerate(zip(raster.bands, wanted, strict=True))
            if given.labels and band.labels and given.legend != band.legend
        }
        raster.bands = list(wanted)
        self.view = regular_view(raster)
        self.grid, self.shape = self.view.grid, self.view.shape
        if abs(self.grid.cell_size / model.cell_size - 1) > SQUARE_TOLERANCE:
            raise InputError(
                f"The model was trained on cells of {model.cell_size:.5g} m, but '{raster.name}' has cells of "
                f"{self.grid.cell_size:.5g} m. Stack it again with CELL_SIZE={model.cell_size:.5g}."
            )

    def read(self, tile: Tile) -> np.ndarray:
        values = self.view.read(tile)
        for index, (given, known) in self.recodings.items():
            values[index] = given.in_codes_of(known, values[index])
        return values
