"""A simulated library, field spectra and cube to try the spectral algorithms on."""

from pathlib import Path

from ...specs.spectra import DemoSpectra
from ..demo import write_demo


def run(job: DemoSpectra) -> None:
    write_demo(Path(job.output), job.seed)
