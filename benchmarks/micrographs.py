"""Skill and speed on LumenStone S1. Give a model file to reuse it, or to keep the one that is trained."""

import sys
from dataclasses import replace
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import rasterio
from rasterio.windows import Window

from gossan.core_models.geo.tiling import tiles
from gossan.core_models.learning.model_file import load_model
from gossan.core_models.micrographs.evaluation import Trial, pooled, summary
from gossan.core_models.micrographs.labelled_photographs import read_labelled
from gossan.core_models.micrographs.model import MicrographModel
from gossan.core_models.micrographs.photograph import Photograph
from scripts.profile import Profile

from . import DATA
from .commands import ours
from .paper_stack import timed

IMAGES, MASKS = DATA / "micrographs" / "images", DATA / "micrographs" / "masks"
LEGEND = "code,name\n0,background\n1,chalcopyrite\n2,galena\n4,bornite\n6,pyrite\n8,sphalerite\n11,tennantite\n"
GAINS = {
    "as taken": (1, 1, 1),
    "20% darker": (0.8, 0.8, 0.8),
    "warmer": (1.1, 1, 0.9),
    "cooler": (0.9, 1, 1.1),
    "greener": (0.95, 1.05, 0.95),
}
MOSAIC_SIDE = 20_000


def skill(model: MicrographModel, photographs: list[Photograph]) -> None:
    for name, gains in GAINS.items():
        lit = (
            replace(p, pixels=(p.pixels * np.reshape(gains, (3, 1, 1))).clip(0, 255).astype(np.uint8))
            for p in photographs
        )
        trials = [Trial.of(model, photograph, len(model.legend)) for photograph in lit]
        print(f"{name}: {summary(trials)}; IoU {pooled(trials).iou.round(3)}", flush=True)
    print(f"One photograph with the model loaded: {timed(partial(model.places, photographs[0]), repeats=5)[0]:.2f} s")


def write_mosaic(path: Path, photographs: list[Photograph]) -> None:
    side = min(photographs[0].labels.shape)
    with rasterio.open(path, "w", "GTiff", MOSAIC_SIDE, MOSAIC_SIDE, 3, dtype="uint8") as file:
        for number, tile in enumerate(tiles(file.shape, side)):
            pixels = photographs[number % len(photographs)].pixels[:, : tile.height, : tile.width]
            file.write(pixels, window=Window(tile.column, tile.row, tile.width, tile.height))


def main(folder: Path, path: Path, with_mosaic: bool) -> None:
    profile = Profile(folder / "profile")
    if not path.exists():
        (folder / "legend.csv").write_text(LEGEND)
        inputs = {"IMAGES": IMAGES / "train", "LABELS": MASKS / "train", "LEGEND": folder / "legend.csv"}
        seconds, answer = timed(
            partial(profile.run, "trainmicrograph", **inputs, MODEL=path, REPORT=path.with_suffix(".html"))
        )
        print(f"Training: {seconds:.0f} s. {answer['results']['VERDICT']}", flush=True)
    model = load_model(path, MicrographModel, "cpu")
    photographs = read_labelled(str(IMAGES / "test"), str(MASKS / "test"), model.legend)
    skill(model, photographs)
    segment = partial(ours, profile, "segmentmicrograph", MODEL=path, OUTPUT=folder / "out.tif")
    (folder / "one.jpg").write_bytes((IMAGES / "test" / "01.jpg").read_bytes())
    print("One photograph through qgis_process:", segment(INPUT=folder / "one.jpg"), flush=True)
    if with_mosaic:
        write_mosaic(folder / "mosaic.tif", photographs)
        print(
            "A mosaic, with confidence and a report:",
            segment(INPUT=folder / "mosaic.tif", CONFIDENCE=folder / "c.tif", REPORT=folder / "r.html"),
        )


if __name__ == "__main__":
    with TemporaryDirectory() as scratch:
        given = [name for name in sys.argv[1:] if name != "--no-mosaic"]
        main(Path(scratch), Path(given[0] if given else f"{scratch}/model.safetensors"), "--no-mosaic" not in sys.argv)
