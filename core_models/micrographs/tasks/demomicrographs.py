"""Simulated polished sections to try the micrograph algorithms on."""

from pathlib import Path

import numpy as np
from PIL import Image

from ...engine import journal
from ...formats.csv_output import save_table
from ...learning.legend import Legend
from ...specs.micrographs import DemoMicrographs
from ..paints import PUBLISHED_PAINTS
from ..simulation import DEMO_SHAPE, simulate_section

SETS = {"train": 8, "test": 2}


def run(job: DemoMicrographs) -> None:
    rng, legend = np.random.default_rng(job.seed), Legend.unpack(PUBLISHED_PAINTS)
    paints = np.array([entry.rgb for entry in legend.entries], np.uint8)
    for use, number in journal.counted((use, number) for use, count in SETS.items() for number in range(1, count + 1)):
        pixels, codes = simulate_section(DEMO_SHAPE, rng)
        for kind, picture in (("images", np.moveaxis(pixels, 0, -1)), ("labels", paints[codes])):
            path = Path(job.output, f"{use}_{kind}", f"simulated_{use}_{number}.png")
            path.parent.mkdir(parents=True, exist_ok=True)
            Image.fromarray(picture).save(path)
    save_table(Path(job.output, "simulated_legend.csv"), ["code", "name", "colour"], legend.pack())
