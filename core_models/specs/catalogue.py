"""Every algorithm, in the order that the work goes."""

from ..engine.errors import InputError
from . import engine, evidence, fringes, geochemistry, magnetics, micrographs, prospectivity, spectra
from .declaration import Algorithm, suggestion

ALGORITHMS: dict[str, type[Algorithm]] = {
    declared.about.name: declared
    for subject in (prospectivity, geochemistry, magnetics, evidence, micrographs, spectra, fringes, engine)
    for declared in vars(subject).values()
    if isinstance(declared, type) and issubclass(declared, Algorithm) and declared.__module__ == subject.__name__
}
# QGIS installs the engine, so the engine has no task for that.
TASKS = {name: declared for name, declared in ALGORITHMS.items() if declared is not engine.InstallEngine}


def declaration_of(algorithm: str) -> type[Algorithm]:
    if (name := algorithm.removeprefix("gossan:")) not in TASKS:
        raise InputError(f"There is no algorithm '{algorithm}'.{suggestion(name, TASKS)}")
    return TASKS[name]
