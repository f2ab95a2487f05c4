"""Trains every network on the CPU and on the GPU, and compares and times the two. Name subjects to run only those.

It needs the engine's numerical libraries, but none that reads files. Without a GPU it compares the CPU with itself, and
fails.
"""

import sys
from collections.abc import Callable
from dataclasses import replace
from functools import cache, partial

import numpy as np
import torch

from gossan.core_models.engine.isolation import isolated
from gossan.core_models.fringes.examples import simulated_examples
from gossan.core_models.fringes.mask_rcnn import InstanceFinder
from gossan.core_models.fringes.model import FringeModel, new_finder
from gossan.core_models.learning.devices import choose_device
from gossan.core_models.learning.legend import Entry, Legend
from gossan.core_models.learning.training import seeded
from gossan.core_models.micrographs import crops, recipes
from gossan.core_models.micrographs.lighting import Standard
from gossan.core_models.micrographs.model import NETWORKS, MicrographModel
from gossan.core_models.micrographs.photograph import Photograph
from gossan.core_models.micrographs.simulation import SHARES, simulate_section
from gossan.core_models.prospectivity.labels import make_labels
from gossan.core_models.prospectivity.methods.learner import restore_scorer
from gossan.core_models.specs.prospectivity import Training
from gossan.core_models.spectra.bands import general_bands
from gossan.core_models.spectra.learning import TrainingSet
from gossan.core_models.spectra.library import Library
from gossan.core_models.spectra.simulation import ABSORPTIONS, simulate_spectrum
from gossan.core_models.spectra.variation import FINE

from .paper_stack import SHAPE, learner_for, timed, whole_block

# Rounding differs between devices and training amplifies it, so separately trained answers only correlate.
SAME_WEIGHTS_CORRELATION, TRAINED_APART_CORRELATION = 0.99, 0.9

# A trained model. It loads its weights on the device named, and gives a function that computes its answers there.
type Trained = Callable[[str], Callable[[], np.ndarray]]


@cache
def planted_stack() -> tuple[np.ndarray, np.ndarray]:
    rng = np.random.default_rng(0)
    values, deposits = rng.standard_normal((28, *SHAPE), np.float32), rng.integers(20, np.array(SHAPE) - 20, (12, 2))
    rows, columns = np.indices(SHAPE)
    for row, column in deposits:
        values[:4] += 6 * np.exp(-((rows - row) ** 2 + (columns - column) ** 2) / 50)
    return values, deposits


def prospectivity(method: str, steps: int, device: str) -> Trained:
    values, deposits = planted_stack()
    learner = learner_for(values, Training(method=method, epochs=steps, device=device))
    scorer = learner.fit(make_labels(np.ones(SHAPE, bool), deposits, 0))

    def load(device: str) -> Callable[[], np.ndarray]:
        moved = restore_scorer(scorer.arrays(), replace(learner.settings, device=device))
        block = whole_block(learner, moved)
        return lambda: moved.score_block(block, False)[0]

    return load


@cache
def sections() -> list[Photograph]:
    simulated = (simulate_section((768, 1024), np.random.default_rng(seed)) for seed in range(3))
    return [Photograph("section", pixels, codes.astype(np.int16)) for pixels, codes in simulated]


def micrographs(method: str, steps: int, device: str) -> Trained:
    (*photographs, unseen), rng, standard = sections(), np.random.default_rng(0), None
    legend = Legend([Entry(code, str(code), "#000000") for code in range(len(SHARES))])
    with seeded(0):
        network = NETWORKS[method](len(legend)).to(choose_device(device), memory_format=torch.channels_last)
    if method == "published":
        recipes.train_published(network, crops.published_crops(photographs, recipes.PUBLISHED_PART, rng), steps, np.inf)
    else:
        standard = Standard.fit([photograph.palette for photograph in photographs], None)
        lightings = [standard.lighting(photograph.patches, photograph.palette) for photograph in photographs]
        batches = crops.balanced_crops(photographs, lightings, len(legend), rng)
        recipes.train_default(network, batches, steps, np.inf, recipes.RATE)

    def load(device: str) -> Callable[[], np.ndarray]:
        model = MicrographModel.unpack(*MicrographModel(method, legend, network, standard).pack(), device)
        return lambda: next(model.segment(unseen.bands))[2]

    return load


