"""The Python library's functions: reading spectra, and measuring an absorption in them."""

import os

import pandas as pd
import xarray as xr

from ..engine.isolation import isolated
from ..geo.canvas import Canvas
from ..specs import defaults
from ..specs.spectra import Absorption
from .absorption import bands_in_window, position_and_depth
from .absorption_maps import map_absorption
from .cubes import Cube
from .labelled import NAME, Spectra, calibration_of, cube_array, library_array, maps_of, opened, range_text


@isolated
def read(
    path: str | os.PathLike[str],
    *,
    wavelengths: str | os.PathLike[str] | None = None,
    scale: float | None = None,
    encoding: str = defaults.ENCODING,
) -> xr.DataArray:
    """Read point spectra or a hyperspectral cube as reflectance from 0 to 1, with NaN where there is none.

    Parameters
    ----------
    path
        Any file or folder that `importspectra` reads, or any cube that `classifyspectra` reads.
    wavelengths
        For a cube that does not state its own: an ENVI header, or a text file with a line for each band.
    scale
        The stored value of a perfect reflector in a cube, so that reflectance = value / scale. By default it is the
        header's, or else 1, 100, 10,000 or 65,535 by the size of the values.
    encoding
        The text encoding of a table.

    Returns
    -------
    xarray.DataArray
        `wavelength` ascends, in nanometres, and the coordinate `fwhm` has each band's full width at half maximum.
        Point spectra have the dimensions (spectrum, wavelength). Their `mineral`, `specimen` and other columns are
        coordinates, as text. A cube has (wavelength, y, x) and rioxarray's CRS, and lacks its bad and empty bands.
        The whole cube is held in memory, at four bytes a value.
    """
    source = opened(path, calibration_of(wavelengths, scale), encoding)
    return cube_array(source) if isinstance(source, Cube) else library_array(source.library)


@isolated
def absorption_feature(
    spectra: Spectra,
    feature: str | tuple[float, float] = Absorption.feature,
    *,
    min_depth: float = Absorption.min_depth,
    wavelengths: str | os.PathLike[str] | None = None,
    scale: float | None = None,
) -> xr.Dataset | pd.DataFrame:
    """Measure the position and the depth of one absorption in each spectrum or pixel.

    The continuum C is the upper convex hull of the reflectance R across the window. A parabola is fitted to R / C at
    its lowest band, that band's two neighbours and any others within 12 nm. The position is the wavelength of the
    parabola's minimum, and there

        depth = 1 - R / C

    Parameters
    ----------
    spectra
        A DataArray with the dimension `wavelength` in nanometres, which is a cube if it also has `y` and `x`; a
        DataFrame with a column for each wavelength; or a path.
    feature
        "white_mica", "chlorite_epidote", "carbonate", "alunite", "water" or "iron_oxide"; or the wavelengths of the
        absorption's two shoulders, such as (2120, 2260).
    min_depth
        A shallower absorption is given no position.
    wavelengths, scale
        As for `read`.

    Returns
    -------
    xarray.Dataset, or a DataFrame for a DataFrame
        `position_nm`, and `depth` as a fraction from 0 to 1, on the input's other dimensions. Both are NaN for a
        spectrum that lacks a value inside the window.

    References
    ----------
    Clark, R. N. and Roush, T. L. (1984). Reflectance spectroscopy: quantitative analysis techniques for remote sensing
    applications. Journal of Geophysical Research, 89(B7), 6329-6340.
    """
    if isinstance(feature, str):
        absorption = Absorption(feature=feature, min_depth=min_depth)
    else:
        absorption = Absorption(range=range_text(feature), min_depth=min_depth)
    source = opened(spectra, calibration_of(wavelengths, scale))
    if isinstance(source, Cube):
        canvases = Canvas(), Canvas()
        map_absorption(source, absorption, *canvases)
        return maps_of(spectra, *canvases)
    # As in a cube, a band that is empty in every spectrum is passed over.
    has_values = (source.library.values > 0).any(axis=0)
    has_values |= ~has_values.any()
    bands, values = source.library.bands[has_values], source.library.values[:, has_values]
    window = bands_in_window(bands, absorption, NAME)
    position, depth = position_and_depth(bands.centres[window], values[:, window], absorption.min_depth)
    return source.with_results({"position_nm": position, "depth": depth})
