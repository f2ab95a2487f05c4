"""Made-up HRTEM images of carbon, with the exact line of every fringe. Lengths are in nanometres."""

from dataclasses import dataclass

import numpy as np
from scipy import fft, ndimage

from ..specs.fringes import Imaging
from .lines import Line, Points, runs

# A 200 kV microscope with half a millimetre of spherical aberration.
WAVELENGTH, ABERRATION = 0.00251, 5e5
# Sheets do not pass closer than this, and anything shorter is not a sheet.
CLEARANCE, SHORTEST = 0.28, 0.4
MARGIN = 1.0


@dataclass(frozen=True)
class Carbon:
    """`length` and `layers` are the means of stacks before they crowd each other. `curvature` is per nanometre.

    `disorder` is the scatter of their directions in degrees, and `cover` the share of the image that is not vacuum.
    """

    length: float
    layers: float
    spacing: float
    curvature: float
    disorder: float
    cover: float = 1.0

    @classmethod
    def of_order(cls, order: float, cover: float = 1.0) -> Carbon:
        """0 is a low-rank coal, and 1 nearly graphite."""
        return cls(0.9 * 7**order, 1.5 * 8**order, 0.41 - 0.07 * order, 0.5 * 0.1**order, 60 * 0.1**order, cover)


@dataclass
class Specimen:
    """`density` is the sheets' projected mass."""

    lines: list[Line]
    density: np.ndarray
    solid: np.ndarray
    pixel: float


def _smooth_field(shape: tuple[int, int], scale: float, rng: np.random.Generator) -> np.ndarray:
    knots = rng.standard_normal([int(side / scale) + 3 for side in shape])
    rows, columns = (
        ndimage.zoom(np.eye(count), (side / count, 1), order=3) for side, count in zip(shape, knots.shape, strict=True)
    )
    return rows @ knots @ columns.T


