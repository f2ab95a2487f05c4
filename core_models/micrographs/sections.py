"""The measures of a segmented section, and the files that they go into."""

import numpy as np

from ..engine import journal
from ..formats.csv_output import save_table
from ..geo import vectors
from ..geo.class_rasters import ClassRaster
from ..specs.micrographs import GrainRules
from .grains import Grains
from .texture import Texture, passing_sizes

PASSING = (0.1, 0.5, 0.8, 0.9)
# The power of length in each measure that has a unit.
POWERS = {"area": 2, "diameter": 1, "perimeter": 1, "length": 1, "width": 1}


class Section:
    """Lengths are in micrometres if the pixel size is known, else in pixels."""

    def __init__(self, classes: ClassRaster, pixel_size: float | None, rules: GrainRules, keep_shapes: bool) -> None:
        self.classes, self.legend, self.pixel_size = classes, classes.legend, pixel_size
        self.scale, self.unit = pixel_size or 1.0, "um" if pixel_size else "px"
        with journal.stage(0, 0.3):
            self.texture = Texture.measure(classes.places, classes.shape, self.legend, rules.gap)
        with journal.stage(0.3, 1):
            self.grains = Grains.trace(classes, rules.min_pixels, keep_shapes)
        sizes = self.scale * self.grains.measures["diameter"]
        self.diameters = [sizes[self.grains.places == place] for place in range(len(self.legend))]

    def modal_rows(self) -> list[list[object]]:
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

    def modal_table(self) -> tuple[list[str], list[list[object]]]:
        """The header and rows of each mineral's share, sizes and contacts."""
        sizes = [f"d{100 * share:.0f}_{self.unit}" for share in PASSING]
        header = ["code", "mineral", "percent", "percent_of_minerals", f"area_{self.unit}2", "grains", *sizes]
        header += [f"contact_{self.unit} {name}" for name in self.legend.names]
        rows = zip(self.modal_rows(), self.texture.contacts, strict=True)
        return header, [[*row, *self.scale * lengths] for row, lengths in rows]

    def grain_columns(self) -> dict[str, np.ndarray]:
        places = self.grains.places
        columns = {"code": np.array(self.legend.codes)[places], "mineral": np.array(self.legend.names, object)[places]}
        for name, values in self.grains.measures.items():
            if power := POWERS.get(name):
                columns[f"{name}_{self.unit}{'2' * (power == 2)}"] = values * self.scale**power
            else:
                columns[name] = values
        columns["colour"] = np.array([entry.colour for entry in self.legend.entries], object)[places]
        return columns

    def save(self, grains: str | None, table: str | None) -> None:
        if grains:
            vectors.save(grains, self.grains.shapes, "Polygon", self.grain_columns(), self.classes.grid.crs)
        save_table(table, *self.modal_table())
