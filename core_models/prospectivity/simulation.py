"""A simulated copper district, of the size of the published study."""

from dataclasses import dataclass

import numpy as np
from scipy import ndimage

from ..specs.demo import DECLINATION, INCLINATION

WIDTH, HEIGHT, CELL = 43_200, 31_600, 100
SAMPLES, KNOWN, WITHHELD, LOOK_ALIKES = 5_000, 12, 8, 24
LINE_SPACING, READING_SPACING, FLYING_HEIGHT = 400, 50, 80
ROCK_TYPES = 6

# fmt: off
BACKGROUND = {  # ppm; Ag, Au and Hg in ppb
    "Ag": 60, "As": 9, "Au": 1.4, "B": 45, "Be": 1.9, "Bi": 0.3, "Cd": 0.13, "Co": 12, "Cr": 58, "Cu": 22, "Hg": 25,
    "La": 36, "Li": 30, "Mn": 640, "Mo": 0.8, "Nb": 14, "Ni": 25, "Pb": 22, "Sb": 0.7, "Sn": 2.9, "Th": 11,
    "Ti": 3900, "U": 2.4, "W": 1.7, "Zn": 68,
}
# fmt: on
# Peak enrichments, in log10 units.
PATHFINDERS = {"Cu": 0.75, "Au": 0.8, "Mo": 0.65, "Ag": 0.55}
LOOK_ALIKE_SIGNATURES = (
    {"Ni": 0.7, "Cr": 0.7, "Co": 0.5, "Cu": 0.45},  # mafic plug
    {"Pb": 0.7, "Zn": 0.6, "Cd": 0.6, "Ag": 0.5},  # base-metal vein
    {"W": 0.7, "Sn": 0.7, "Bi": 0.6, "Mo": 0.45},  # evolved granite
    {"As": 0.7, "Sb": 0.6, "Hg": 0.7, "Au": 0.4},  # hot spring
)
GOLD_DETECTION_LIMIT = 0.5


@dataclass
class Survey:
    """Places are (n, 2) metres east and north of the south-west corner."""

    samples: np.ndarray
    assays: dict[str, np.ndarray]
    known: np.ndarray
    withheld: np.ndarray
    sources: np.ndarray  # east, north, depth, and the peak in nT that each would give at the pole

    def anomaly(self, places: np.ndarray) -> np.ndarray:
        """The total-field anomaly at flying height, in nT."""
        down, east = np.radians(INCLINATION), np.radians(DECLINATION)
        field = np.array([np.cos(down) * np.sin(east), np.cos(down) * np.cos(east), np.sin(down)])
        total = np.zeros(len(places))
        for x, y, depth, peak in self.sources:
            dx, dy, dz = places[:, 0] - x, places[:, 1] - y, -(depth + FLYING_HEIGHT)
            squared = dx * dx + dy * dy + dz * dz
            along = dx * field[0] + dy * field[1] + dz * field[2]
            total += peak * abs(dz) ** 3 / 2 * (3 * along * along / squared - 1) / (squared * np.sqrt(squared))
        return total


def simulate_survey(seed: int) -> Survey:
    rng = np.random.default_rng(seed)
    sites = _scattered(rng, KNOWN + WITHHELD + LOOK_ALIKES, apart=3_000)
    deposits, look_alikes = sites[: KNOWN + WITHHELD], sites[KNOWN + WITHHELD :]
    samples = _sample_sites(rng)

    rocks = np.argmax([_random_field(rng, samples, 3_500) for _ in range(ROCK_TYPES)], axis=0)
    logs = {
        element: np.log10(level)
        + rng.normal(0, 0.12, ROCK_TYPES)[rocks]
        + 0.08 * _random_field(rng, samples, 900)
        + rng.normal(0, 0.15 if element == "Au" else 0.09, len(samples))
        for element, level in BACKGROUND.items()
    }
    signatures = [PATHFINDERS] * len(deposits) + [LOOK_ALIKE_SIGNATURES[n % 4] for n in range(len(look_alikes))]
    for site, signature in zip(sites, signatures, strict=True):
        halo = _halo(rng, samples - site)
        for element, enrichment in signature.items():
            logs[element] += enrichment * rng.uniform(0.6, 1.3) * halo
    assays = {element: np.round(10**values, 3) for element, values in logs.items()}
    assays["Au"][assays["Au"] < GOLD_DETECTION_LIMIT] = -GOLD_DETECTION_LIMIT

    intrusions = np.vstack(
        [deposits[np.arange(len(deposits)) % 3 > 0], look_alikes[::2], rng.uniform(0, (WIDTH, HEIGHT), (50, 2))]
    )
    intrusions += rng.normal(0, 350, intrusions.shape)
    shallow = np.column_stack([intrusions, rng.uniform((450, 60), (1_000, 400), (len(intrusions), 2))])
    deep = rng.uniform((0, 0, 3_000, -120), (WIDTH, HEIGHT, 7_000, 220), (20, 4))
    return Survey(samples, assays, deposits[:KNOWN], deposits[KNOWN:], np.vstack([shallow, deep]))


def flight_path() -> tuple[np.ndarray, np.ndarray]:
    """Readings along north-south lines that wander a little, and the line number of each."""
    east, north = np.meshgrid(
        np.arange(LINE_SPACING / 2, WIDTH, LINE_SPACING),
        np.arange(READING_SPACING / 2, HEIGHT, READING_SPACING),
        indexing="ij",
    )
    lines = np.broadcast_to(1000 + 10 * np.arange(len(east))[:, None], east.shape)
    return np.column_stack([(east + 15 * np.sin(north / 900 + east)).ravel(), north.ravel()]), lines.ravel()


def _scattered(rng: np.random.Generator, count: int, apart: float) -> np.ndarray:
    sites: list[np.ndarray] = []
    while len(sites) < count:
        site = rng.uniform((1_000, 1_000), (WIDTH - 1_000, HEIGHT - 1_000))
        if all(np.hypot(*(site - other)) > apart for other in sites):
            sites.append(site)
    return rng.permutation(np.array(sites))


def _sample_sites(rng: np.random.Generator) -> np.ndarray:
    """One site in most squares of a regular net, as stream sediments are planned."""
    columns, rows = 86, 63
    squares = np.column_stack(np.divmod(np.sort(rng.choice(columns * rows, SAMPLES, replace=False)), rows))
    return np.round((squares + rng.random(squares.shape)) * (WIDTH / columns, HEIGHT / rows), 1)


def _random_field(rng: np.random.Generator, places: np.ndarray, scale: float) -> np.ndarray:
    """Smooth noise of unit variance, drawn out east-west."""
    step = scale / 3
    grid = ndimage.gaussian_filter(rng.normal(size=(int(WIDTH / step) + 2, int(HEIGHT / step) + 2)), (4, 2.5))
    return ndimage.map_coordinates(grid / grid.std(), places.T / step, order=3, mode="nearest")


def _halo(rng: np.random.Generator, offsets: np.ndarray) -> np.ndarray:
    """An ellipse of dispersion, shifted a little downstream of its source."""
    angle, length = rng.uniform(0, np.pi), rng.uniform(500, 900)
    along, across = offsets @ (np.cos(angle), np.sin(angle)), offsets @ (-np.sin(angle), np.cos(angle))
    return np.exp(-0.5 * (((along - 0.25 * length) / length) ** 2 + (across / (0.6 * length)) ** 2))
