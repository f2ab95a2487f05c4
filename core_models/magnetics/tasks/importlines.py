"""Flight-line readings to points."""

from ...geochemistry.importers import import_lines
from ...specs.magnetics import ImportLines


def run(job: ImportLines) -> dict[str, int]:
    return import_lines(job.file).save(job.output, job.table)
