"""Skill and speed on the USGS library. Name parts to run only those."""

import logging
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd
import torch

import gossan
from gossan.core_models.learning.training import seeded
from gossan.core_models.spectra import recipes
from gossan.core_models.spectra.bands import Bands, general_bands, published_bands
from gossan.core_models.spectra.learning import NETWORK, TrainingSet
from gossan.core_models.spectra.library import Library
from gossan.core_models.spectra.networks import PublishedNetwork
from gossan.core_models.spectra.reading import read_spectra
from gossan.core_models.spectra.spectrum_tables import save_library
from scripts.profile import Profile

from . import DATA
from .commands import ours

SPECTRA = DATA / "spectra"
PAPERS_MINERALS = ("muscovite", "dolomite", "calcite", "kaolinite")
NOT_MINERALS = slice(1059, 1258)
CUBE = (200, 1500, 2000)
CPU = torch.device("cpu")


def usgs(minerals: tuple[str, ...] = ()) -> tuple[Library, np.ndarray]:
    index = pd.read_csv(SPECTRA / "usgs" / "index.csv").sort_values("file", ignore_index=True)
    rows = np.flatnonzero(index.mineral.isin(minerals) | (not minerals))
    return read_spectra(SPECTRA / "usgs")[rows], index.fold.to_numpy()[rows]


def by_fold(label: str, minerals: tuple[str, ...], method: str, seed: int = 0, baselines: bool = False) -> None:
    library, folds = usgs(minerals)
    labelled = TrainingSet(
        library, published_bands() if method == "published" else general_bands(), method, None, CPU, seed
    )
    held_out = labelled.test([np.flatnonzero(folds[labelled.library_rows] == fold) for fold in range(3)], baselines)
    for name in held_out.answers:
        right = held_out.confusion(name).counts.trace()
        print(
            f"{label if name == NETWORK else name}: {right} of {len(library)}, {right / len(library):.3f}", flush=True
        )


def folds(folder: Path) -> None:
    for seed in range(3):
        by_fold(f"37 minerals, seed {seed}", (), "dilated", seed, baselines=not seed)
    by_fold("The paper's four", PAPERS_MINERALS, "dilated")


def published(folder: Path) -> None:
    by_fold("published, specimens kept whole", PAPERS_MINERALS, "published")
    labelled, right = TrainingSet(usgs(PAPERS_MINERALS)[0], published_bands(), "published", None, CPU, 0), []
    for seed in range(5):
        rng = np.random.default_rng(seed)
        spectra, classes = recipes.with_noise(labelled.values, labelled.classes, rng)
        trained, _, tested = np.split(
            rng.permutation(len(classes)), (np.array([0.6, 0.7]) * len(classes)).round().astype(int)
        )
        with seeded(seed):
            network = PublishedNetwork(labelled.bands, len(labelled.legend))
        recipes.train_published(network, spectra[trained], classes[trained], recipes.PUBLISHED_EPOCHS, rng)
        right += (network(torch.from_numpy(spectra[tested])).argmax(1).numpy() == classes[tested]).tolist()
    print(f"published, noise and then a 6:1:3 split, five times: {sum(right)} of {len(right)}, {np.mean(right):.3f}")


def whole(folder: Path) -> None:
    profile, (library, _), model = Profile(folder / "profile"), usgs(), folder / "model.safetensors"
    save_library(f"{folder}/library.csv", library)
    print(
        "Training with validation and the report:",
        ours(profile, "trainspectra", LIBRARY=folder / "library.csv", MODEL=model, REPORT=folder / "training.html"),
    )
    gossan.run(
        "identifyspectra", input=SPECTRA / "envi" / "s06av95a_envi.sli", model=model, output=folder / "answers.csv"
    )
    answers = pd.read_csv(folder / "answers.csv")
    print(f"Man-made and vegetation unknown: {(answers.predicted[NOT_MINERALS] == 'unknown').mean():.3f}")
    others = answers[:800][~answers.mineral[:800].isin(library.minerals)]
    print(
        f"Other minerals unknown: {(others.predicted == 'unknown').mean():.3f}; with MIN_LIKENESS=0.8: "
        f"{((others.predicted == 'unknown') | (others.likeness < 0.8)).mean():.3f}"
    )
    sensor, rng = Bands.at(np.linspace(400, 2490, CUBE[0])), np.random.default_rng(0)
    spectra, picks = np.nan_to_num(10_000 * library.on(sensor)), rng.integers(len(library), size=CUBE[1:])
    with open(folder / "cube.dat", "wb") as file:
        for row in picks:
            (spectra[row] + rng.normal(0, 20, (len(row), CUBE[0]))).T.astype("<i2").tofile(file)
    layout = (
        f"bands = {CUBE[0]}\nlines = {CUBE[1]}\nsamples = {CUBE[2]}\ndata type = 2\ninterleave = bil\nbyte order = 0"
    )
    (folder / "cube.hdr").write_text(f"ENVI\n{layout}\nwavelength = {{{', '.join(map(str, sensor.centres))}}}\n")
    print(
        f"A cube of {picks.size:,} pixels:",
        ours(
            profile,
            "classifyspectra",
            INPUT=folder / "cube.dat",
            MODEL=model,
            OUTPUT=folder / "map.tif",
            CONFIDENCE=folder / "c.tif",
        ),
    )


if __name__ == "__main__":
    logging.disable(logging.WARNING)
    parts = {part.__name__: part for part in (folds, published, whole)}
    for chosen in sys.argv[1:] or parts:
        with TemporaryDirectory() as scratch:
            parts[chosen](Path(scratch))
