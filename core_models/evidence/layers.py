"""The rasters and vector layers that a user offers as evidence."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

from ..engine.errors import InputError
from ..geo import crs as systems
from ..geo.alignment import Aligned
from ..geo.grid import Grid
from ..geo.overlap import require_overlap
from ..geo.rasters import Raster
from ..specs.layer import Source, as_layer
from ..specs.shared import Geology
from .stacking import Part, Stack

if TYPE_CHECKING:
    from ..geo.vectors import Features


class EvidenceLayers:
    """Rasters and vectors, with what the user said of how they are to become evidence."""

    def __init__(self, layers: Sequence[Source], geology: Geology) -> None:
        coded = {as_layer(source).path: Raster(source).classify("category") for source in geology.categories}
        self.layers: list[Raster | Features] = []
        for layer in map(as_layer, layers):
            if layer.path in coded:
                self.layers.append(coded.pop(layer.path))
            elif layer.is_vector:
                self.layers.append(_features(layer))
            else:
                self.layers.append(Raster(layer).classify(detect=geology.detect_categories))
        self.outlines = [_features(source) for source in geology.structures]
        self.layers += [*coded.values(), *self.outlines]
        self.rasters = [layer for layer in self.layers if isinstance(layer, Raster)]
        self.fields = [name.strip() for name in geology.category_field.split(",") if name.strip()]
        self.density_radius = geology.density_radius

    def vector_grid(self, cell_size: float | None) -> Grid:
        if not self.layers:
            raise InputError("There are no layers to use as evidence.")
        if cell_size is None:
            raise InputError("There is no raster to take the grid from, so give a CELL_SIZE.")
        first = self.layers[0]
        crs = systems.for_grid(first.crs, first.bounds)
        return Grid.around(systems.transform_bounds(first.bounds, first.crs, crs), cell_size, crs)

    def _is_map(self, features: Features) -> bool:
        return features.dimension == 2 and features not in self.outlines

    def on(self, grid: Grid) -> list[Part]:
        for layer in self.layers:
            require_overlap(grid, layer, may_surround=not (isinstance(layer, Raster) or self._is_map(layer)))
        return [
            Aligned(layer, grid) if isinstance(layer, Raster) else self._geology(layer, grid) for layer in self.layers
        ]

    def _geology(self, features: Features, grid: Grid) -> Part:
        from .geology import PolygonBands, StructureBands

        if self._is_map(features):
            return PolygonBands(features, grid, self.fields)
        return StructureBands(features, grid, self.density_radius)


def stack_layers(layers: Sequence[Source], geology: Geology, template: Source | None, cell_size: float | None) -> Stack:
    """On the template's grid, else on the first raster's, else on one around the first vector layer."""
    evidence = EvidenceLayers(layers, geology)
    reference = None if template is None else Raster(template)
    systems.share(*evidence.layers, reference)
    if reference:
        grid = reference.grid.with_cell(cell_size)
    elif evidence.rasters:
        grid = evidence.rasters[0].grid.regular().with_cell(cell_size)
    else:
        grid = evidence.vector_grid(cell_size)
    return Stack(evidence.on(grid), grid)


def _features(source: Source) -> Features:
    """Imported on demand: the vector libraries take longer to load than small rasters take to stack."""
    from ..geo.vectors import Features

    return Features(source)