def spectra(method: str, steps: int, device: str) -> Trained:
    rng, names, bands = np.random.default_rng(0), list(ABSORPTIONS) * 4, general_bands()
    values = np.array([simulate_spectrum(name, FINE.centres, rng) for name in names])
    library = Library(FINE, values, names, [str(row) for row in range(len(names))])
    trained = TrainingSet(library, bands, method, steps, choose_device(device), 0).train()[0]

    def load(device: str) -> Callable[[], np.ndarray]:
        model, pixels = trained.unpack(*trained.pack(), device), np.resize(library.on(bands), (20_000, len(bands)))
        return lambda: model.identify(pixels).probabilities

    return load


def fringes(method: str, steps: int, device: str) -> Trained:
    rng = np.random.default_rng(0)
    with seeded(0):
        trained = FringeModel(method, new_finder(method, choose_device(device)))
        trained.finder.learn(simulated_examples(rng), [], steps, np.inf, False, rng)

    def load(device: str) -> Callable[[], np.ndarray]:
        finder = FringeModel.unpack(*trained.pack(), device).finder
        if isinstance(finder, InstanceFinder):
            # A briefly trained detector is sure of nothing, and would give a blank sheet.
            finder.network.roi_heads.score_thresh = 0
        return partial(finder.ridges, next(simulated_examples(np.random.default_rng(1))).field)

    return load


# The steps of each method, or its epochs where it counts those.
MODELS = {
    prospectivity: {"ensemble": 100, "cnn": 100, "patches": 150, "published": 1},
    micrographs: {"unet": 150, "published": 3},
    spectra: {"dilated": 900, "published": 200},
    fringes: {"unet": 150, "mask_rcnn": 100, "published": 10},
}


def correlation(first: np.ndarray, second: np.ndarray) -> float:
    return float(np.corrcoef(first.ravel(), second.ravel())[0, 1])


def check(subject: Callable[[str, int, str], Trained], method: str, steps: int) -> bool:
    """The first training on the GPU also loads its kernels, so the second is the one timed."""
    train = partial(subject, method, steps)
    first, (gpu_training, trained) = train("auto"), timed(partial(train, "auto"))
    cpu_training, by_cpu = timed(partial(train, "cpu"))
    (gpu_use, answers), (cpu_use, on_cpu) = (timed(trained(device), repeats=2) for device in ("auto", "cpu"))
    moved, apart = correlation(answers, on_cpu), correlation(answers, by_cpu("auto")())
    print(
        f"{subject.__name__} {method}: training {cpu_training:.2f} s on the CPU and {gpu_training:.2f} s on the GPU; "
        f"prediction {cpu_use:.3f} s and {gpu_use:.3f} s\n"
        f"  the same weights correlate by {moved:.4f}, and differ by up to {np.abs(answers - on_cpu).max():.0e}; "
        f"trained apart, by {apart:.3f}; a second training differs by {np.abs(answers - first('auto')()).max():.0e}",
        flush=True,
    )
    # Detectors draw their training boxes from each device's own random numbers.
    is_detector = subject is fringes and method != "unet"
    return moved > SAME_WEIGHTS_CORRELATION and (is_detector or apart > TRAINED_APART_CORRELATION)


@isolated
def main() -> None:
    gpu = choose_device("auto")
    card = torch.cuda.get_device_name() if gpu.type == "cuda" else gpu
    print(f"torch {torch.__version__} on {card}, against {torch.get_num_threads()} CPU threads")
    chosen = [subject for subject in MODELS if subject.__name__ in sys.argv[1:]] or MODELS
    agreed = [check(subject, *settings) for subject in chosen for settings in MODELS[subject].items()]
    if gpu.type == "cpu":
        sys.exit("No GPU was found, so only the CPU was run.")
    sys.exit(0 if all(agreed) else "The GPU and the CPU disagree.")


if __name__ == "__main__":
    main()
