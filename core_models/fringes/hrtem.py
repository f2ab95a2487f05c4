"""HRTEM images and their pixel size."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np

from ..engine.errors import InputError
from ..formats.pictures import UNPLACED, MemoryPicture, Picture
from ..formats.pixel_size import NANOMETRES, PIXEL_TAG, Sides, choose_pixel_size, tagged_sides
from ..geo import rasters
from ..geo.band import Band
from ..geo.grid import Grid
from ..specs.layer import GATAN_ENDINGS, Source, as_layer
from .field import COARSEST_PIXEL, FINEST_PIXEL, MOST_PIXELS


@dataclass
class Micrograph:
    """`pixel` is in nanometres, and None if neither the user nor the file gives it."""

    name: str
    grey: np.ndarray
    grid: Grid
    pixel: float | None

    @classmethod
    def read(cls, source: Source, pixel: float | None = None) -> Micrograph:
        layer = as_layer(source)
        path = Path(layer.path)
        if path.suffix.lower() in GATAN_ENDINGS:
            grey, sides = _read_gatan(path)
            grid = Grid(UNPLACED, grey.shape, None)
        else:
            picture = Picture(layer)
            if np.prod(picture.shape) > MOST_PIXELS:
                raise InputError(
                    f"'{layer.name}' has more than {MOST_PIXELS / 1e6:.0f} million pixels. Cut it into parts."
                )
            # Counts and filtered images have no white level, so a grey image is taken as it is.
            is_plain = len(picture.raster.bands) == 1 and picture.palette is None
            grey, grid = (picture.raster if is_plain else picture).read(picture.grid.whole).mean(axis=0), picture.grid
            sides = _plausible(tagged_sides(picture.raster.dataset.tags()))
            is_tiff = path.suffix.lower() in (".tif", ".tiff") and not isinstance(layer, MemoryPicture)
            if is_tiff and not sides and not pixel:
                sides = _makers_sides(path)
        return cls(layer.name, grey, grid, choose_pixel_size(layer.name, pixel, sides, "nm"))

    @property
    def known_pixel(self) -> float:
        if self.pixel is None:
            raise InputError(
                f"'{self.name}' does not record its pixel size. Give PIXEL_SIZE in nm: the scale bar's length over "
                "its pixels."
            )
        return self.pixel

    def save(self, path: str | Path | None) -> None:
        if path is not None:
            with rasters.new_geotiff(path, self.grid, [Band("grey")]) as dataset:
                dataset.write(self.grey, 1)
                dataset.update_tags(**({PIXEL_TAG: str(self.pixel)} if self.pixel else {}))


def _plausible(sides: Sides) -> Sides:
    return sides if sides and FINEST_PIXEL <= sides[0] <= 100 * COARSEST_PIXEL else []


def _axis_sides(axes: list[dict]) -> Sides:
    return _plausible([float(axis["scale"]) * NANOMETRES.get(str(axis["units"]).lower(), 0) for axis in axes[-2:]])


def _read_gatan(path: Path) -> tuple[np.ndarray, Sides]:
    from rsciio.digitalmicrograph import file_reader

    try:
        image = file_reader(str(path))[0]
    # The reader raises whatever its parsing happens to meet.
    except Exception as error:
        raise InputError(f"'{path.name}' cannot be read as a DigitalMicrograph file: {error}") from error
    if image["data"].ndim != 2 or image["data"].dtype.kind not in "uif" or "1/" in str(image["axes"][0]["units"]):
        raise InputError(f"'{path.name}' is a stack, a spectrum or a diffraction pattern. Save one image from it.")
    return image["data"].astype(np.float32), _axis_sides(image["axes"])


def _makers_sides(path: Path) -> Sides:
    """From a microscope maker's tags in a TIFF."""
    from rsciio.tiff import file_reader

    try:
        axes = file_reader(str(path))[0]["axes"]
    # GDAL has read the pixels, so tags that this reader cannot follow only mean that the size is unknown.
    except Exception:
        return []
    return _axis_sides(axes)
