"""A stack arranged as a prospectivity model expects."""

import numpy as np

from ..engine.errors import InputError
from ..engine.journal import listing
from ..geo import crs as systems
from ..geo.alignment import regular_view
from ..geo.grid import SQUARE_TOLERANCE
from ..geo.rasters import Raster
from ..geo.tiling import Tile, gather, tiles, values_at
from .mismatch import mismatches
from .model import Model

SAMPLED_SQUARES, SQUARE_SIDE = 100, 64


def require_distinct_names(raster: Raster) -> None:
    names = [band.name for band in raster.bands]
    if repeated := {name for name in names if names.count(name) > 1}:
        raise InputError(
            f"'{raster.name}' has several bands called {listing(sorted(repeated))}. Models match bands by name; "
            "'Stack layers' makes the names distinct."
        )


class ModelInput:
    """The model's bands in its order, with named categories in its codes."""

    def __init__(self, raster: Raster, model: Model, check_values: bool = False) -> None:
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
        self.given, raster.bands = raster.bands, list(wanted)
        self.view = regular_view(raster)
        self.grid, self.shape = self.view.grid, self.view.shape
        if abs(self.grid.cell_size / model.cell_size - 1) > SQUARE_TOLERANCE:
            raise InputError(
                f"The model was trained on cells of {model.cell_size:.5g} m, but '{raster.name}' has cells of "
                f"{self.grid.cell_size:.5g} m. Stack it again with CELL_SIZE={model.cell_size:.5g}."
            )
        if check_values and (faults := mismatches(model, self.given, self._probed(model), self._sample)):
            found = listing((f"'{name}' {fault}" for name, fault in faults.items()), 3)
            raise InputError(
                f"'{raster.name}' does not hold what the model was trained on: {found}. Prepare it in the same units, "
                "with the same SCALING and from the same components. If the ground really differs so much, turn "
                "CHECK_VALUES off."
            )

    def _probed(self, model: Model) -> np.ndarray | None:
        if model.ground is None:
            return None
        cells = self.grid.cells(systems.transform(model.ground.probes, model.ground.crs, self.grid.crs))
        values = np.full(model.ground.values.shape, np.nan, np.float32)
        if (here := self.grid.whole.holds(cells)).any():
            values[:, here] = gather(self, cells[here], 0, values_at, 2 * SQUARE_SIDE).T
        return values

    def _sample(self) -> np.ndarray:
        """(band, n) from squares all over the ground that has every layer, as in training."""
        squares, parts, count = tiles(self.shape, SQUARE_SIDE), [], 0
        for index in np.random.default_rng(0).permutation(len(squares)):
            values = self.read(squares[index]).reshape(len(self.given), -1)
            parts.append(values[:, ~np.isnan(values).any(axis=0)])
            if (count := count + bool(parts[-1].size)) == SAMPLED_SQUARES:
                break
        return np.hstack(parts)

    def read(self, tile: Tile) -> np.ndarray:
        values = self.view.read(tile)
        for index, (given, known) in self.recodings.items():
            values[index] = given.in_codes_of(known, values[index])
        return values
