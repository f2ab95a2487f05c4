"""Algorithms that install and test the engine. They work without one."""

from . import defaults
from . import parameters as p
from .declaration import Algorithm


class InstallEngine(Algorithm, title="Install the engine", remarks={"PYTHON": "The engine's Python"}):
    """Downloads the Python packages that do Gossan's calculations, into a private folder. It needs no administrator,
    and changes nothing in QGIS.

    It needs up to 3 GB of disk, or 10 GB with an NVIDIA GPU. You can cancel it and run it again. It uses the proxy that
    is set in QGIS.
    """

    gpu: bool = p.switch("Use an NVIDIA GPU if one works", True)
    wheels: str | None = p.advanced(
        p.folder("Folder of wheels", help="For a computer that is offline. It then needs a Python of its own.")
    )
    base_python: str | None = p.advanced(
        p.file("Python to build on", "Programs (*)", help="Blank: a private one is downloaded.")
    )
    index: str = p.advanced(p.text("Package index", defaults.PYPI, help="A mirror's https address."))


class CheckEngine(
    Algorithm,
    title="Check the engine",
    remarks={"PYTHON": "The engine's Python", "GPU": "GPU", "PROBLEMS": "Problems"},
    truths={"READY": "The engine works"},
):
    """Says which Python runs the engine, its packages' versions and its GPU, and what to do about any problem."""
