"""How much ground is lost because a layer is missing there."""

from collections.abc import Sequence

import numpy as np

from ..engine import journal
from ..engine.errors import InputError
from ..geo.band import Band
from .components import is_geochemistry

# A map of less than this share of the survey gets a warning.
ENOUGH = 0.75


class Gaps:
    """Counts the ground that each band lacks.

    Layers seldom end together: regional grids reach past a survey, and kriging reaches past a geological map. So
    the ground that is left is measured against the smallest layer, and against the geochemistry if there is any.
    """

    def __init__(self, bands: Sequence[Band]) -> None:
        self.bands = bands
        self.assays = [index for index, band in enumerate(bands) if is_geochemistry(band.name) and not band.is_category]
        self.reach, self.lacking_in_survey = np.zeros((2, len(bands)), np.int64)
        self.complete = self.surveyed = self.covered = 0

    def add(self, values: np.ndarray) -> np.ndarray:
        """Count a tile, and give its complete cells."""
        present = ~np.isnan(values)
        complete, surveyed = present.all(axis=0), present[self.assays].any(axis=0)
        self.reach += [np.count_nonzero(band) for band in present]
        if (partial := surveyed & ~complete).any():
            self.lacking_in_survey += [np.count_nonzero(partial > band) for band in present]
        self.complete += int(np.count_nonzero(complete))
        self.surveyed += int(np.count_nonzero(surveyed))
        self.covered += int(np.count_nonzero(present.any(axis=0)))
        return complete

    def report(self) -> str:
        """Warn if much is lost. Gives a remark on the ground that is left, unless that is all of it."""
        if not self.covered:
            raise InputError("The layers have no values on this grid. Check their extents and CRS.")
        smallest, least = self.bands[int(self.reach.argmin())].name, int(self.reach.min())
        if not self.complete:
            raise InputError(
                f"No cell has a value in every layer; '{smallest}' covers least. Check its extent and CRS."
            )
        if self.complete == self.covered:
            return ""
        remark = (
            f"Every layer has a value in {self.complete:,} cells, or {self.complete / least:.1%} of the ground of the "
            f"smallest layer. '{smallest}' costs most: {self.covered - least:,} cells that other layers cover."
        )
        if self.complete < ENOUGH * self.surveyed:
            journal.warn(
                f"Only {self.complete / self.surveyed:.0%} of the ground with geochemistry has every layer. "
                f"'{self.bands[int(self.lacking_in_survey.argmax())].name}' is missing from "
                f"{self.lacking_in_survey.max():,} of its cells."
            )
        elif self.complete < ENOUGH * least:
            journal.warn(f"The layers overlap poorly. {remark}")
        return remark
