"""The network switch of the PROJ inside rasterio's GDAL, which is not pyproj's. rasterio has no call for it."""

import ctypes
import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache

import rasterio.crs


@contextmanager
def gdal_offline() -> Iterator[None]:
    """Offline, a datum grid that PROJ tries to download leaves a reprojected raster blank."""
    if sys.platform == "win32":
        # There a module does not lead to GDAL's functions. PROJ reads this variable once, when it is first used.
        earlier, os.environ["PROJ_NETWORK"] = os.environ.get("PROJ_NETWORK"), "OFF"
        try:
            yield
        finally:
            del os.environ["PROJ_NETWORK"]
            os.environ |= {} if earlier is None else {"PROJ_NETWORK": earlier}
    else:
        was_on = gdal().OSRGetPROJEnableNetwork()
        gdal().OSRSetPROJEnableNetwork(0)
        try:
            yield
        finally:
            gdal().OSRSetPROJEnableNetwork(was_on)


@cache
def gdal() -> ctypes.CDLL:
    """A compiled module of rasterio's also gives the functions of the GDAL that it is linked to."""
    return ctypes.CDLL(rasterio.crs.__file__)
