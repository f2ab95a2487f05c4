"""Algorithms for flight lines and magnetic grids."""

from ...core_models import defaults
from .. import parameters as p
from .. import styles
from ..algorithm import EngineAlgorithm
from . import shared


class Magnetic(EngineAlgorithm):
    section = "Magnetics"
    styles = {"OUTPUT": styles.magnetics}


def _grid() -> list[p.Parameter]:
    padding = p.number(
        "PADDING",
        "Padding (% of each side)",
        defaults.PADDING_PERCENT,
        high=100,
        help="Keeps one edge from leaking into the other. 0 treats the grid as periodic.",
    )
    return [p.raster("INPUT", "Magnetic grid", True), *p.advanced(p.band(), padding)]


def _reduction() -> list[p.Parameter]:
    remanent = "For remanent sources. Blank: along the field."
    return [
        *shared.field_direction(),
        *p.advanced(
            p.choice("NORTH", "Declinations are measured from", defaults.NORTHS),
            p.number("MAGNETISATION_INCLINATION", "Magnetisation inclination (degrees)", None, -90, 90, remanent),
            p.number("MAGNETISATION_DECLINATION", "Magnetisation declination (degrees)", None, -360, 360, remanent),
            p.number("MAX_GAIN", "Greatest amplification", defaults.MAX_GAIN, 1, help="Lower it if stripes appear."),
        ),
    ]


def _heights(default: str | None) -> p.Parameter:
    return p.text("HEIGHTS", "Heights of upward continuation (m)", default, help="Separated by commas.")


def _azimuths(default: str | None) -> p.Parameter:
    return p.text("AZIMUTHS", "Azimuths of derivatives (degrees)", default, help="Clockwise from the map's north.")


class ImportLines(EngineAlgorithm):
    """Turns flight-line readings into points: Geosoft XYZ, ASEG-GDF2 (the .dat or the .dfn), CSV or XLSX.

    Dummies become NULL, and negative readings stay as they are. The line headings of an XYZ file become a field
    called line.
    """

    title, section = "Import flight lines", Magnetic.section
    figures = {"POINT_COUNT": "Number of points"}

    def parameters(self) -> list[p.Parameter]:
        return [
            p.file("INPUT", "Line data", "Line data (*.xyz *.XYZ *.dat *.dfn *.csv *.xlsx)", True),
            *shared.coordinates(),
            *shared.text_options(),
            p.vector_output("OUTPUT", "Readings", p.POINTS, True),
            shared.changes_table(),
        ]


class ImportGrid(Magnetic):
    """Turns a Geosoft GRD, or any grid that GDAL reads, into a GeoTIFF. No value is resampled.

    Keep a Geosoft grid's .xml file beside it: that is where its CRS is.
    """

    title = "Import grid"

    def parameters(self) -> list[p.Parameter]:
        return [
            p.file("INPUT", "Grid file", "Grids (*.grd *.GRD *.ers *.gxf *.gz *.asc *.nc *.tif *.zmap *.dat)", True),
            p.crs("CRS, if the file's is missing or wrong"),
            *p.advanced(
                p.choice(
                    "ZMAP_EXTENT",
                    "A ZMAP header gives the extent of",
                    defaults.ZMAP_EXTENTS,
                    help="auto: whichever gives square, round cells.",
                )
            ),
            p.raster_output("OUTPUT", "Grid", True),
        ]


class GridFlightLines(Magnetic):
    """Grids readings that are dense along lines and sparse across them.

    Each cell is kriged from several lines, and along the local strike, so that a dyke crossing the lines stays a
    dyke and does not break into beads. The lines must already be levelled.

    Blocks flown at different spacings can be gridded together, and each keeps its own detail.
    """

    title = "Grid flight lines"
    figures = {"LINE_SPACING": "Line spacing (m)"}

    def parameters(self) -> list[p.Parameter]:
        return [
            p.features("INPUT", "Readings", p.POINTS, True),
            p.field("FIELD", "Field to grid", "INPUT", required=True),
            p.field("LINE_FIELD", "Line number", "INPUT", help="Lets the variogram be tested by hiding whole lines."),
            shared.cell_size("a quarter of the line spacing"),
            shared.template(),
            *p.advanced(p.extent(), shared.max_distance()),
            p.raster_output("OUTPUT", "Gridded", True),
        ]


class ReduceToPole(Magnetic):
    """Moves magnetic anomalies over their sources, as they would be at the magnetic pole.

    Give the field's inclination and declination, or the survey date to look them up in the IGRF. Below about 20
    degrees of inclination, features that strike north-south are restored only in part, which keeps stripes away.

    On a grid hundreds of kilometres across, give the date: the direction then follows the ground.
    """

    title = "Reduce to the pole"

    def parameters(self) -> list[p.Parameter]:
        return [*_grid(), *_reduction(), p.raster_output("OUTPUT", "Reduced to the pole", True)]


class UpwardContinuation(Magnetic):
    """Gives the field as it would be measured higher up, a band a height. Shallow sources fade first."""

    title = "Upward continuation"

    def parameters(self) -> list[p.Parameter]:
        return [*_grid(), _heights(defaults.HEIGHTS), p.raster_output("OUTPUT", "Continued", True)]


class DirectionalDerivative(Magnetic):
    """Gives the field's change per metre towards each azimuth, a band each. Edges across it stand out."""

    title = "Directional derivative"

    def parameters(self) -> list[p.Parameter]:
        return [*_grid(), _azimuths(defaults.AZIMUTHS), p.raster_output("OUTPUT", "Derivatives", True)]


class MagneticFilters(Magnetic):
    """Makes any number of filtered versions of a grid from one transform, a band each.

    Given a field direction or survey date, every band is made from the field reduced to the pole. Derivatives are
    per metre, the vertical one positive over a source, and tilt is in degrees.

    The passes are Gaussian: low_pass needs the shortest wavelength, high_pass the longest, and band_pass both.
    Decorrugation needs the lines' azimuth and spacing, and also weakens real features that run along the lines.
    """

    title = "Magnetic filters"

    def parameters(self) -> list[p.Parameter]:
        usual = f"If no filter, height or azimuth is given: {', '.join(defaults.DEFAULT_FILTERS)}."
        return [
            *_grid(),
            p.choices("FILTERS", "Filters", defaults.FILTERS, help=usual),
            _heights(None),
            _azimuths(None),
            *_reduction(),
            p.length("SHORTEST_WAVELENGTH", "Shortest wavelength to keep (m)"),
            p.length("LONGEST_WAVELENGTH", "Longest wavelength to keep (m)"),
            p.number("LINE_AZIMUTH", "Flight-line azimuth (degrees)", None, -360, 360),
            p.length("LINE_SPACING", "Flight-line spacing (m)"),
            p.raster_output("OUTPUT", "Filtered", True),
        ]


class PowerSpectrum(EngineAlgorithm):
    """Gives a grid's power against wavenumber, averaged over directions, and the source depth that its slope implies.

    Use it to choose wavelengths for the high-, low- and band-pass filters.
    """

    title, section = "Radial power spectrum", Magnetic.section

    def parameters(self) -> list[p.Parameter]:
        return [*_grid(), p.file_output("OUTPUT", "Spectrum", p.CSV_FILES, True), shared.report(usual=True)]
