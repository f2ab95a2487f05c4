"""Principal components of a stack, as maps."""

import zlib

from ..engine import journal
from ..engine.errors import InputError
from ..geo import rasters
from ..geo.band import Band
from ..geo.tiling import tiles
from ..specs.evidence import Decomposition
from ..specs.layer import Source
from .census import take_census
from .components import Components, fit_components
from .encoding import fit_encoder


def map_components(stack: Source, output: rasters.Target, settings: Decomposition) -> tuple[Components, list[str]]:
    """Write a band for each component. Gives the fit, and the names of the channels that its loadings weigh."""
    raster = rasters.Raster(stack).classify()
    with journal.stage(0, 0.4):
        census = take_census(raster, raster.bands)
    if census.sample.shape[1] < 2:
        raise InputError("Principal components need at least two cells with a value in every band.")
    encoder = fit_encoder(raster.bands, census, settings.scaling)
    fitted = fit_components(encoder(census.sample), encoder.channel_names, settings.components, settings.groups)
    checksum = zlib.crc32(fitted.loadings.tobytes() + encoder.scaler.spread.tobytes() + fitted.mean.tobytes())
    bands = [Band(name, fit=f"{checksum:08x}") for name in fitted.names]
    with rasters.create(output, raster.grid, bands) as write, journal.stage(0.4, 1):
        for tile in journal.counted(tiles(raster.shape)):
            write(tile, fitted(encoder(raster.read(tile))))
    shares = (f"{name} {share:.1%}" for name, share in zip(fitted.names, fitted.explained, strict=True))
    journal.info(f"Variance explained: {journal.listing(shares, 30)}.")
    return fitted, encoder.channel_names
