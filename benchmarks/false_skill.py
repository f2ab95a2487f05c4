"""Whether validation and the targets' reasons find nothing where there is nothing. Name parts to run only those."""

import logging
import sys
from collections.abc import Callable, Iterator
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
from scipy import ndimage
from scipy.spatial import KDTree

from gossan import geochemistry, prospectivity
from gossan.core_models.geo.labelled import layer_of
from gossan.core_models.prospectivity.study import open_study
from gossan.core_models.prospectivity.training import Fit
from gossan.core_models.prospectivity.validation.assessment import Assessment
from gossan.core_models.specs.prospectivity import Labelling, Testing, Training

from .districts import District, districts

ELEMENTS = ["Au", "As", "Sb", "Cu", "Pb", "Zn", "Ni", "Co"]
type Random = np.random.Generator


def draws(each: int) -> Iterator[tuple[District, Random]]:
    for number, district in enumerate(districts()):
        yield from ((district, np.random.default_rng([number, draw])) for draw in range(each))


def assess(evidence: object, deposits: object, samples: object = None) -> Assessment:
    """The headline, without the baselines that take most of the time."""
    layers = [None if own is None else layer_of(own, "layer") for own in (evidence, deposits, samples)]
    study = open_study(layers[0], layers[1], 0, Labelling(), layers[2])
    return Fit(study, Training(), Testing()).held_out.assess(with_baselines=False)


def summarise(label: str, found: list[Assessment]) -> None:
    aucs, passed = np.array([own.headline.auc for own in found]), sum(own.shows_skill for own in found)
    covered = np.mean((aucs[:, 1] <= 0.5) & (aucs[:, 2] >= 0.5))
    plain = np.mean([own.results()["plain_auc"] for own in found])
    print(
        f"{label}: mean AUC {aucs[:, 0].mean():.3f} (plain {plain:.3f}); {passed} of {len(found)} pass as skill; "
        f"{covered:.0%} of the intervals hold 0.5"
    )


def smooth_noise(district: District, rng: Random, count: int) -> np.ndarray:
    """Layers that are correlated over anything from a cell to an eighth of the district."""
    scales = np.geomspace(1, district.side / 8, count)
    layers = [ndimage.gaussian_filter(rng.normal(size=district.ground.shape), scale) for scale in scales]
    return np.array([layer / layer.std() for layer in layers])


def camps(district: District, rng: Random, count: int, odds: np.ndarray | None = None) -> np.ndarray:
    """Cells in camps of uneven size, each from one to three 80ths of the district in radius."""
    ground, spread = np.argwhere(district.ground), district.side / 80 * rng.uniform(1, 3)
    chances = None if odds is None else odds[district.ground] / odds[district.ground].sum()
    centres = rng.choice(ground, max(count // int(rng.integers(3, 9)), 5), p=chances)
    cells = rng.choice(centres, count, p=rng.dirichlet(np.ones(len(centres)))) + rng.normal(0, spread, (count, 2))
    return np.unique(ground[KDTree(ground).query(cells)[1]], axis=0)


def noise(folder: Path) -> None:
    """Real deposits, and evidence that is only smooth noise."""
    names = [f"noise_{number}" for number in range(6)]
    found = [
        assess(district.save(folder / "noise.tif", smooth_noise(district, rng, 6), names), district.deposits)
        for district, rng in draws(4)
    ]
    summarise("Smooth noise", found)


def sampling(folder: Path) -> None:
    """Assays that are only noise, with half of the samples close round the real deposits."""
    with_samples, without = [], []
    for district, rng in draws(2):
        near = rng.choice(district.cells, 1_200) + rng.normal(0, district.side / 80, (1_200, 2))
        everywhere = rng.choice(np.argwhere(district.ground), 1_200) + rng.uniform(-0.5, 0.5, (1_200, 2))
        samples = district.points(np.vstack([near, everywhere]))
        samples = samples.assign(**{name: rng.lognormal(3, 1, len(samples)) for name in ELEMENTS})
        grids = geochemistry.krige(samples, ELEMENTS, template=district.evidence, max_distance=1e7)
        evidence = district.save(folder / "assays.tif", grids.to_dataarray().to_numpy(), ELEMENTS)
        with_samples.append(assess(evidence, district.deposits, samples))
        without.append(assess(evidence, district.deposits))
    summarise("Dense samples, given", with_samples)
    summarise("Dense samples, not given", without)


def clusters(folder: Path) -> None:
    """Real evidence, and camps of deposits at random places."""
    found = [
        assess(district.evidence, district.points(camps(district, rng, len(district.cells))))
        for district, rng in draws(10)
    ]
    summarise("Random camps", found)


def coverage(folder: Path) -> None:
    """Camps that follow one of four layers. The truth is the map's matched AUC on 1,500 more deposits."""
    covered = []
    for district, rng in draws(4):
        layers = smooth_noise(district, rng, 4)
        odds = np.exp(rng.uniform(0.5, 2.5) * layers[rng.integers(1, 3)])
        known = camps(district, rng, int(rng.integers(25, 120)), odds)
        evidence = district.save(folder / "layers.tif", layers, list("abcd"))
        model = prospectivity.Prospector().fit(evidence, district.points(known))
        figures, scores = model.validate(), model.predict(evidence).to_numpy()
        fresh = np.vstack([camps(district, rng, 5, odds) for _ in range(300)])
        truth = district.ranks(scores, known, fresh[district.new_ground(known)[*fresh.T]])[:, 1].mean()
        covered.append((figures["auc_low"] <= truth <= figures["auc_high"], truth, figures["auc"]))
    print(
        "Intervals hold the truth {:.0%} of the time; mean truth {:.3f}, estimate {:.3f}".format(*np.mean(covered, 0))
    )


def decoy(folder: Path) -> None:
    """Real evidence and deposits, with a map of 40 random polygons added."""
    shares, is_important = [], []
    for district, rng in draws(2):
        ground = np.argwhere(np.ones_like(district.ground))
        units = rng.permutation(40)[KDTree(rng.choice(np.argwhere(district.ground), 40)).query(ground)[1]]
        layers = np.array([*district.layers, units.reshape(district.ground.shape)])
        evidence = district.save(folder / "decoy.tif", layers, [*district.names, "decoy geology"])
        model = prospectivity.Prospector().fit(evidence, district.deposits)
        targets = prospectivity.find_targets(model.predict(evidence), district.deposits, model=model, evidence=evidence)
        shares.append(targets.drivers.str.contains("decoy").mean())
        is_important.append(model.validate()["importance"]["decoy geology"])
    print(f"A random map drives {np.mean(shares):.1%} of the targets, and at worst {max(shares):.0%} in one run.")
    print(f"  Its importance is {np.mean(is_important):.4f}, and at worst {max(is_important):.4f}.")


if __name__ == "__main__":
    logging.disable(logging.WARNING)
    parts: dict[str, Callable[[Path], None]] = {
        own.__name__: own for own in (noise, sampling, clusters, coverage, decoy)
    }
    for chosen in sys.argv[1:] or parts:
        with TemporaryDirectory() as scratch:
            parts[chosen](Path(scratch))
        sys.stdout.flush()
