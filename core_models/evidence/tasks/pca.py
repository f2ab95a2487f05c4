"""Principal components of a stack."""

import zlib

from ...engine import journal
from ...engine.errors import InputError, require_choice
from ...formats.csv_output import save_table
from ...geo import rasters
from ...geo.band import Band
from ...geo.tiling import tiles
from ...specs import defaults
from ...specs.layer import Source
from ..census import take_census
from ..components import fit_components
from ..encoding import fit_encoder


def run(
    input: Source,
    output: str,
    components: str = "",
    groups: str = "",
    scaling: str = defaults.PCA_SCALINGS[0],
    loadings: str | None = None,
    report: str | None = None,
) -> dict[str, float]:
    require_choice("SCALING", scaling, defaults.PCA_SCALINGS)
    with journal.recorded_problems() as problems:
        raster = rasters.Raster(input).classify()
        with journal.stage(0, 0.4):
            census = take_census(raster, raster.bands)
        if census.sample.shape[1] < 2:
            raise InputError("Principal components need at least two cells with a value in every band.")
        encoder = fit_encoder(raster.bands, census, scaling)
        fitted = fit_components(encoder(census.sample), encoder.channel_names, components, groups)
    fit = f"{zlib.crc32(fitted.loadings.tobytes() + encoder.scaler.spread.tobytes() + fitted.mean.tobytes()):08x}"
    bands = [Band(name, fit=fit) for name in fitted.names]
    with rasters.create(output, raster.grid, bands) as write, journal.stage(0.4, 1):
        for tile in journal.counted(tiles(raster.shape)):
            write(tile, fitted(encoder(raster.read(tile))))
    shares = list(zip(fitted.names, fitted.explained.tolist(), strict=True))
    journal.info("Variance explained: " + journal.listing((f"{name} {share:.1%}" for name, share in shares), 30) + ".")
    rows = [(*share, *row) for share, row in zip(shares, fitted.loadings.tolist(), strict=True)]
    save_table(loadings, ["component", "explained_variance", *encoder.channel_names], rows)
    if report:
        from ..report import components_page

        components_page(fitted, encoder.channel_names, problems).save(report)
    return {"explained_variance": fitted.retained}
