"""One Fourier transform of a grid, shared by all its filters."""

from functools import cached_property

import numpy as np
from scipy import fft, ndimage

from .. import defaults
from ..errors import InputError
from ..runtime import THREADS
from .filling import extend, fill_gaps

MIN_SIDE = 4
MIN_PADDING = 16


class Spectrum:
    """`values` is (row, column) with NaN gaps. `steps` holds metres east and north (its rows) for a step of one
    column and one row (its columns), so any rotation, flip or cell shape is exact.

    Without padding the grid is taken as periodic, and only its mean is set aside.
    """

    def __init__(
        self, values: np.ndarray, steps: np.ndarray, padding_percent: float = defaults.PADDING_PERCENT
    ) -> None:
        self.missing = np.isnan(values)
        if min(values.shape) < MIN_SIDE or (~self.missing).sum() < MIN_SIDE**2:
            raise InputError(f"The grid needs values on at least {MIN_SIDE} x {MIN_SIDE} cells to be filtered.")
        self.steps, self.shape = steps, values.shape
        self.plane = _edge_plane(values, self.missing) if padding_percent else (float(np.nanmean(values)), 0.0, 0.0)
        anomaly = fill_gaps((values - self.regional()).astype(np.float32, copy=False))
        if padding_percent:
            height, width = (
                fft.next_fast_len(side + 2 * max(round(side * padding_percent / 100), MIN_PADDING), real=True)
                for side in self.shape
            )
            anomaly = extend(anomaly, (height, width))
        self.padded_shape = anomaly.shape
        self.coefficients = fft.rfft2(anomaly, workers=THREADS)

        per_column = 2 * np.pi * fft.rfftfreq(self.padded_shape[1])[None, :]
        per_row = 2 * np.pi * fft.fftfreq(self.padded_shape[0])[:, None]
        # Radians a metre. Leaving out zero terms keeps them one-dimensional on an upright grid.
        self.east, self.north = (
            sum(
                (factor * axis).astype(np.float32)
                for factor, axis in zip(row, (per_column, per_row), strict=True)
                if factor
            )
            for row in np.linalg.inv(steps).T
        )

    @cached_property
    def radial(self) -> np.ndarray:
        return np.sqrt(self.east**2 + self.north**2)

    def along(self, azimuth: float) -> np.ndarray:
        """The wavenumber in a direction, given in degrees clockwise from north."""
        return float(np.sin(np.radians(azimuth))) * self.east + float(np.cos(np.radians(azimuth))) * self.north

    def regional(self) -> np.ndarray:
        """The plane that was taken off before the transform."""
        level, per_column, per_row = self.plane
        across = (level + per_column * np.arange(self.shape[1])).astype(np.float32)
        return across + (per_row * np.arange(self.shape[0])).astype(np.float32)[:, None]

    def regional_slope(self, azimuth: float) -> float:
        direction = np.sin(np.radians(azimuth)), np.cos(np.radians(azimuth))
        return float(np.array(self.plane[1:]) @ np.linalg.solve(self.steps, direction))

    def filtered(self, response: np.ndarray | float, regional: np.ndarray | float = 0.0) -> np.ndarray:
        """The grid after multiplying its spectrum by `response`, plus what becomes of the plane, with its gaps."""
        rows = fft.ifft(self.coefficients * response, axis=0, overwrite_x=True, workers=THREADS)[: self.shape[0]]
        values = fft.irfft(rows, self.padded_shape[1], overwrite_x=True, workers=THREADS)[:, : self.shape[1]] + regional
        values[self.missing] = np.nan
        return values


def _edge_plane(values: np.ndarray, missing: np.ndarray) -> tuple[float, float, float]:
    """Level, and slopes per column and row, of the plane through the rim of the data."""
    rim = ~missing
    rim[1:-1, 1:-1] &= ndimage.maximum_filter(missing, 3)[1:-1, 1:-1] if missing.any() else False
    rows, columns = np.nonzero(rim)
    design = np.column_stack([np.ones(len(rows)), columns, rows])
    level, per_column, per_row = np.linalg.lstsq(design, values[rim].astype(float))[0].tolist()
    return level, per_column, per_row
