"""Scale bars drawn on a photograph, which would otherwise be named as minerals."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Literal

import numpy as np
from scipy import ndimage

from ..engine import journal
from ..geo.tiling import Bands, Tile, tiles

# A mosaic is searched this far from its top and bottom, or an eighth of its height.
DEPTH = 1024
# Bars are long, so few columns are enough to find them. Their lettering needs more.
BAR_COLUMNS, LETTER_COLUMNS = 512, 2048
# Ink is white, black or a pure colour, to within these levels. JPEG needs the second, and a pale grain the first.
TOLERANCES = (3, 40)
BLACK = 1
LEAST_LENGTH, LENGTHS_IN_WIDTH, LEAST_ASPECT = 20, 40, 4
# In levels: how even a bar is, and how far it differs from what lies beside it.
EVEN, LEAST_STEP = 10, 15
# Lettering lies within this share of the bar's length from it.
REACH = 0.7
MARGIN = 3  # pixels


@dataclass
class WithoutScaleBars:
    """A picture that is blank where its scale bars are."""

    picture: Bands
    bars: list[Tile]

    @property
    def shape(self) -> tuple[int, int]:
        return self.picture.shape

    def read(self, tile: Tile) -> np.ndarray:
        values = self.picture.read(tile)
        for bar in self.bars:
            values[:, *bar.within(tile).clipped(tile.shape).slices] = np.nan
        return values


def without_scale_bars(picture: Bands, name: str) -> WithoutScaleBars:
    if bars := find_scale_bars(picture):
        journal.warn(f"'{name}' has a scale bar. It is left out, with its lettering.")
    return WithoutScaleBars(picture, bars)


def find_scale_bars(picture: Bands) -> list[Tile]:
    """Each holds a bar with its lettering and the panel behind it."""
    (height, width), found = picture.shape, list[Tile]()
    depth, step = max(DEPTH, height // 8), -(-width // BAR_COLUMNS)
    for top, rows in [(0, height)] if height <= 2 * depth else [(0, depth), (height - depth, depth)]:
        pixels = _sampled(picture, top, rows, step)
        for down, across in (bar for tolerance in TOLERANCES for bar in _bars(pixels, tolerance, step)):
            bar = Tile(top + down.start, across.start * step, _span(down), _span(across) * step)
            if not any(bar.within(other).clipped(other.shape).shape == bar.shape for other in found):
                found.append(_with_lettering(picture, bar, step))
    return found


def level_rectangles(
    ink: np.ndarray, least: tuple[int, int], fill: float, edges: Literal["constant", "reflect"]
) -> list[tuple[slice, slice]]:
    """Patches of ink that hold the `least` rows and columns, and that fill more than this share of their box.

    With `edges` reflected, a patch that the picture's edge cuts may be smaller.
    """
    solid = ndimage.maximum_filter(ndimage.minimum_filter(ink, least, mode=edges), least)
    return [box for box in ndimage.find_objects(ndimage.label(solid)[0]) if solid[box].mean() > fill]


def _span(part: slice) -> int:
    return part.stop - part.start


def _sampled(picture: Bands, top: int, rows: int, step: int) -> np.ndarray:
    """Every so many columns of these rows. Blank pixels become mid grey, which is no ink."""
    parts = (part._replace(row=top) for part in tiles((rows, picture.shape[1]), rows, 256 * step))
    return np.dstack([np.nan_to_num(picture.read(part)[..., ::step], nan=128).astype(np.uint8) for part in parts])


def _inks(pixels: np.ndarray, tolerance: int) -> np.ndarray:
    """A number from 1 to 8 for the corner of the colour cube that each pixel is near, else 0."""
    red, green, blue = (pixels > 127).view(np.uint8)
    is_pure = np.minimum(pixels, 255 - pixels).max(axis=0) <= tolerance
    is_vivid = np.ptp(pixels, axis=0) >= 255 - 3 * tolerance
    return (1 + red + 2 * green + 4 * blue) * (is_pure | is_vivid)


def _bars(pixels: np.ndarray, tolerance: int, step: int) -> Iterator[tuple[slice, slice]]:
    """Long level rectangles of one ink."""
    inks = _inks(pixels, tolerance)
    least = max(inks.shape[1] // LENGTHS_IN_WIDTH, LEAST_LENGTH // step) | 1
    for ink in np.flatnonzero(np.bincount(inks[:, ::least].ravel())[1:]) + 1:
        for rows, columns in level_rectangles(inks == ink, (1, least), 0.8, edges="constant"):
            if _span(columns) * step >= LEAST_ASPECT * _span(rows) and _is_drawn(pixels[..., columns], rows):
                yield rows, columns


def _is_drawn(pixels: np.ndarray, rows: slice) -> bool:
    """Whether these rows are purer, more even and sharper at both edges than a lens shows any pit or scratch."""
    middle = pixels[:, (rows.start + rows.stop) // 2, None].astype(np.int16)
    # One row is skipped on each side, where resizing or JPEG may have blended the edge.
    near, far = (
        np.abs(pixels.take([rows.start - gap, rows.stop - 1 + gap], axis=1, mode="clip") - middle).max(axis=0)
        for gap in (2, 4)
    )
    colour = np.median(middle, axis=(1, 2))
    # JPEG blurs colour far more than brightness, and no ore is vivid.
    sharpness, even = (0.5, 2 * EVEN) if np.ptp(colour) > 127 else (0.9, EVEN)
    return bool(
        (near > LEAST_STEP).mean() > 0.9
        and (np.median(near / far.clip(1), axis=1) > sharpness).all()
        and middle.std(axis=2).max() < even
        and not EVEN < colour.mean() < TOLERANCES[-1]
    )


def _with_lettering(picture: Bands, bar: Tile, margin: int) -> Tile:
    """The box around all the ink that lies wholly near the bar, and around any rectangular panel that it is on."""
    (height, width), reach = picture.shape, round(REACH * bar.width)
    strip, step = bar.grown(min(reach, height // 6)).clipped(picture.shape), -(-width // LETTER_COLUMNS)
    pixels, bar = _sampled(picture, strip.row, strip.height, step), bar._replace(row=bar.row - strip.row)
    near, middle = bar.grown(reach), (bar.column + bar.width // 2) // step
    centre, above = (bar.row + bar.height // 2, middle), (max(bar.row - 2, 0), middle)
    corners = [np.array([bar[:2], np.add(bar[:2], bar.shape)])]
    pure, impure = (_inks(pixels, tolerance) for tolerance in TOLERANCES)
    for inks in (pure, impure):
        for ink in {inks[centre], inks[above]} - {0}:
            patches = ndimage.label(inks == ink)[0]
            for number, (rows, columns) in enumerate(ndimage.find_objects(patches), 1):
                box = np.array([[rows.start, columns.start * step], [rows.stop, columns.stop * step]])
                is_panel = number == patches[above] and (patches[rows, columns] == number).mean() > 0.7
                is_cut = (rows.start == 0 < strip.row) or (rows.stop == strip.height < height - strip.row)
                is_pit = ink == BLACK and not pure[rows, columns].any()
                if not (is_cut or is_pit) and (is_panel or near.holds(box).all()):
                    corners.append(box)
    first, last = np.min(corners, axis=(0, 1)), np.max(corners, axis=(0, 1))
    whole = Tile(strip.row + int(first[0]), int(first[1]), *(last - first).tolist())
    return whole.grown(MARGIN + margin).clipped(picture.shape)
