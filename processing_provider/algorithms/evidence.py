"""Algorithms that prepare a stack of evidence."""

from ...core_models import defaults
from .. import parameters as p
from .. import styles
from ..algorithm import EngineAlgorithm
from . import shared

SCALINGS = "standard: mean 0, deviation 1. minmax and rank: 0 to 1. clr: centred log-ratios of the elements."


class Stack(EngineAlgorithm):
    """Puts rasters and geology on one grid, as one raster with named bands.

    The grid is the template's, or else the first raster's. A layer already on it passes through unchanged. Numbers
    are averaged or interpolated; category codes never are. Polygons become categories, and lines and points become
    distance (m) and density (km or points per km²).
    """

    title, section = "Stack layers", "Evidence"
    styles = {"OUTPUT": styles.values}

    def parameters(self) -> list[p.Parameter]:
        return [
            p.layers("LAYERS", "Rasters, geology and faults", p.LAYERS, True),
            shared.template(),
            shared.cell_size("that of the template or the first raster"),
            *shared.geology(),
            *p.advanced(p.choice("SCALING", "Scaling", defaults.STACK_SCALINGS, help=SCALINGS)),
            p.raster_output("OUTPUT", "Stack", True),
        ]


class Pca(EngineAlgorithm):
    """Finds the principal components of a stack, or of groups of its bands, with their loadings and variance.

    It is for interpretation: models are trained on the stack itself. For assays, clr or rank scaling keeps a few
    high values from ruling the result.
    """

    title, section = "Principal components", "Evidence"
    styles = {"OUTPUT": styles.components}
    figures = {"EXPLAINED_VARIANCE": "Share of the variance kept"}

    def parameters(self) -> list[p.Parameter]:
        return [
            shared.stack_input(),
            p.text(
                "COMPONENTS",
                "Components",
                help="A count, a share of the variance such as 0.95, or one for each group such as 14+2. Blank: all.",
            ),
            p.choice("SCALING", "Scaling", defaults.PCA_SCALINGS, help=SCALINGS),
            *p.advanced(
                p.text(
                    "GROUPS",
                    "Groups of bands",
                    help="By number or name, such as '1-25; 26,28'. Blank with two counts: elements, then the rest.",
                )
            ),
            p.raster_output("OUTPUT", "Components", True),
            p.file_output("LOADINGS", "Loadings and explained variance", p.CSV_FILES),
            shared.report(),
        ]