def grow_specimen(shape: tuple[int, int], pixel: float, carbon: Carbon, rng: np.random.Generator) -> Specimen:
    """Stacks are laid one by one, and each sheet ends where it meets an earlier one."""
    margin = round(MARGIN / pixel)
    size = np.array(shape) + 2 * margin
    outline = _smooth_field(tuple(size), 0.6 * size.max(), rng)
    solid = outline >= np.quantile(outline, 1 - carbon.cover)
    direction = rng.uniform(0, np.pi) + 0.9 * _smooth_field(tuple(size), (3 + 2 * carbon.length) / pixel, rng)
    bends, free = np.gradient(direction), np.pad(solid[1:-1, 1:-1], 1)
    reach = int(CLEARANCE / pixel) + 1
    offsets = np.argwhere(np.ones((2 * reach + 1,) * 2)) - reach
    stamp = offsets[np.hypot(*offsets.T) < CLEARANCE / pixel]
    lines = []
    for seed in rng.random((int(size.prod() * pixel**2 * 14), 2)) * (size - 1):
        cell = tuple(seed.round().astype(int))
        if not free[cell]:
            continue
        span = carbon.length * rng.lognormal(-0.1, 0.45) / pixel
        along = np.arange(-int(span) - 2, int(span) + 3)
        angle = direction[cell] + np.radians(rng.normal(0, carbon.disorder))
        bend = np.sin(angle) * bends[0][cell] + np.cos(angle) * bends[1][cell]
        ripple = np.sin(along * pixel * 2 * np.pi / rng.uniform(1.2, 3.5) + rng.uniform(0, 7))
        turn = bend + rng.normal(0, carbon.curvature * pixel)
        angles = angle + (turn * along).clip(-1.2, 1.2) + rng.normal(0, 0.1 + 0.3 * carbon.curvature) * ripple
        tangents = np.column_stack([np.sin(angles), np.cos(angles)])
        spine = tangents.cumsum(axis=0)
        spine += seed - spine[len(along) // 2]
        normals, offset = tangents[:, ::-1] * (rng.choice([-1, 1]) * np.array([1, -1])), 0.0
        for _ in range(1 + rng.poisson(carbon.layers - 1)):
            sheet = spine + offset * normals
            offset += max(rng.normal(carbon.spacing, 0.2 * max(carbon.spacing - 0.33, 0.01)), 0.335) / pixel
            cells = sheet.round().astype(int).clip(0, size - 1)
            # On the inside of a tight bend a sheet would fold over itself.
            unfolded = (np.gradient(sheet, axis=0) * tangents).sum(axis=1) > 0.6
            wanted = np.abs(along - rng.normal(0, 0.12 * span)) < span / 2 * rng.lognormal(0, 0.25)
            run = max(
                runs(free[*cells.T] & unfolded & wanted), key=lambda run: run.stop - run.start, default=slice(0, 0)
            )
            if len(sheet[run]) < 2 or np.hypot(*np.diff(sheet[run], axis=0).T).sum() < SHORTEST / pixel:
                break
            free[*(cells[run, None] + stamp).reshape(-1, 2).clip(0, size - 1).T] = False
            lines.append(sheet[run])
    inner = np.s_[margin:-margin, margin:-margin]
    return Specimen(
        [line - margin for line in lines], _density(lines, tuple(size), pixel, rng)[inner], solid[inner], pixel
    )


def _density(lines: list[Line], shape: tuple[int, int], pixel: float, rng: np.random.Generator) -> np.ndarray:
    """Sheets differ in depth, and fade and strengthen along their length."""
    points, density = Points.along(lines, 0.5), np.zeros(shape[0] * shape[1])
    fading = ndimage.gaussian_filter1d(rng.standard_normal(len(points.owners) + 2), 0.5 / pixel)
    masses = (
        points.lengths * rng.lognormal(0, 0.18, len(lines))[points.owners] * np.exp(0.12 * fading / fading.std())[2:]
    )
    for corner in np.ndindex(2, 2):
        cells = np.floor(points.places).astype(int) + corner
        shares = (1 - np.abs(points.places - cells)).prod(axis=1)
        density += np.bincount(np.ravel_multi_index(tuple(cells.T), shape, "clip"), masses * shares, len(density))
    return density.reshape(shape).astype(np.float32)


def photograph(specimen: Specimen, imaging: Imaging, rng: np.random.Generator) -> np.ndarray:
    """Grey levels of 0 to 255 with dark fringes, by the weak-phase approximation."""
    shape, rim = specimen.density.shape, 16
    padded = [fft.next_fast_len(side + 2 * rim) for side in shape]
    squared = fft.fftfreq(padded[0], specimen.pixel)[:, None] ** 2 + fft.rfftfreq(padded[1], specimen.pixel) ** 2
    phase = np.pi * WAVELENGTH * squared * (imaging.defocus - ABERRATION * WAVELENGTH**2 * squared / 2)
    transfer = ((np.sin(phase) + 0.07) * np.exp(-squared * imaging.resolution**2)).astype(np.float32)

    def imaged(mass: np.ndarray) -> np.ndarray:
        wide = np.pad(
            mass.astype(np.float32),
            [(rim, full - side - rim) for full, side in zip(padded, shape, strict=True)],
            "reflect",
        )
        contrast = fft.irfft2(fft.rfft2(wide) * transfer, padded)[rim : rim + shape[0], rim : rim + shape[1]]
        return contrast / (contrast[specimen.solid].std() + 1e-9 if specimen.solid.any() else 1)

    body = ndimage.gaussian_filter(specimen.solid.astype(np.float32), 0.1 / specimen.pixel)
    hidden = np.roll(specimen.density[::-1], rng.integers(shape), (0, 1))
    contrast = imaged(specimen.density) + body * (
        imaging.overlap * imaged(hidden) + imaging.amorphous * imaged(rng.standard_normal(shape))
    )
    contrast *= np.exp(0.15 * _smooth_field(shape, 6 / specimen.pixel, rng))
    camera_noise = ndimage.gaussian_filter(rng.standard_normal(shape), rng.uniform(0.3, 0.7))
    levels = (
        135
        - 12 * body
        - 26 * (contrast + imaging.noise * camera_noise / camera_noise.std())
        + 6 * _smooth_field(shape, max(shape), rng)
    )
    return levels.clip(0, 255).round().astype(np.float32)
