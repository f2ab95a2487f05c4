"""Every algorithm through qgis_process, a running QGIS and Python. Parts: small, paper, large."""

from concurrent.futures import ProcessPoolExecutor
from functools import partial
from multiprocessing import get_context
from pathlib import Path

from gossan.core_models.engine import api
from scripts.profile import Profile

from .commands import ours, run_parts, running_qgis
from .paper_stack import timed
from .workload import every_algorithm


def table(profile: Profile, folder: Path, size: float) -> None:
    print("Algorithm | qgis_process | Running QGIS | Python")
    with running_qgis() as run, ProcessPoolExecutor(1, get_context("spawn")) as script:
        for name, parameters in every_algorithm(folder, size):
            command = ours(profile, name, **parameters)
            desktop = run(name, **parameters)
            python = script.submit(timed, partial(api.run, name, **parameters)).result()[0]
            print(f"{name} | {command} | {desktop:.2f} s | {python:.2f} s", flush=True)


def small(profile: Profile, folder: Path) -> None:
    table(profile, folder, 0.25)


def paper(profile: Profile, folder: Path) -> None:
    table(profile, folder, 1)


def large(profile: Profile, folder: Path) -> None:
    table(profile, folder, 4)


if __name__ == "__main__":
    run_parts(small, paper, large)
