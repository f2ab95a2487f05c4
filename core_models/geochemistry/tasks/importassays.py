"""A survey's table, or a laboratory's certificates and their sites, to clean points."""

from ...specs.geochemistry import ImportAssays
from ..importers import import_assays


def run(job: ImportAssays) -> dict[str, int]:
    return import_assays(job.tables).save(job.output, job.table)
