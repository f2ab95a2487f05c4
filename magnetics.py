"""Flight lines, magnetic grids and their filters.

A filter takes a DataArray of one band with evenly spaced coordinates y and x, or the path of a raster. It gives a
float32 DataArray on the same coordinates and CRS, with NaN where the input has no value. Lengths are metres on the
ground, whatever the CRS, and a grid without a CRS is taken to be in metres.

`padding` is the percentage of each side by which the grid is extended, which keeps one edge from leaking into the
other. With 0 the grid is taken as periodic. In the equations, k is the wavenumber in radians a metre.
"""

from .core_models.geochemistry.reading import read_lines
from .core_models.magnetics.library import (
    analytic_signal,
    band_pass,
    decorrugate,
    directional_derivative,
    grid_flight_lines,
    high_pass,
    low_pass,
    power_spectrum,
    read_grid,
    reduce_to_pole,
    tilt_angle,
    total_horizontal_gradient,
    upward_continuation,
    vertical_derivative,
)

__all__ = [
    "analytic_signal",
    "band_pass",
    "decorrugate",
    "directional_derivative",
    "grid_flight_lines",
    "high_pass",
    "low_pass",
    "power_spectrum",
    "read_grid",
    "read_lines",
    "reduce_to_pole",
    "tilt_angle",
    "total_horizontal_gradient",
    "upward_continuation",
    "vertical_derivative",
]
