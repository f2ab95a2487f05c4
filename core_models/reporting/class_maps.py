"""Pictures of class maps."""

import numpy as np
from matplotlib.figure import Figure
from matplotlib.patches import Patch

from ..learning.legend import Legend


def coloured(places: np.ndarray, legend: Legend) -> np.ndarray:
    """Clear where there is no class."""
    return np.array([*((*entry.rgb, 255) for entry in legend.entries), (0, 0, 0, 0)], np.uint8)[places]


def add_key(figure: Figure, legend: Legend) -> None:
    swatches = [Patch(facecolor=entry.colour, edgecolor="grey") for entry in legend.entries]
    figure.legend(swatches, legend.names, loc="outside lower center", ncols=min(len(legend), 7), frameon=False)
