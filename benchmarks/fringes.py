"""Skill and speed of the fringe finders. Give a folder to keep the models in, or to reuse those that are there."""

import logging
import sys
from dataclasses import replace
from functools import partial, reduce
from operator import add
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd
from scipy.spatial import KDTree
from skimage.draw import polygon2mask

import gossan
from gossan.core_models.fringes.classical import classical_fringes
from gossan.core_models.fringes.extraction import Find
from gossan.core_models.fringes.field import Field
from gossan.core_models.fringes.hrtem import Micrograph
from gossan.core_models.fringes.lines import Line, Points, clipped, long_enough
from gossan.core_models.fringes.matching import TOLERANCE, compare
from gossan.core_models.fringes.measures import measure
from gossan.core_models.fringes.model import FringeModel
from gossan.core_models.fringes.simulation import Carbon, grow_specimen, photograph
from gossan.core_models.learning.model_file import load_model
from gossan.core_models.specs.fringes import Imaging
from scripts.profile import Profile

from . import DATA
from .commands import ours
from .paper_stack import timed

SIDE, SOOT_PIXEL, SHORTEST_REFERENCE = 512, 0.0555, 0.483
# Each has a setting outside the ranges that training draws from, and none has the pixel size of training.
UNSEEN = {
    "less ordered": (Carbon.of_order(0), Imaging(), 0.05),
    "more ordered": (Carbon.of_order(1), Imaging(), 0.06),
    "wider spacing": (replace(Carbon.of_order(0.4), spacing=0.43), Imaging(), 0.065),
    "more curved": (replace(Carbon.of_order(0.5), curvature=0.4), Imaging(), 0.05),
    "less defocus": (Carbon.of_order(0.3), Imaging(defocus=28), 0.045),
    "more defocus": (Carbon.of_order(0.6), Imaging(defocus=51), 0.06),
    "noisier": (Carbon.of_order(0.5), Imaging(noise=0.65), 0.05),
    "more overlap": (Carbon.of_order(0.5), Imaging(overlap=0.5), 0.06),
}


def kept(lines: list[Line], inside: np.ndarray, pixel: float) -> list[Line]:
    return long_enough(clipped(lines, inside), pixel)


def simulated(find: Find) -> None:
    results, ratios, turns, inside = {}, [], [], np.ones((SIDE, SIDE), bool)
    for seed, (name, (carbon, imaging, pixel)) in enumerate(UNSEEN.items(), 2027):
        rng = np.random.default_rng(seed)
        specimen = grow_specimen(inside.shape, pixel, carbon, rng)
        field = Field.of(photograph(specimen, imaging, rng), pixel)
        sets = [kept(lines, inside, pixel) for lines in (field.to_image(find(field)), specimen.lines)]
        results[name], pairs = compare(sets[0], sets[1], inside)
        own, truth = (measure(lines, pixel) for lines in sets)
        ratios.append(own["length_nm"].mean() / truth["length_nm"].mean())
        angles = own["orientation"][pairs[:, 0]], truth["orientation"][pairs[:, 1]]
        turns.append(pd.Series(np.abs((angles[0] - angles[1] + 90) % 180 - 90), angles[1] // 15))
    print("  " + ", ".join(f"{name} {value:.3f}" for name, value in reduce(add, results.values()).figures().items()))
    each = (
        "{} {fringe_precision:.2f}/{fringe_recall:.2f}".format(name, **found.figures())
        for name, found in results.items()
    )
    print("  fringe precision and recall:", ", ".join(each))
    errors = pd.concat(turns)
    print(f"  mean length over the truth's: {np.round(ratios, 2)}")
    print(
        f"orientation error: {errors.mean():.2f} degrees; {errors.groupby(level=0).mean().max():.2f} at the worst angle"
    )


def soot(find: Find) -> None:
    image = Micrograph.read(DATA / "fringes" / "ExampleImage.tif", SOOT_PIXEL)
    reference, corners = (
        pd.read_csv(DATA / "fringes" / name)[["row", "column"]] for name in ("fringe_pixels.csv", "region.csv")
    )
    lines = kept(find(Field.of(image.grey, SOOT_PIXEL)), polygon2mask(image.grey.shape, corners.to_numpy()), SOOT_PIXEL)
    measures, points = measure(lines, SOOT_PIXEL), Points.along(lines, 0.25)
    long = measures["length_nm"][points.owners] > SHORTEST_REFERENCE
    found = (KDTree(points.places).query(reference)[0] <= TOLERANCE).mean()
    confirmed = np.average(KDTree(reference).query(points.places[long])[0] <= TOLERANCE, weights=points.lengths[long])
    print(
        f"soot: reference found {found:.3f}, own length confirmed {confirmed:.3f}, spacing "
        f"{np.nanmean(measures['spacing_nm']):.3f} nm"
    )


def main(folder: Path, models: Path) -> None:
    profile = Profile(folder / "profile")
    gossan.run("simulatefringes", output=folder / "large.tif", size=2048)
    for method in ("classical", "unet", "mask_rcnn"):
        print(method, flush=True)
        find, path, given = classical_fringes, models / f"{method}.safetensors", {}
        if method != "classical":
            if not path.exists():
                seconds, answer = timed(
                    partial(profile.run, "trainfringes", METHOD=method, MODEL=path, REPORT=path.with_suffix(".html"))
                )
                print(f"  training: {seconds:.0f} s. {answer['results']['VERDICT']}")
            find, given = load_model(path, FringeModel, "cpu").finder.find, {"MODEL": path}
        simulated(find)
        soot(find)
        if method != "mask_rcnn":
            print(
                "  2048 x 2048:",
                ours(profile, "extractfringes", INPUT=folder / "large.tif", OUTPUT=folder / "f.gpkg", **given),
            )
        sys.stdout.flush()


if __name__ == "__main__":
    logging.disable(logging.WARNING)
    with TemporaryDirectory() as scratch:
        main(Path(scratch), Path(sys.argv[1] if sys.argv[1:] else scratch))
