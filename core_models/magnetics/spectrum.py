"""One Fourier transform of a grid, shared by all its filters."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import NamedTuple

import numpy as np
from scipy import fft, ndimage

from ..engine.errors import InputError
from ..engine.runtime import THREADS
from ..geo.tiling import threaded, tiles
from ..specs import defaults
from .filling import extend, fill_gaps

MIN_SIDE = 4
MIN_PADDING = 16
# Few enough that a filter's intermediate results stay in the processor's cache.
STRIP_VALUES = 2**16


class Waves(NamedTuple):
    """Wavenumbers in radians a metre."""

    east: np.ndarray
    north: np.ndarray

    @property
    def radial(self) -> np.ndarray:
        return np.sqrt(self.east**2 + self.north**2)

    def along(self, azimuth: float) -> np.ndarray:
        """In a direction given in degrees clockwise from north."""
        return float(np.sin(np.radians(azimuth))) * self.east + float(np.cos(np.radians(azimuth))) * self.north


class Plane(NamedTuple):
    level: float
    per_column: float = 0.0
    per_row: float = 0.0

    def over(self, rows: slice, width: int) -> np.ndarray:
        across = (self.level + self.per_column * np.arange(width)).astype(np.float32)
        return across + (self.per_row * np.arange(rows.start, rows.stop)).astype(np.float32)[:, None]


NO_PLANE = Plane(0.0)
Response = Callable[[Waves], np.ndarray | float]


class Spectrum:
    """`values` is (row, column) with NaN gaps. `steps` holds metres east and north (its rows) for a step of one
    column and one row (its columns), so any rotation, flip or cell shape is exact.

    `regional` is set aside before the transform. Without padding the grid is taken as periodic, and that is its mean.
    """

    def __init__(
        self, values: np.ndarray, steps: np.ndarray, padding_percent: float = defaults.PADDING_PERCENT
    ) -> None:
        self.missing = np.isnan(values)
        if min(values.shape) < MIN_SIDE or (~self.missing).sum() < MIN_SIDE**2:
            raise InputError(f"The grid needs values on at least {MIN_SIDE} x {MIN_SIDE} cells to be filtered.")
        self.steps, self.shape = steps, values.shape
        self.regional = _edge_plane(values, self.missing) if padding_percent else Plane(float(np.nanmean(values)))
        anomaly = self.regional.over(slice(0, len(values)), self.shape[1])
        anomaly = fill_gaps(np.subtract(values, anomaly, out=anomaly))
        if padding_percent:
            height, width = (
                fft.next_fast_len(side + 2 * max(round(side * padding_percent / 100), MIN_PADDING), real=True)
                for side in self.shape
            )
            anomaly = extend(anomaly, (height, width))
        self.padded_shape = anomaly.shape
        self.coefficients = fft.rfft2(anomaly, workers=THREADS)
        self.workspace = np.empty_like(self.coefficients)

    def waves(self, rows: slice = slice(None)) -> Waves:
        """For these rows of the coefficients."""
        per_column = 2 * np.pi * fft.rfftfreq(self.padded_shape[1])[None, :]
        per_row = 2 * np.pi * fft.fftfreq(self.padded_shape[0])[rows, None]
        east, north = (
            (across * per_column).astype(np.float32) + (down * per_row).astype(np.float32)
            for across, down in np.linalg.inv(self.steps).T
        )
        return Waves(east, north)

    def multiplied(self, response: Response, out: np.ndarray) -> np.ndarray:
        """The coefficients times the response."""

        def multiply(rows: slice) -> None:
            np.multiply(self.coefficients[rows], response(self.waves(rows)), out=out[rows])

        _by_strips(multiply, out.shape)
        return out

    def apply(self, responses: Sequence[Response], nodes: tuple[int, ...]) -> None:
        """Change the spectrum itself, by responses that hold at (rows, columns) of nodes and are blended between.

        The nodes are spread evenly from corner to corner, and their responses are listed row by row.
        """
        if len(responses) == 1:
            self.multiplied(responses[0], self.coefficients)
            return
        blend = np.zeros(self.padded_shape, np.float32)
        down, across = map(_node_weights, nodes, self.shape, self.padded_shape, strict=True)

        def add(halfway: np.ndarray, row: int, column: int, rows: slice) -> None:
            if down[row, rows].any():
                blend[rows] += fft.irfft(halfway[rows], blend.shape[1]) * across[column] * down[row, rows, None]

        for node, response in zip(np.ndindex(nodes), responses, strict=True):
            _by_strips(partial(add, self._halfway(response), *node), blend.shape)
        # Freed first, so that no more than two spectra are held at once.
        del self.coefficients
        self.coefficients = fft.rfft2(blend, workers=THREADS)

    def _halfway(self, response: Response) -> np.ndarray:
        """The product with the response, transformed back down the columns only."""
        return fft.ifft(self.multiplied(response, self.workspace), axis=0, overwrite_x=True, workers=THREADS)

    def regional_slope(self, azimuth: float) -> Plane:
        direction = np.sin(np.radians(azimuth)), np.cos(np.radians(azimuth))
        return Plane(float(np.array(self.regional[1:]) @ np.linalg.solve(self.steps, direction)))

    def filtered(self, response: Response, regional: Plane = NO_PLANE) -> np.ndarray:
        """The grid after multiplying its spectrum by `response`, plus what becomes of the plane, with its gaps."""
        halfway = self._halfway(response)
        values, width = np.empty(self.shape, np.float32), self.shape[1]

        def finish(rows: slice) -> None:
            values[rows] = fft.irfft(halfway[rows], self.padded_shape[1])[:, :width] + regional.over(rows, width)
            values[rows][self.missing[rows]] = np.nan

        _by_strips(finish, self.shape)
        return values


def _node_weights(count: int, side: int, padded_side: int) -> np.ndarray:
    """(node, cell) along one axis. Across the padding they lead from the last node back to the first."""
    places, cells = np.linspace(0, side - 1, count), np.arange(padded_side)
    return np.array([np.interp(cells, places, node, period=padded_side) for node in np.eye(count)], np.float32)


def _by_strips(work: Callable[[slice], None], shape: tuple[int, ...]) -> None:
    strips = tiles((shape[0], shape[1]), 16 * (1 + STRIP_VALUES // (16 * shape[1])), shape[1])
    list(threaded(work, [strip.slices[0] for strip in strips]))


def _edge_plane(values: np.ndarray, missing: np.ndarray) -> Plane:
    """The plane through the rim of the data."""
    rim = ~missing
    rim[1:-1, 1:-1] &= ndimage.maximum_filter(missing, 3)[1:-1, 1:-1] if missing.any() else False
    rows, columns = np.nonzero(rim)
    design = np.column_stack([np.ones(len(rows)), columns, rows])
    return Plane(*np.linalg.lstsq(design, values[rim].astype(float))[0].tolist())
