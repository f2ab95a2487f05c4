"""The measures of a segmented section, and the files that they go into."""

from collections.abc import Mapping, Sequence

import numpy as np

from ..engine import journal
from ..formats.csv_output import save_table
from ..formats.pictures import Picture
from ..geo import vectors
from ..geo.class_rasters import ClassRaster
from ..geo.tiling import thumbnail
from ..specs import defaults
from .grains import Grains
from .texture import Texture, passing_sizes

PASSING = (0.1, 0.5, 0.8, 0.9)
POWERS = {"area": 2, "diameter": 1, "perimeter": 1, "length": 1, "width": 1}


class Section:
    """Lengths are in micrometres if the pixel size is known, else in pixels."""

    def __init__(
        self,
        classes: ClassRaster,
        pixel_size: float | None,
        keep_shapes: bool,
        min_pixels: int = defaults.MIN_GRAIN_PIXELS,
        gap: int = defaults.CONTACT_GAP,
    ) -> None:
        self.classes, self.legend = classes, classes.legend
        self.scale, self.unit = pixel_size or 1.0, "um" if pixel_size else "px"
        with journal.stage(0, 0.3):
            self.texture = Texture.measure(classes.places, classes.shape, self.legend, gap)
        with journal.stage(0.3, 1):
            self.grains = Grains.trace(classes, min_pixels, keep_shapes)
        sizes = self.scale * self.grains.measures["diameter"]
        self.diameters = [sizes[self.grains.places == place] for place in range(len(self.legend))]

    def _rows(self) -> list[list[object]]:
        areas = self.texture.areas
        ore = np.where([entry.is_background for entry in self.legend.entries], np.nan, areas)
        return [
            [
                entry.code,
                entry.name,
                100 * areas[place] / areas.sum(),
                100 * ore[place] / (np.nansum(ore) or np.nan),
                areas[place] * self.scale**2,
                len(sizes),
                *passing_sizes(sizes, PASSING),
            ]
            for place, (entry, sizes) in enumerate(zip(self.legend.entries, self.diameters, strict=True))
        ]

    def save_table(self, path: str | None) -> None:
        sizes = [f"d{100 * share:.0f}_{self.unit}" for share in PASSING]
        header = ["code", "mineral", "percent", "percent_of_minerals", f"area_{self.unit}2", "grains", *sizes]
        header += [f"contact_{self.unit} {name}" for name in self.legend.names]
        save_table(
            path,
            header,
            [[*row, *self.scale * lengths] for row, lengths in zip(self._rows(), self.texture.contacts, strict=True)],
        )

    def save_grains(self, path: str | None) -> None:
        if path is None:
            return
        places = self.grains.places
        columns = {"code": np.array(self.legend.codes)[places], "mineral": np.array(self.legend.names, object)[places]}
        for name, values in self.grains.measures.items():
            power = POWERS.get(name)
            columns[f"{name}_{self.unit}{'2' * (power == 2)}" if power else name] = (
                values * self.scale**power if power else values
            )
        columns["colour"] = np.array([entry.colour for entry in self.legend.entries], object)[places]
        vectors.save(path, self.grains.shapes, "Polygon", columns, self.classes.grid.crs)

    def save_report(
        self,
        path: str | None,
        problems: Sequence[str],
        settings: Mapping[str, object],
        picture: Picture | None = None,
        remark: str = "",
    ) -> None:
        if path is None:
            return
        from ..reporting.page import Page
        from ..reporting.provenance import add_provenance
        from . import section_report as section

        page, unit, shape = (
            Page(f"Minerals of {(picture or self.classes).name}"),
            self.unit.replace("u", "µ"),
            self.classes.shape,
        )
        page.paragraph(remark)
        section.add_overview(
            page,
            thumbnail(picture.read, shape) if picture else None,
            thumbnail(self.classes.places, shape),
            self.legend,
        )
        page.heading("Modal percentages and grain sizes")
        sizes = [f"D{100 * share:.0f} ({unit})" for share in PASSING]
        page.table(
            ["Code", "Mineral", "Of the image (%)", "Of the minerals (%)", f"Area ({unit}²)", "Grains", *sizes],
            self._rows(),
        )
        page.paragraph(
            "Percentages are by area. D80 is the diameter below which 80% of a mineral's area lies. Touching crystals "
            "of one mineral count as one grain, and grains cut by the picture's edge count at the size that shows."
        )
        if len(self.grains.places):
            section.add_sizes(page, self.diameters, self.legend, unit)
            page.heading("Which minerals touch")
            section.add_contacts(page, self.texture, self.legend)
        page.problems(problems)
        add_provenance(page, settings)
        page.save(path)
