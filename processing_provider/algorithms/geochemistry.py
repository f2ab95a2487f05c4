"""Algorithms for geochemical samples."""

from ...core_models import defaults
from .. import parameters as p
from .. import styles
from ..algorithm import EngineAlgorithm
from . import shared


class ImportAssays(EngineAlgorithm):
    """Turns a laboratory or survey table (CSV or XLSX) into clean points.

    Title and unit rows are skipped. Values below detection, such as <0.5, become half the limit. Blanks, n.a. and
    -9999 become NULL. Samples at one place are averaged, and misplaced ones are named and left out. The table of
    changes counts all of this.
    """

    title, section = "Import assays", "Geochemistry"
    figures = {"POINT_COUNT": "Number of points"}

    def parameters(self) -> list[p.Parameter]:
        return [
            p.file("INPUT", "Assay table", "Tables (*.csv *.txt *.tsv *.xlsx)", True),
            *shared.coordinates(),
            shared.negatives(defaults.IMPORT_NEGATIVES),
            *p.advanced(
                p.switch("MERGE_REPEATS", "Average samples at one place", True),
                p.text("SHEET", "Worksheet", help="Blank: the first that has the coordinates."),
            ),
            *shared.text_options(),
            p.vector_output("OUTPUT", "Samples", p.POINTS, True),
            shared.changes_table(),
        ]


class Krige(EngineAlgorithm):
    """Grids many fields at once by ordinary kriging, a band a field, in each field's own units.

    Each field gets its own variogram, chosen by cross-validation. Skewed assays are kriged as logarithms, and the
    grid then holds their median. Detection limits and missing-value codes are understood.

    The uncertainty is the kriging standard deviation, in log10 units for fields kriged as logarithms. The report
    shows each field's variogram, histogram and cross-validation.
    """

    title, section = "Krige samples", "Geochemistry"
    styles = {"OUTPUT": styles.values, "UNCERTAINTY": styles.values}

    def parameters(self) -> list[p.Parameter]:
        drift_limit = f"Uses all samples, of which there may be {defaults.MAX_DRIFT_SAMPLES:,}."
        return [
            p.features("INPUT", "Samples", p.POINTS, True),
            shared.assay_fields("INPUT"),
            shared.cell_size("a quarter of the sample spacing"),
            p.extent(),
            shared.template(),
            shared.level_by("INPUT"),
            *p.advanced(
                p.integer("NEIGHBOURS", "Neighbours", defaults.NEIGHBOURS, help="0 uses all samples."),
                p.choice("TRANSFORM", "Transform", defaults.TRANSFORMS, help="auto takes logarithms of skewed fields."),
                p.text(
                    "VARIOGRAM",
                    "Variogram",
                    help="Blank: fitted to each field. Or like 'exponential sill=500 range=3000 nugget=0 azimuth=40 "
                    "ratio=0.5', with the partial sill and the practical range in metres.",
                ),
                shared.negatives(),
                shared.max_distance(),
                p.choice("DRIFT", "Drift", defaults.DRIFTS, help=f"linear is universal kriging. {drift_limit}"),
                p.raster("DRIFT_RASTER", "External drift", help=f"Such as elevation. {drift_limit}"),
            ),
            p.raster_output("OUTPUT", "Kriged", True),
            p.raster_output("UNCERTAINTY", "Kriging standard deviation"),
            shared.report(),
        ]
