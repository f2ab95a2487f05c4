"""The paper's base map to digitise fringes over."""

import numpy as np
from scipy import ndimage

from ...engine.errors import InputError, require_choice
from ...geo import class_rasters
from ...learning.legend import Entry, Legend
from ...specs import defaults
from ...specs.layer import Source
from ..hrtem import Micrograph
from ..natural_breaks import natural_breaks

LEGEND = Legend([Entry(0, "background", "#ffffff"), Entry(1, "fringe", "#000000")])


def run(
    input: Source,
    output: str,
    fringes: str = defaults.POLARITIES[0],
    classes: int = defaults.GREY_CLASSES,
    kept: int = defaults.KEPT_GREY_CLASSES,
) -> None:
    require_choice("FRINGES", fringes, defaults.POLARITIES)
    if not 0 < kept < classes:
        raise InputError(f"KEPT must be from 1 to {classes - 1}, one fewer than CLASSES.")
    image = Micrograph.read(input)
    grey = -image.grey if fringes == "bright" else image.grey
    present = np.isfinite(grey)
    dark = grey < natural_breaks(grey[present], classes)[kept - 1]
    cleaned = ndimage.uniform_filter(dark.astype(np.float32), 3) > 0.5
    with class_rasters.create(output, image.grid, LEGEND) as write:
        write(image.grid.whole, np.where(present, cleaned, -1))
