"""Algorithms for geochemical samples."""

from ...core_models import defaults
from .. import parameters as p
from .. import styles
from ..algorithm import EngineAlgorithm
from . import shared


class ImportAssays(EngineAlgorithm):
    """Turns a survey's table, or a laboratory's certificates and their sites, into clean points. It reads CSV and XLSX,
    with a column for each element or a row for each sample and element.

    Values below detection, such as <0.5, become half the limit, and the field 'censored' names them. A value above the
    upper limit gives way to the ore-grade result. Blanks, n.a. and -9999 become NULL. The log says what was understood,
    and the table of changes lists every sample that was left out or disagrees with its repeat.
    """

    title, section = "Import assays", "Geochemistry"
    figures = {"POINT_COUNT": "Number of points"}

    def parameters(self) -> list[p.Parameter]:
        return [
            p.files("INPUT", "Assay table, or certificates", True, "Several files need SITES."),
            p.sites("SITES", "Sample sites", "Points or a table of coordinates, for certificates that have none."),
            p.text("ID_FIELD", "Sample number field", help="Blank: the field of SITES that matches the certificates."),
            *shared.coordinates(),
            shared.negatives(defaults.IMPORT_NEGATIVES),
            *p.advanced(
                p.switch(
                    "MERGE_REPEATS",
                    "Average samples at one place",
                    True,
                    "Repeats that disagree, or are of different batches, are never averaged.",
                ),
                p.choice("UNIT", "Unit of assays that state none", defaults.UNITS),
                p.text("VALUE_FIELD", "Column of results in a long table", help="Blank: the only one that could be."),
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
                shared.level_apart(),
                shared.max_distance(),
                p.choice("DRIFT", "Drift", defaults.DRIFTS, help=f"linear is universal kriging. {drift_limit}"),
                p.raster("DRIFT_RASTER", "External drift", help=f"Such as elevation. {drift_limit}"),
            ),
            p.raster_output("OUTPUT", "Kriged", True),
            p.raster_output("UNCERTAINTY", "Kriging standard deviation"),
            shared.report(),
        ]
