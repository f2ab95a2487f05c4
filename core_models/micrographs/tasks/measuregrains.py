"""Grains, modal percentages and contacts from a raster of mineral codes."""

from ...formats.legends import read_legend
from ...formats.pictures import pixel_micrometres
from ...geo.class_rasters import ClassRaster
from ...specs.micrographs import MeasureGrains
from ..sections import Section


def run(job: MeasureGrains) -> dict[str, int]:
    classes = ClassRaster(job.input, read_legend(job.legend))
    section = Section(classes, pixel_micrometres(classes.raster, job.pixel_size), job.rules, keep_shapes=True)
    section.save(job.output, job.table)
    if job.report:
        from ..section_report import write_report

        write_report(job.report, job, section)
    return {"grain_count": len(section.grains.places)}
