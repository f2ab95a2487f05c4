"""How each of the two networks is trained. Class 0 is unknown."""

from collections.abc import Iterator

import numpy as np
import torch
from torch.nn.functional import cross_entropy

from ..learning import training
from .bands import Bands, resample
from .networks import DilatedNetwork, PublishedNetwork
from .outliers import simulate_outliers
from .shapes import outline, signature
from .variation import FINE, Variation

STEPS, BATCH, RATE, DECAY, SMOOTHING = 900, 128, 3e-3, 0.1, 0.05
OUTLIERS, OUTLIER_SHARE = 1800, 0.2
# A made-up spectrum this like a reference is no outlier: the library may hold plants or plastics.
TOO_ALIKE = 0.85
PUBLISHED_EPOCHS, PUBLISHED_BATCH = 200, 40
PUBLISHED_NOISE = (0.002, 0.01)


def train_dilated(
    network: DilatedNetwork,
    spectra: np.ndarray,
    classes: np.ndarray,
    specimens: np.ndarray,
    bands: Bands,
    steps: int,
    rng: np.random.Generator,
) -> training.Curve:
    """`spectra` are on the FINE bands. Every mineral is drawn equally often, and so is every specimen of one."""
    device, onto = network.head.weight.device, FINE.weights_onto(bands)
    outliers = simulate_outliers(FINE.centres, OUTLIERS, rng)
    outliers[:, np.isnan(spectra).all(axis=0)] = np.nan
    mineral_shapes, outlier_shapes = (
        network.shapes(torch.from_numpy(resample(values, onto)).to(device))[0]
        for values in (spectra[classes > 0], outliers)
    )
    alike = [(describe(outlier_shapes) @ describe(mineral_shapes).T).amax(1) for describe in (signature, outline)]
    outliers = outliers[(torch.maximum(*alike) < TOO_ALIKE).cpu().numpy()]
    weights = np.r_[1 / np.bincount(specimens)[specimens], np.full(len(outliers), 0.01)]
    classes = np.r_[classes, np.zeros(len(outliers), int)]
    weights /= np.bincount(classes, weights)[classes]
    weights[classes == 0] *= OUTLIER_SHARE / (1 - OUTLIER_SHARE) * len(np.unique(classes[classes > 0]))
    variation = Variation(np.vstack([spectra, outliers]), classes, bands, rng)

    def losses() -> Iterator[torch.Tensor]:
        while True:
            rows = rng.choice(len(classes), 8 * BATCH, p=weights / weights.sum())
            shapes, brightness = network.shapes(variation.draw(rows).to(device))
            truth = torch.from_numpy(classes[rows]).to(device)
            for part in (slice(start, None, 8) for start in range(8)):
                scores = network.scores(shapes[part], brightness[part])
                yield cross_entropy(scores, truth[part], label_smoothing=SMOOTHING)

    optimiser = torch.optim.AdamW(network.parameters(), RATE, weight_decay=DECAY, fused=True)
    return training.train(losses(), steps, optimiser, training.warm_then_fall)


def with_noise(spectra: np.ndarray, classes: np.ndarray, rng: np.random.Generator) -> tuple[np.ndarray, np.ndarray]:
    """The paper's augmentation: each spectrum, and two noisy copies of it."""
    copies = [spectra + rng.normal(0, spread, spectra.shape) for spread in (0, *PUBLISHED_NOISE)]
    return np.vstack(copies).astype(np.float32), np.tile(classes, len(copies))


def train_published(
    network: PublishedNetwork, spectra: np.ndarray, classes: np.ndarray, epochs: int, rng: np.random.Generator
) -> training.Curve:
    device = next(network.parameters()).device
    values, truth = torch.from_numpy(spectra).to(device), torch.from_numpy(classes).to(device)
    batches = (
        rows for _ in range(epochs) for rows in torch.from_numpy(rng.permutation(len(truth))).split(PUBLISHED_BATCH)
    )
    steps = epochs * -(-len(truth) // PUBLISHED_BATCH)
    optimiser = torch.optim.SGD(network.parameters(), 0.008, momentum=0.5)
    losses = (cross_entropy(network(values[rows]), truth[rows]) for rows in batches)
    return training.train(losses, steps, optimiser, lambda done: 1 / (1 + 1e-7 * done * steps))
