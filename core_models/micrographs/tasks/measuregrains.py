"""Grains, modal percentages and contacts from a raster of mineral codes."""

from ...engine import journal
from ...formats.legends import read_legend
from ...formats.pixel_size import settled_pixel, tagged_sides
from ...geo.class_rasters import ClassRaster
from ...specs import defaults
from ...specs.layer import Source
from ..sections import Section


def run(
    input: Source,
    output: str,
    pixel_size: float | None = None,
    legend: str | None = None,
    min_pixels: int = defaults.MIN_GRAIN_PIXELS,
    gap: int = defaults.CONTACT_GAP,
    table: str | None = None,
    report: str | None = None,
) -> dict[str, object]:
    with journal.recorded_problems() as problems:
        classes = ClassRaster(input, read_legend(legend))
        pixel_size = settled_pixel(classes.name, pixel_size, tagged_sides(classes.raster.dataset.tags()), "µm")
        section = Section(classes, pixel_size, True, min_pixels, gap)
        section.save_grains(output)
        section.save_table(table)
        section.save_report(
            report, problems, {"input": classes.name, "pixel_size": pixel_size, "min_pixels": min_pixels, "gap": gap}
        )
    return {"grain_count": len(section.grains.places)}
