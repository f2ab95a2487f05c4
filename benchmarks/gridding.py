"""The accuracy of gridding on held-out public data. Name parts to run only those."""

import logging
import sys
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

import geopandas
import numpy as np
import pandas as pd
import rasterio
from scipy import ndimage

import gossan

from . import DATA
from .paper_stack import timed


def bilinear(path: Path, points: geopandas.GeoDataFrame) -> np.ndarray:
    with rasterio.open(path) as file:
        columns, rows = ~file.transform @ tuple(points.to_crs(file.crs).get_coordinates().to_numpy().T)
        return np.array(
            [
                ndimage.map_coordinates(band, [rows - 0.5, columns - 0.5], order=1, mode="nearest")
                for band in file.read()
            ]
        )


def tellus(folder: Path) -> None:
    table = pd.read_csv(DATA / "tellus" / "stream_sediments_2013.csv")
    fields = [f"{name}_mgkg" for name in ("Cu", "Zn", "Pb", "Ni", "Co", "Cr", "As", "Ba", "U", "La")]
    points = geopandas.GeoDataFrame(
        table[fields], geometry=geopandas.points_from_xy(table.Easting, table.Northing), crs=29901
    )
    hidden = np.arange(len(table)) % 5 == 4
    points[~hidden].to_file(folder / "kept.gpkg")
    gossan.run("krige", input=folder / "kept.gpkg", output=folder / "k.tif", uncertainty=folder / "u.tif")
    errors = np.log10(bilinear(folder / "k.tif", points[hidden]) / table[fields][hidden].to_numpy().T)
    within = np.mean(np.abs(errors) < 2 * bilinear(folder / "u.tif", points[hidden]))
    print(
        f"Tellus: mean log10 RMSE {np.sqrt(np.mean(errors**2, axis=1)).mean():.4f}; {within:.1%} within two deviations"
    )


def britain(folder: Path) -> None:
    table = pd.read_csv(DATA / "flight-lines" / "britain-magnetic.csv.xz")
    lines = pd.factorize(table.survey_area + " " + table["line-number-segment"])[0]
    places = geopandas.points_from_xy(table.longitude, table.latitude)
    points = geopandas.GeoDataFrame({"nt": table.total_field_anomaly_nt, "line": lines}, geometry=places, crs=4326)
    hidden = lines % 5 == 2
    points[~hidden].to_file(folder / "kept.gpkg")
    files = {"input": folder / "kept.gpkg", "output": folder / "g.tif"}
    grid = partial(gossan.run, "gridflightlines", **files, field="nt", line_field="line", cell_size=500)
    seconds, _ = timed(grid)
    errors = bilinear(folder / "g.tif", points[hidden])[0] - points.nt[hidden].to_numpy()
    print(f"Britain: RMSE {np.sqrt(np.nanmean(errors**2)):.1f} nT; {np.isnan(errors).sum()} on nodata; {seconds:.1f} s")


if __name__ == "__main__":
    logging.disable(logging.WARNING)
    parts = {part.__name__: part for part in (tellus, britain)}
    for chosen in sys.argv[1:] or parts:
        with TemporaryDirectory() as scratch:
            parts[chosen](Path(scratch))
        sys.stdout.flush()
