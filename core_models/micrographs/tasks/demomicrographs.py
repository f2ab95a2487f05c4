"""Simulated polished sections to try the micrograph algorithms on."""

from pathlib import Path

import numpy as np
from PIL import Image

from ...engine import journal
from ...formats.csv_output import save_table
from ...learning.legend import Legend
from ...specs import defaults
from ..paints import PUBLISHED_PAINTS
from ..simulation import simulate_section

SHAPE = (384, 512)
SETS = {"train": 8, "test": 2}


def run(output: str, seed: int = defaults.SEED) -> None:
    rng, legend = np.random.default_rng(seed), Legend.unpack(PUBLISHED_PAINTS)
    paints = np.array([entry.rgb for entry in legend.entries], np.uint8)
    for use, number in journal.counted((use, number) for use, count in SETS.items() for number in range(1, count + 1)):
        pixels, codes = simulate_section(SHAPE, rng)
        for kind, picture in (("images", np.moveaxis(pixels, 0, -1)), ("labels", paints[codes])):
            path = Path(output, f"{use}_{kind}", f"simulated_{use}_{number}.png")
            path.parent.mkdir(parents=True, exist_ok=True)
            Image.fromarray(picture).save(path)
    save_table(Path(output, "simulated_legend.csv"), ["code", "name", "colour"], legend.pack())
