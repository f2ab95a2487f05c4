"""HRTEM images and their pixel size."""

import re
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from .. import journal
from ..errors import InputError
from ..evidence.band import Band
from ..fringes.field import COARSEST_PIXEL, FINEST_PIXEL, MOST_PIXELS
from . import rasters
from .grid import Grid
from .layer import GATAN_ENDINGS, Source, as_layer
from .pictures import UNPLACED, Picture

# ImageJ writes its micro and angstrom signs as escapes.
UNITS = {
    1e-3: "pm",
    0.1: r"å a angstrom \u00c5",
    1: "nm",
    1e3: r"µm μm um micron \u00b5m",
    1e6: "mm",
    1e7: "cm",
    1e9: "m",
}
NANOMETRES = {name: size for size, names in UNITS.items() for name in names.split()}
PIXEL_TAG = "GOSSAN_PIXEL_NM"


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
        path, own = Path(layer.path), None
        if path.suffix.lower() in GATAN_ENDINGS:
            grey, own = _read_gatan(path)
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
            if tagged := picture.raster.dataset.tags().get(PIXEL_TAG):
                own = float(tagged)
            elif not pixel and path.suffix.lower() in (".tif", ".tiff"):
                own = _tiff_pixel(path, picture.raster.dataset.tags())
        if pixel and own and abs(pixel / own - 1) > 0.02:
            journal.warn(
                f"'{layer.name}' says that its pixels are {own:.4g} nm. PIXEL_SIZE, {pixel:g} nm, is used instead."
            )
        elif own:
            journal.info(f"'{layer.name}' says that its pixels are {own:.4g} nm.")
        return cls(layer.name, grey, grid, pixel or own)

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


def _axis_pixel(name: str, axes: list[dict]) -> float | None:
    sizes = [float(axis["scale"]) * NANOMETRES.get(str(axis["units"]).lower(), 0) for axis in axes[-2:]]
    if not FINEST_PIXEL <= sizes[0] <= 100 * COARSEST_PIXEL:
        return None
    if abs(sizes[1] / sizes[0] - 1) > 0.02:
        raise InputError(f"'{name}' has oblong pixels. Resample it to square ones.")
    return sizes[0]


def _read_gatan(path: Path) -> tuple[np.ndarray, float | None]:
    from rsciio.digitalmicrograph import file_reader

    try:
        image = file_reader(str(path))[0]
    # The reader raises whatever its parsing happens to meet.
    except Exception as error:
        raise InputError(f"'{path.name}' cannot be read as a DigitalMicrograph file: {error}") from error
    if image["data"].ndim != 2 or image["data"].dtype.kind not in "uif" or "1/" in str(image["axes"][0]["units"]):
        raise InputError(f"'{path.name}' is a stack, a spectrum or a diffraction pattern. Save one image from it.")
    return image["data"].astype(np.float32), _axis_pixel(path.name, image["axes"])


def _tiff_pixel(path: Path, tags: dict[str, str]) -> float | None:
    """From the resolution, in ImageJ's unit or the TIFF's own; else from a microscope maker's tags."""
    from rsciio.tiff import file_reader

    named = re.search(r"^unit=(.+)", tags.get("TIFFTAG_IMAGEDESCRIPTION", ""), re.MULTILINE)
    unit = named[1].strip() if named else "cm" if "cm" in tags.get("TIFFTAG_RESOLUTIONUNIT", "") else ""
    axes = [{"scale": 1 / (float(tags.get(f"TIFFTAG_{axis}RESOLUTION", 0)) or np.inf), "units": unit} for axis in "XY"]
    if pixel := _axis_pixel(path.name, axes):
        return pixel
    try:
        axes = file_reader(str(path))[0]["axes"]
    # GDAL has read the pixels, so tags that this reader cannot follow only mean that the size is unknown.
    except Exception:
        return None
    return _axis_pixel(path.name, axes)
