"""The mineral at every pixel of a photograph."""

from ...engine import journal
from ...formats.pictures import Picture
from ...formats.pixel_size import settled_pixel, tagged_sides
from ...geo import class_rasters, rasters
from ...geo.band import Band
from ...learning.model_file import load_model
from ...specs import defaults
from ...specs.layer import Source
from ..model import Segmenter
from ..scale_bars import WithoutScaleBars, find_scale_bars


def run(
    input: Source,
    model: str,
    output: str,
    pixel_size: float | None = None,
    device: str = defaults.DEVICES[0],
    confidence: str | None = None,
    grains: str | None = None,
    table: str | None = None,
    report: str | None = None,
) -> None:
    picture, measured = Picture(input), bool(grains or table or report)
    trained = load_model(model, Segmenter, device)
    with journal.recorded_problems() as problems:
        pixel_size = settled_pixel(picture.name, pixel_size, tagged_sides(picture.raster.dataset.tags()), "µm")
        if bars := find_scale_bars(picture):
            journal.warn(f"'{picture.name}' has a scale bar. It is left out, with its lettering.")
        with (
            journal.stage(0, 0.7 if measured else 1),
            class_rasters.create(output, picture.grid, trained.legend, pixel_size) as write_classes,
            rasters.create(confidence, picture.grid, [Band("confidence")]) as write_confidence,
        ):
            for tile, places, certainty in trained.segment(WithoutScaleBars(picture, bars)):
                write_classes(tile, places)
                write_confidence(tile, certainty[None])
        if not measured:
            return
        from ..sections import Section

        with journal.stage(0.7, 1):
            section = Section(class_rasters.ClassRaster(output), pixel_size, keep_shapes=bool(grains))
        section.save_grains(grains)
        section.save_table(table)
        skill = "The model was not validated, so nothing is known of its skill."
        if trained.validation:
            skill = (
                f"On photographs held out of its training, the model got {trained.validation.accuracy:.1%} of pixels "
                f"right (mean IoU {trained.validation.mean_iou:.2f}). A mineral that it was not taught is named as the "
                "nearest one that it was."
            )
        settings = {"input": picture.name, "model": model, "pixel_size": pixel_size}
        section.save_report(report, problems, settings, picture, skill)
