"""Rasters and vector geology on one grid."""

from collections.abc import Sequence
from typing import Any

from ...geo import crs as systems
from ...geo import rasters
from ...specs import defaults
from ...specs.layer import Source
from ..layers import EvidenceLayers
from ..stacking import Stack


def run(
    layers: Sequence[Source],
    output: str,
    template: Source | None = None,
    cell_size: float | None = None,
    scaling: str = defaults.STACK_SCALINGS[0],
    **geology: Any,
) -> None:
    evidence = EvidenceLayers(layers, **geology)
    reference = None if template is None else rasters.Raster(template)
    systems.share(*evidence.layers, reference)
    if reference:
        grid = reference.grid.with_cell(cell_size)
    elif evidence.rasters:
        grid = evidence.rasters[0].grid.regular().with_cell(cell_size)
    else:
        grid = evidence.vector_grid(cell_size)
    Stack(evidence.on(grid), grid).save(output, scaling)
