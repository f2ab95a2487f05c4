"""Trains and runs every network on the CPU and on the GPU, and compares and times the two.

It needs only torch and numpy, and for Mask R-CNN torchvision and scikit-image. Without a GPU it compares the CPU with
itself, and fails.
"""

import sys
from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial
from importlib.util import find_spec

import numpy as np
import torch

from gossan.core_models.engine.isolation import isolated
from gossan.core_models.learning import training
from gossan.core_models.learning.devices import choose_device, reduced_precision
from gossan.core_models.learning.networks.tiled import tiled_scores
from gossan.core_models.learning.networks.unet import UNet, train_unet
from gossan.core_models.micrographs.published_network import PublishedUNet
from gossan.core_models.prospectivity.labels import make_labels
from gossan.core_models.prospectivity.methods.learner import restore_scorer
from gossan.core_models.specs.prospectivity import Training
from gossan.core_models.spectra.bands import general_bands
from gossan.core_models.spectra.learning import TrainingSet
from gossan.core_models.spectra.library import Library
from gossan.core_models.spectra.simulation import ABSORPTIONS, simulate_spectrum
from gossan.core_models.spectra.variation import FINE

from .paper_stack import SHAPE, learner_for, timed, whole_block

NETWORKS = (Training(method="cnn"), Training(method="patches"), Training(method="published", window=24, epochs=3))
SAME_WEIGHTS_TOLERANCE, LEAST_CORRELATION = 1e-4, 0.9


def planted_stack() -> tuple[np.ndarray, np.ndarray]:
    rng = np.random.default_rng(0)
    values, deposits = rng.standard_normal((28, *SHAPE), np.float32), rng.integers(20, np.array(SHAPE) - 20, (12, 2))
    rows, columns = np.indices(SHAPE)
    for row, column in deposits:
        values[:4] += 6 * np.exp(-((rows - row) ** 2 + (columns - column) ** 2) / 50)
    return values, deposits


def check(settings: Training, values: np.ndarray, deposits: np.ndarray) -> bool:
    labels, maps, scorers = make_labels(np.ones(SHAPE, bool), deposits, 0), {}, {}
    for device in ("cpu", "auto"):
        learner = learner_for(values, replace(settings, device=device))
        fitting, scorers[device] = timed(partial(learner.fit, labels))
        block = whole_block(learner, scorers[device])
        predicting, maps[device] = timed(partial(scorers[device].score_block, block, False), repeats=3)
        print(f"{settings.method} on {choose_device(device)}: training {fitting:.2f} s, prediction {predicting:.3f} s")
    moved = restore_scorer(scorers["cpu"].arrays(), learner.settings).score_block(block, False)[0]
    difference = np.abs(moved - maps["cpu"][0]).max()
    # Rounding differs between devices and training amplifies it, so separately trained maps only correlate.
    correlation = np.corrcoef(maps["cpu"][0].ravel(), maps["auto"][0].ravel())[0, 1]
    print(f"  the same weights differ by {difference:.1e}; separately trained maps correlate by {correlation:.4f}")
    return bool(difference < SAME_WEIGHTS_TOLERANCE and correlation > LEAST_CORRELATION)


def image_networks(device: torch.device) -> np.ndarray:
    """The U-Net's answers after learning which pixels are bright, with the paper's U-Net's before any training."""
    with training.seeded(0):
        network, published, pixels = UNet(1), PublishedUNet(2), torch.randn(8, 3, 32, 32)
        pixels = torch.nn.functional.interpolate(pixels, scale_factor=6, mode="bilinear").to(device)
    network.to(device), published.to(device)

    def losses() -> Iterator[torch.Tensor]:
        while True:
            with reduced_precision(device):
                scores = network(pixels)
            yield (scores.float() - pixels.mean(1, keepdim=True)).square().mean()

    train_unet(network, losses(), 100, np.inf, 3e-3)
    picture = pixels[0].cpu().numpy()
    answers = [next(tiled_scores(own, (192, 192), lambda _: picture))[1] for own in (network, published)]
    return torch.cat(answers).float().cpu().numpy()


def spectral_networks(device: torch.device) -> np.ndarray:
    rng, names, bands = np.random.default_rng(0), list(ABSORPTIONS) * 4, general_bands()
    values = np.array([simulate_spectrum(name, FINE.centres, rng) for name in names])
    library = Library(FINE, values, names, [str(row) for row in range(len(names))])
    models = [TrainingSet(library, bands, method, 200, device, 0).train()[0] for method in ("dilated", "published")]
    return np.array([model.identify(library.on(bands)).probabilities for model in models])


def check_family(run: Callable[[torch.device], np.ndarray]) -> bool:
    answers = []
    for device in map(choose_device, ("cpu", "auto")):
        seconds, found = timed(partial(run, device))
        answers.append(found.ravel())
        print(f"{run.__name__} on {device}: {seconds:.2f} s")
    print(f"  separately trained answers correlate by {(correlation := np.corrcoef(*answers)[0, 1]):.4f}")
    return bool(correlation > LEAST_CORRELATION)


def check_mask_rcnn(gpu: torch.device) -> bool:
    """Briefly trained detectors differ too much to compare, so one is trained, and then run on each device."""
    from gossan.core_models.fringes.examples import simulated_examples
    from gossan.core_models.fringes.model import new_finder

    rng = np.random.default_rng(0)
    with training.seeded(0):
        finder = new_finder("mask_rcnn", gpu)
        seconds, _ = timed(partial(finder.learn, simulated_examples(rng), [], 200, np.inf, False, rng))
    print(f"mask_rcnn on {gpu}: training {seconds:.2f} s")
    field, sheets = next(simulated_examples(rng)).field, []
    for device in (gpu, torch.device("cpu")):
        finder.network.to(device)
        seconds, sheet = timed(partial(finder.ridges, field))
        sheets.append(sheet.ravel())
        print(f"  prediction on {device}: {seconds:.2f} s")
    print(f"  the same weights' answers correlate by {(correlation := np.corrcoef(*sheets)[0, 1]):.4f}")
    return bool(correlation > LEAST_CORRELATION)


@isolated
def main() -> None:
    gpu = choose_device("auto")
    print(f"torch {torch.__version__} on {torch.cuda.get_device_name() if gpu.type == 'cuda' else gpu}")
    agreed = [check(settings, *planted_stack()) for settings in NETWORKS]
    agreed += map(check_family, (image_networks, spectral_networks))
    if find_spec("torchvision") and find_spec("skimage"):
        agreed.append(check_mask_rcnn(gpu))
    else:
        print("Mask R-CNN is left out, since it needs torchvision and scikit-image.")
    if gpu.type == "cpu":
        sys.exit("No GPU was found, so only the CPU was run.")
    sys.exit(0 if all(agreed) else "The GPU and the CPU disagree.")


if __name__ == "__main__":
    main()
