"""Whole commands against other programs, from file to file. Name parts to run only those: gstat, gmt, harmonica, warm.

The peers are in their own environment, which `make bench` builds from peers.yml.
"""

import os
from functools import partial
from pathlib import Path

import geopandas
import numpy as np
import pandas as pd
import rasterio

from gossan.core_models.specs.demo import demo_file
from scripts.package import ROOT
from scripts.profile import Profile
from tests.analytic import dipoles
from tests.builders import centres, centres_of, north_up, read, write_raster

from . import DATA
from .commands import measure, ours, run_parts, running_qgis

PEERS = ROOT / ".conda-peers"
ENVIRONMENT = {"PATH": f"{PEERS}/bin:/usr/bin:/bin", "HOME": os.environ["HOME"], "PROJ_DATA": f"{PEERS}/share/proj"}

GSTAT = """
library(gstat); arguments <- commandArgs(TRUE)
samples <- read.csv(arguments[1]); cells <- read.csv(arguments[2]); output <- file(arguments[3], "wb")
for (name in setdiff(names(samples), c("x", "y"))) {
    samples$z <- log10(samples[[name]])
    model <- fit.variogram(variogram(z ~ 1, ~x + y, samples), vgm("Exp"))
    writeBin(krige(z ~ 1, ~x + y, samples, cells, model, nmax = 32, debug.level = 0)$var1.pred, output, size = 4)
}
close(output)
"""
HARMONICA = """
import sys, harmonica, rioxarray, xarray
grid = rioxarray.open_rasterio(sys.argv[1])[0].drop_vars(["band", "spatial_ref"])
grid = grid.rename(x="easting", y="northing")[::-1]
pole = harmonica.reduction_to_pole(grid, 58, -2)
higher = [harmonica.upward_continuation(pole, height) for height in (50, 100, 150)]
slopes = [derive(pole, method="fft") for derive in (harmonica.derivative_northing, harmonica.derivative_easting)]
bands = [pole, *higher, *slopes]
stack = xarray.concat([band.astype("float32") for band in bands], "band", join="override")[:, ::-1]
stack.rename(easting="x", northing="y").rio.to_raster(sys.argv[2])
"""


def gstat(profile: Profile, folder: Path) -> None:
    profile.run("demosurvey", OUTPUT=folder, SEED=7)
    template, samples = demo_file(folder, "magnetics"), geopandas.read_file(demo_file(folder, "samples"))
    assays = samples.drop(columns=["sample_id", "geometry"])
    assays.where(assays > 0, -assays / 2).assign(x=samples.geometry.x, y=samples.geometry.y).to_csv(
        folder / "samples.csv", index=False
    )
    pd.DataFrame({name: axis.ravel() for name, axis in zip("xy", centres_of(template), strict=True)}).to_csv(
        folder / "cells.csv", index=False
    )
    (folder / "krige.R").write_text(GSTAT)
    run = partial(
        ours, profile, "krige", INPUT=demo_file(folder, "samples"), TEMPLATE=template, OUTPUT=folder / "ours.tif"
    )
    own = min(run(), run())
    peer = measure(
        ["Rscript", *(folder / name for name in ("krige.R", "samples.csv", "cells.csv", "theirs.bin"))], ENVIRONMENT
    )
    grids = (
        np.log10(read(folder / "ours.tif")).reshape(25, -1),
        np.fromfile(folder / "theirs.bin", "f4").reshape(25, -1),
    )
    agreement = np.median([pd.Series(first).corr(pd.Series(second)) for first, second in zip(*grids, strict=True)])
    assert agreement > 0.95
    print(
        f"krige: {own}; gstat: {peer}; {peer.seconds / own.seconds:.1f}x; the median field correlates by "
        f"{agreement:.3f}"
    )


def gmt(profile: Profile, folder: Path) -> None:
    table = pd.read_csv(DATA / "flight-lines" / "britain-magnetic.csv.xz")
    places = geopandas.points_from_xy(table.longitude, table.latitude, crs=4326).to_crs(27700)
    points = geopandas.GeoDataFrame({"nt": table.total_field_anomaly_nt}, geometry=places)
    points.to_file(folder / "lines.gpkg")
    np.column_stack([places.x, places.y, points.nt]).tofile(folder / "lines.bin")
    run = partial(
        ours,
        profile,
        "gridflightlines",
        INPUT=folder / "lines.gpkg",
        FIELD="nt",
        CELL_SIZE=500,
        OUTPUT=folder / "ours.tif",
    )
    own = min(run(), run())
    with rasterio.open(folder / "ours.tif") as grid:
        frame = "-R{0}/{2}/{1}/{3} -I500 -r -bi3d".format(*grid.bounds)
    # Through netCDF, because surface shifts a grid that it writes straight to GeoTIFF.
    script = f"gmt blockmean lines.bin {frame} -bo3d | gmt surface {frame} -T0.25 -Gtheirs.nc"
    peer = measure(
        ["sh", "-c", f'cd "$0" && {script} && gmt grdconvert theirs.nc theirs.tif=gd:GTiff', folder], ENVIRONMENT
    )
    agreement = pd.Series(read(folder / "ours.tif").ravel()).corr(pd.Series(read(folder / "theirs.tif").ravel()))
    assert agreement > 0.9, agreement
    print(
        f"gridflightlines: {own}; GMT: {peer}; {peer.seconds / own.seconds:.1f}x; the grids correlate by "
        f"{agreement:.3f}"
    )


def harmonica(profile: Profile, folder: Path) -> None:
    field = dipoles(*centres(north_up(4), (4000, 4000)), (58, -2))
    source = write_raster(
        folder / "field.tif", field + np.random.default_rng(0).normal(0, 0.01, field.shape), north_up(4)
    )
    filters = {
        "FILTERS": "reduced_to_pole",
        "HEIGHTS": "50,100,150",
        "AZIMUTHS": "0,90",
        "INCLINATION": 58,
        "DECLINATION": -2,
    }
    run = partial(ours, profile, "magneticfilters", INPUT=source, **filters, OUTPUT=folder / "ours.tif")
    own, peer = min(run(), run()), measure(["python", "-c", HARMONICA, source, folder / "theirs.tif"], ENVIRONMENT)
    first, second = (read(folder / name)[:, 500:-500:5, 500:-500:5] for name in ("ours.tif", "theirs.tif"))
    difference = (np.ptp(first - second, axis=(1, 2)) / np.ptp(second, axis=(1, 2))).max()
    assert difference < 0.02
    print(
        f"magneticfilters: {own}; Harmonica: {peer}; {peer.seconds / own.seconds:.1f}x; within {difference:.1%} of "
        "the range"
    )


def warm(profile: Profile, folder: Path) -> None:
    source = write_raster(folder / "small.tif", dipoles(*centres(north_up(40), (316, 432))))
    parameters = {"INPUT": source, "INCLINATION": 58, "DECLINATION": -2, "OUTPUT": "TEMPORARY_OUTPUT"}
    with running_qgis() as run:
        seconds = [run("reducetopole", **parameters) for _ in range(6)]
    print(f"reducetopole in a running QGIS: {seconds[0]:.2f} s the first time, then {np.median(seconds[1:]):.2f} s")


if __name__ == "__main__":
    run_parts(gstat, gmt, harmonica, warm)
