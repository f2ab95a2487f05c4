"""The mineral at every pixel of a photograph."""

from ...engine import journal
from ...formats.pictures import Picture, pixel_micrometres
from ...geo import class_rasters, rasters
from ...geo.band import Band
from ...learning.model_file import load_model
from ...specs.micrographs import GrainRules, SegmentMicrograph
from ..model import MicrographModel
from ..scale_bars import without_scale_bars


def run(job: SegmentMicrograph) -> None:
    picture, is_measured = Picture(job.input), bool(job.grains or job.table or job.report)
    model = load_model(job.model, MicrographModel, job.device)
    pixel_size = pixel_micrometres(picture.raster, job.pixel_size)
    with (
        journal.stage(0, 0.7 if is_measured else 1),
        class_rasters.create(job.output, picture.grid, model.legend, pixel_size) as write_classes,
        rasters.create(job.confidence, picture.grid, [Band("confidence")]) as write_confidence,
    ):
        for tile, places, confidence in model.segment(without_scale_bars(picture, picture.name)):
            write_classes(tile, places)
            write_confidence(tile, confidence[None])
    if not is_measured:
        return
    from ..sections import Section

    with journal.stage(0.7, 1):
        section = Section(class_rasters.ClassRaster(job.output), pixel_size, GrainRules(), bool(job.grains))
    section.save(job.grains, job.table)
    if job.report:
        from ..section_report import write_report

        write_report(job.report, job, section, picture, model.skill)
