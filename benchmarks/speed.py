"""Speed at the paper's size, side by side. Name parts to run only those: kriging, prediction, training, chain."""

import sys
from functools import cache, partial
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import torch
from pykrige import OrdinaryKriging

from gossan.core_models.geo.grid import Grid
from gossan.core_models.geo.tiling import threaded
from gossan.core_models.geochemistry.columns import Column, Conventions, read_measurement
from gossan.core_models.kriging.survey import SurveyKriging, prepare_fields
from gossan.core_models.kriging.variogram import parse_variogram
from gossan.core_models.magnetics import filters
from gossan.core_models.magnetics.spectrum import Spectrum
from gossan.core_models.prospectivity import simulation as simulated
from gossan.core_models.prospectivity.labels import make_labels
from gossan.core_models.prospectivity.methods import sliding_window
from gossan.core_models.prospectivity.methods.committee import MEMBERS_ALONE
from gossan.core_models.prospectivity.methods.network import BATCH
from gossan.core_models.prospectivity.validation.skill import percentiles
from gossan.core_models.specs.defaults import PUBLISHED_BATCH
from gossan.core_models.specs.prospectivity import Training
from scripts.profile import Profile

from .paper_stack import SHAPE, learner_for, timed, whole_block

GOOD_RANK = 0.95
SURVEY = simulated.simulate_survey(0)
GRID = Grid.covering((0, 0, simulated.WIDTH, simulated.HEIGHT), simulated.CELL, None)
ASSAYS = [read_measurement(Column(name, cells), Conventions()) for name, cells in SURVEY.assays.items()]
LABELS = make_labels(np.ones(SHAPE, bool), GRID.cells(SURVEY.known), 0)


def krige(variogram: str = "") -> np.ndarray:
    given = parse_variogram(variogram) if variogram else None
    kriging = SurveyKriging(SURVEY.samples, prepare_fields(ASSAYS, "log", given), given=given)
    return np.concatenate(list(threaded(kriging, np.array_split(GRID.centres(), 20))), axis=2)


@cache
def paper_stack() -> np.ndarray:
    spectrum = Spectrum(SURVEY.anomaly(GRID.centres()).reshape(SHAPE), GRID.steps())
    filters.reduce_to_pole(spectrum, filters.Direction(simulated.INCLINATION, simulated.DECLINATION))
    magnetics = [filters.upward_continuation(spectrum, height) for height in (0, 50, 100)]
    return np.concatenate([krige()[0].reshape(-1, *SHAPE), magnetics]).astype(np.float32)


def kriging() -> None:
    def pykrige() -> np.ndarray:
        parameters = {"psill": 0.03, "range": 5000, "nugget": 0.01}
        systems = (OrdinaryKriging(*SURVEY.samples.T, np.log10(row.cells), "exponential", parameters) for row in ASSAYS)
        return np.array([s.execute("points", *GRID.centres().T, backend="C", n_closest_points=32)[0] for s in systems])

    given, ours = timed(partial(krige, "exponential sill=0.03 range=5000 nugget=0.01"), repeats=2)
    fitted, _ = timed(krige, repeats=2)
    peer, theirs = timed(pykrige)
    difference = np.abs(ours[0] / 10**theirs - 1).max()
    assert difference < 1e-5
    print(
        f"Kriging 25 fields: PyKrige {peer:.1f} s; Gossan {given:.2f} s ({peer / given:.0f}x), within {difference:.0e}"
    )
    print(f"  with a variogram fitted to each field: {fitted:.2f} s ({peer / fitted:.0f}x)")


