"""Algorithms for flight lines and magnetic grids."""

from collections.abc import Sequence
from typing import Any

from . import defaults, shared
from . import parameters as p
from .declaration import Algorithm, Settings
from .layer import Extent, Source

REMANENT_HELP = "For remanent sources. Blank: along the field."
PADDING_HELP = "Keeps one edge from leaking into the other. 0 treats the grid as periodic."
FILTERS_HELP = f"If no filter, height or azimuth is given: {', '.join(defaults.DEFAULT_FILTERS)}."


class FieldGrid(Settings):
    """The grid that a filter works on."""

    input: Source = p.raster("Magnetic grid", True)
    band: int = p.advanced(p.band())
    padding: float = p.advanced(
        p.number("Padding (% of each side)", defaults.PADDING_PERCENT, high=100, help=PADDING_HELP)
    )


class Reduction(Settings):
    """The directions and the limit for a reduction to the pole."""

    field_direction: shared.FieldDirection = shared.FieldDirection()
    north: str = p.advanced(p.choice("Declinations are measured from", defaults.NORTHS))
    magnetisation_inclination: float | None = p.advanced(
        p.number("Magnetisation inclination (degrees)", None, -90, 90, REMANENT_HELP)
    )
    magnetisation_declination: float | None = p.advanced(
        p.number("Magnetisation declination (degrees)", None, -360, 360, REMANENT_HELP)
    )
    max_gain: float = p.advanced(
        p.number("Greatest amplification", defaults.MAX_GAIN, 1, help="Lower it if stripes appear.")
    )


class FilterScales(Settings):
    """What the pass filters and decorrugation need."""

    shortest_wavelength: float | None = p.length("Shortest wavelength to keep (m)")
    longest_wavelength: float | None = p.length("Longest wavelength to keep (m)")
    line_azimuth: float | None = p.number("Flight-line azimuth (degrees)", None, -360, 360)
    line_spacing: float | None = p.length("Flight-line spacing (m)")


def _heights(default: str | None) -> Any:
    return p.text("Heights of upward continuation (m)", default, help="Separated by commas.")


def _azimuths(default: str | None) -> Any:
    return p.text("Azimuths of derivatives (degrees)", default, help="Clockwise from the map's north.")


class LineFile(Settings):
    """A file of readings along lines, and how to read it."""

    input: str = p.file("Line data", "Line data (*.xyz *.XYZ *.dat *.dfn *.csv *.xlsx)", True)
    x_field: str = shared.x_field()
    y_field: str = shared.y_field()
    crs: str | None = p.crs("CRS of the coordinates")
    decimal_mark: str = p.advanced(shared.decimal_mark())
    encoding: str = p.advanced(shared.encoding())


class ImportLines(Algorithm, title="Import flight lines", figures={"POINT_COUNT": "Number of points"}):
    """Turns flight-line readings into points: Geosoft XYZ, ASEG-GDF2 (the .dat or the .dfn), CSV or XLSX.

    Dummies become NULL, and negative readings stay as they are. The line headings of an XYZ file become a field
    called line.
    """

    file: LineFile = LineFile()
    output: str = p.vector_output("Readings", p.POINTS, True)
    table: str | None = shared.changes_table()


class ImportGrid(Algorithm, title="Import grid"):
    """Turns a Geosoft GRD, or any grid that GDAL reads, into a GeoTIFF. No value is resampled.

    Keep a Geosoft grid's .xml file beside it: that is where its CRS is.
    """

    input: str = p.file("Grid file", "Grids (*.grd *.GRD *.ers *.gxf *.gz *.asc *.nc *.tif *.zmap *.dat)", True)
    crs: str | None = p.crs("CRS, if the file's is missing or wrong")
    zmap_extent: str = p.advanced(
        p.choice(
            "A ZMAP header gives the extent of",
            defaults.ZMAP_EXTENTS,
            help="auto: whichever gives square, round cells.",
        )
    )
    output: str = p.raster_output("Grid", True, style="magnetics")


class GridFlightLines(Algorithm, title="Grid flight lines", figures={"LINE_SPACING": "Line spacing (m)"}):
    """Grids readings that are dense along lines and sparse across them.

    Each cell is kriged from several lines, and along the local strike, so that a dyke crossing the lines stays a
    dyke and does not break into beads. The lines must already be levelled.

    Blocks flown at different spacings can be gridded together, and each keeps its own detail.
    """

    input: Source = p.features("Readings", p.POINTS, True)
    field: str = p.field("Field to grid", "INPUT", required=True)
    line_field: str = p.field("Line number", "INPUT", help="Lets the variogram be tested by hiding whole lines.")
    cell_size: float | None = shared.cell_size("a quarter of the line spacing")
    template: Source | None = shared.template()
    extent: Extent | None = p.advanced(p.extent())
    max_distance: float | None = p.advanced(shared.max_distance())
    output: str = p.raster_output("Gridded", True, style="magnetics")


class ReduceToPole(Algorithm, title="Reduce to the pole"):
    """Moves magnetic anomalies over their sources, as they would be at the magnetic pole.

    Give the field's inclination and declination, or the survey date to look them up in the IGRF. Below about 20
    degrees of inclination, features that strike north-south are restored only in part, which keeps stripes away.

    On a grid hundreds of kilometres across, give the date: the direction then follows the ground.
    """

    grid: FieldGrid = FieldGrid()
    reduction: Reduction = Reduction()
    output: str = p.raster_output("Reduced to the pole", True, style="magnetics")


class UpwardContinuation(Algorithm, title="Upward continuation"):
    """Gives the field as it would be measured higher up, a band a height. Shallow sources fade first."""

    grid: FieldGrid = FieldGrid()
    heights: str = _heights(defaults.HEIGHTS)
    output: str = p.raster_output("Continued", True, style="magnetics")


class DirectionalDerivative(Algorithm, title="Directional derivative"):
    """Gives the field's change per metre towards each azimuth, a band each. Edges across it stand out."""

    grid: FieldGrid = FieldGrid()
    azimuths: str = _azimuths(defaults.AZIMUTHS)
    output: str = p.raster_output("Derivatives", True, style="magnetics")


class MagneticFilters(Algorithm, title="Magnetic filters"):
    """Makes any number of filtered versions of a grid from one transform, a band each.

    Given a field direction or survey date, every band is made from the field reduced to the pole. Derivatives are
    per metre, the vertical one positive over a source, and tilt is in degrees.

    The passes are Gaussian: low_pass needs the shortest wavelength, high_pass the longest, and band_pass both.
    Decorrugation needs the lines' azimuth and spacing, and also weakens real features that run along the lines.
    """

    grid: FieldGrid = FieldGrid()
    filters: Sequence[str] = p.choices("Filters", defaults.FILTERS, help=FILTERS_HELP)
    heights: str = _heights(None)
    azimuths: str = _azimuths(None)
    reduction: Reduction = Reduction()
    scales: FilterScales = FilterScales()
    output: str = p.raster_output("Filtered", True, style="magnetics")


class PowerSpectrum(Algorithm, title="Radial power spectrum"):
    """Gives a grid's power against wavenumber, averaged over directions, and the source depth that its slope implies.

    Use it to choose wavelengths for the high-, low- and band-pass filters.
    """

    grid: FieldGrid = FieldGrid()
    output: str = p.file_output("Spectrum", p.CSV_FILES, True)
    report: str | None = shared.report(usual=True)
