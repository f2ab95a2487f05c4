"""Skill on held-out public data. Name parts to run only those; a METHOD's name runs its holdout.

It needs the data folder (GOSSAN_DATA), and the scoring tool holdout.py in `tools` beside it.
"""

import importlib
import logging
import os
import shlex
import sys
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import geopandas
import numpy as np
import pandas as pd
import rasterio
from scipy import ndimage, stats

from gossan.core_models.geochemistry.tasks import krige
from gossan.core_models.magnetics.tasks import gridflightlines
from gossan.core_models.prospectivity.tasks import predictprospectivity, trainprospectivity
from scripts.profile import Profile

from . import DATA
from .paper_stack import timed

AREAS = [DATA / "holdout" / name for name in ("eskay", "flinflon", "cloncurry")]
sys.path.append(str(DATA.parent / "tools"))
holdout = importlib.import_module("holdout")


def score(label: str, method: Any) -> None:
    rows = []
    for area in map(holdout.Area.read, AREAS):
        rows.append(holdout.summarise(np.concatenate([holdout.held_out_ranks(area, method, seed) for seed in (0, 1)])))
    mean = "AUC {:.4f}, best 10% {:.3f}, ground for half {:.3f}".format(*np.mean(rows, axis=0))
    print(f"{label}: {mean}; AUC by area {np.round(rows, 3)[:, 0]}")


def baselines(folder: Path) -> None:
    score("distance", holdout.distance)
    score("random forest on cells", holdout.forest)


def through_qgis(method: str, folder: Path) -> None:
    profile, model = Profile(folder / "profile"), folder / "model.safetensors"
    os.environ.update(profile.environment)
    train = profile.command("trainprospectivity", METHOD=method, VALIDATION="none", MODEL=model)
    predict = profile.command("predictprospectivity", MODEL=model)
    template = (
        f"{shlex.join(train)} INPUT={{evidence}} DEPOSITS={{deposits}} TRAINING_AREA={{area}} 2>/dev/null && "
        f"{shlex.join(predict)} INPUT={{evidence}} OUTPUT={{output}} 2>/dev/null"
    )
    score(method, holdout.command(template))


def few_deposits(folder: Path) -> None:
    """Trained on four deposits, and scored on those more than 10 km from them."""
    for path in AREAS:
        area, rng, results = holdout.Area.read(path), np.random.default_rng(1), []
        for _ in range(10):
            known = np.isin(np.arange(len(area.deposits)), rng.choice(len(area.deposits), 4, replace=False))
            area.deposits[known].to_file(folder / "four.gpkg")
            trainprospectivity.run(area.evidence, folder / "four.gpkg", f"{folder}/m", validation="none")
            predictprospectivity.run(area.evidence, f"{folder}/m", f"{folder}/score.tif")
            far = area.valid & (-holdout.distance(area, area.valid, known) * area.transform.a > 10_000)
            with rasterio.open(folder / "score.tif") as file:
                maps = file.read(1), holdout.forest(area, area.valid, known)
            ranks = np.zeros((2, *far.shape))
            ranks[:, far] = [stats.rankdata(scores[far]) / far.sum() for scores in maps]
            results.append(ranks[:, *area.cells[:, far[*area.cells]]].mean(axis=1))
        print("Four deposits, {}: default {:.3f}, random forest {:.3f}".format(path.name, *np.mean(results, axis=0)))


def own_validation(folder: Path) -> None:
    profile = Profile(folder / "profile")
    for path in AREAS:
        train = partial(profile.run, "trainprospectivity", INPUT=path / "evidence.tif", MODEL=folder / "m.safetensors")
        alone, _ = timed(partial(train, DEPOSITS=path / "deposits.gpkg", VALIDATION="none"))
        seconds, answer = timed(partial(train, DEPOSITS=path / "deposits.gpkg"))
        print(f"{path.name}: {alone:.0f} s, or {seconds:.0f} s validated; AUC {answer['results']['AUC']:.3f}")


def random_deposits(folder: Path) -> None:
    for path in AREAS:
        area = holdout.Area.read(path)
        for seed in range(3):
            cells = np.random.default_rng(seed).choice(np.argwhere(area.valid), len(area.deposits), replace=False)
            points = geopandas.points_from_xy(*rasterio.transform.xy(area.transform, *cells.T), crs=area.deposits.crs)
            geopandas.GeoSeries(points).to_file(folder / "random.gpkg")
            results = trainprospectivity.run(area.evidence, folder / "random.gpkg", f"{folder}/m")
            print(
                f"Random deposits, {path.name}: {results['auc']:.3f}. {str(results['verdict']).partition('.')[0]}.",
                flush=True,
            )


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
    krige.run(folder / "kept.gpkg", f"{folder}/k.tif", uncertainty=f"{folder}/u.tif")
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
    grid = partial(gridflightlines.run, folder / "kept.gpkg", "nt", f"{folder}/g.tif", "line", cell_size=500)
    seconds, _ = timed(grid)
    errors = bilinear(folder / "g.tif", points[hidden])[0] - points.nt[hidden].to_numpy()
    print(f"Britain: RMSE {np.sqrt(np.nanmean(errors**2)):.1f} nT; {np.isnan(errors).sum()} on nodata; {seconds:.1f} s")


if __name__ == "__main__":
    logging.disable(logging.WARNING)
    parts = {
        part.__name__: part for part in (tellus, britain, baselines, few_deposits, own_validation, random_deposits)
    }
    for chosen in sys.argv[1:] or [*parts, "ensemble", "cnn", "forest", "weights_of_evidence", "patches"]:
        with TemporaryDirectory() as scratch:
            parts.get(chosen, partial(through_qgis, chosen))(Path(scratch))
        sys.stdout.flush()