def prediction() -> None:
    learner = learner_for(paper_stack(), Training(method="patches", epochs=10, device="cpu"))
    scorer = learner.fit(LABELS)
    assert isinstance(scorer, sliding_window.SlidingWindow)
    block, network = whole_block(learner, scorer), scorer.network

    @torch.inference_mode()
    def by_windows(batch: int, rows: int) -> np.ndarray:
        """Components are computed once, and windows are cut from them channels-last, which is quickest."""
        grid = scorer.components(block[None, :, 1:, 1:])[0].permute(1, 2, 0)
        windows = grid.unfold(0, network.seen, 1).unfold(1, network.seen, 1).permute(0, 1, 3, 4, 2)[:rows]
        logits = [network(part.contiguous().permute(0, 3, 1, 2)) for row in windows for part in row.split(batch)]
        return sliding_window.squash(torch.cat(logits).numpy()).reshape(rows, -1)

    batch = min((16, 36, 72, 144, 432), key=lambda size: timed(partial(by_windows, size, 4), repeats=2)[0])
    slow, expected = timed(partial(by_windows, batch, SHAPE[0]))
    fast, scores = timed(partial(scorer.score_block, block, False), repeats=5)
    difference = np.abs(scores[0] - expected).max()
    assert difference < 1e-5
    print(
        f"Prediction: windows in batches of {batch} {slow:.1f} s; "
        f"whole grid {fast:.3f} s ({slow / fast:.0f}x), within {difference:.0e}"
    )


def training() -> None:
    def trained(method: str, window: int | None, epochs: int | None) -> tuple[float, float, float]:
        """Seconds, windows a second, and the mean percentile of the withheld deposits."""
        learner = learner_for(paper_stack(), Training(method=method, window=window, epochs=epochs, device="cpu"))
        seconds, scorer = timed(partial(learner.fit, LABELS))
        per_step = {
            "published": PUBLISHED_BATCH,
            "patches": PUBLISHED_BATCH // sliding_window.WINDOWS_PER_PATCH * (window or 0) ** 2,
            "cnn": BATCH * MEMBERS_ALONE,
        }
        scores = scorer.score_block(whole_block(learner, scorer), False)[0]
        rank = percentiles(scores[*GRID.cells(SURVEY.withheld).T], scores.ravel()).mean()
        return seconds, scorer.curve[-1][0] * per_step[method] / seconds, rank

    trained("patches", 48, 2)
    for method in ("published", "patches", "cnn"):
        seconds, rate, rank = trained(method, None if method == "cnn" else 48, None)
        print(f"Training {method}: {rate:,.0f} windows a second; {seconds:.1f} s; withheld deposits at {rank:.3f}")
    for method, window in (("published", 12), ("patches", 12), ("cnn", None)):
        for epochs in (2**doubling for doubling in range(9)):
            seconds, _, rank = trained(method, window, epochs)
            if rank >= GOOD_RANK:
                break
        print(f"  {method}, window {window or 'default'}: {rank:.3f} with EPOCHS={epochs}, in {seconds:.2f} s")


def chain() -> None:
    with TemporaryDirectory() as name:
        folder = Path(name)
        profile = Profile(folder / "profile")
        profile.run("demosurvey", OUTPUT=folder)
        samples, grid = folder / "simulated_samples.gpkg", folder / "simulated_magnetics.tif"
        known, field = folder / "simulated_known_deposits.gpkg", {"INCLINATION": 58, "DECLINATION": -2}
        whole = {"SAMPLES": samples, "MAGNETICS": grid, "DEPOSITS": known, "TARGETS": folder / "t.gpkg", **field}
        for algorithm, note, parameters in (
            ("gridflightlines", "", {"INPUT": folder / "simulated_flight_lines.gpkg", "FIELD": "anomaly_nt"}),
            ("reducetopole", "", {"INPUT": grid, **field}),
            ("mapprospectivity", " without validation", {**whole, "VALIDATION": "none"}),
            ("mapprospectivity", " with validation and report", {**whole, "REPORT": folder / "r.html"}),
        ):
            seconds, _ = timed(partial(profile.run, algorithm, OUTPUT=folder / "out.tif", **parameters), repeats=2)
            print(f"qgis_process {algorithm}{note}: {seconds:.1f} s")


if __name__ == "__main__":
    parts = {part.__name__: part for part in (kriging, prediction, training, chain)}
    for chosen in sys.argv[1:] or parts:
        parts[chosen]()
        sys.stdout.flush()
