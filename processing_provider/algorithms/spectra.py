"""Algorithms for reflectance spectra and hyperspectral rasters."""

from qgis.core import QgsProcessingContext, QgsProcessingParameterRasterLayer

from ...core_models import defaults
from .. import parameters as p
from .. import styles
from ..algorithm import EngineAlgorithm
from . import shared

SECTION = "Spectra"
SPECTRUM_FILES = "Spectra (*.csv *.xlsx *.txt *.asc *.tab *.asd *.sed *.sig *.sli *.hdr *.tsg)"
BAND_FILES = "Headers and lists (*.hdr *.txt *.csv)"


class CubeParameter(QgsProcessingParameterRasterLayer):
    """A raster, or the path of a netCDF file of several variables, which QGIS cannot open as one layer."""

    def checkValueIsAcceptable(self, value: object, context: QgsProcessingContext | None = None) -> bool:
        return p.is_netcdf(value) or super().checkValueIsAcceptable(value, context)


def _cube_options() -> list[p.Parameter]:
    return [
        p.file(
            "WAVELENGTHS",
            "The raster's wavelengths",
            BAND_FILES,
            help="If it has none: an ENVI header, or a line for each band with its centre and optionally its width.",
        ),
        p.number(
            "SCALE",
            "Value of a perfect reflector",
            low=1e-6,
            help="Blank: from the header, else 1, 100, 10000 or 65535 by the values.",
        ),
    ]


def _min_likeness() -> p.Parameter:
    help = "Such as 0.8, to answer 'unknown' more readily. Blank: each mineral's own limit."
    return p.number("MIN_LIKENESS", "Least likeness to a reference", None, 0, 1, help)


class ImportSpectra(EngineAlgorithm):
    """Gathers spectra into a library: a CSV with the columns mineral and specimen, then one for each wavelength in nm.

    It reads ASD, Spectral Evolution, SVC and TSG files, ENVI libraries, USGS, ECOSTRESS and RELAB text, and tables.
    Other columns, such as hole, depth and coordinates, are kept. In a folder, files that hold no reflectance are left
    out and named. Spectrometer files take their subfolder's name as their mineral, or their row of an index.csv with
    the column file.
    """

    title, section = "Import spectra", SECTION
    figures = {"SPECTRUM_COUNT": "Spectra"}

    def parameters(self) -> list[p.Parameter]:
        return [
            p.file("INPUT", "File", SPECTRUM_FILES, help="Scripts may give a folder here too."),
            p.folder("FOLDER", "Or a folder of files"),
            *p.advanced(shared.encoding()),
            p.file_output("OUTPUT", "Library", p.CSV_FILES, True),
        ]


class TrainSpectra(EngineAlgorithm):
    """Teaches a dilated CNN the minerals of a library, or of labelled places on a hyperspectral raster.

    One model serves most instruments. Give SENSOR or RANGE for one that has few bands, or covers only a part of 400 to
    2480 nm. Whole specimens are held out to measure the skill, and the report sets it beside four other methods.
    """

    title, section = "Train a spectral model", SECTION
    figures = {"ACCURACY": "Share of held-out spectra right"}
    remarks = {"VERDICT": "What the held-out specimens show"}

    def parameters(self) -> list[p.Parameter]:
        return [
            p.file("LIBRARY", "Library", SPECTRUM_FILES),
            CubeParameter("CUBE", "Or a hyperspectral raster", optional=True),
            p.features("SITES", "With labelled points or polygons", p.SHAPES),
            p.field("CLASS_FIELD", "Field that names their mineral", "SITES", help="Blank: mineral."),
            p.choice("METHOD", "Method", defaults.SPECTRA_METHODS, help="published is the paper's network and recipe."),
            p.file(
                "SENSOR",
                "Train for this sensor's bands",
                BAND_FILES,
                help="A raster of the sensor, its ENVI header, or a list as for WAVELENGTHS.",
            ),
            p.text(
                "RANGE",
                "Wavelength range (nm)",
                help=f"Such as 2000-2450, or {' or '.join(defaults.SPECTRAL_RANGES)}. Blank: all.",
            ),
            *p.advanced(
                p.integer("FOLDS", "Validation folds", defaults.SPECTRA_FOLDS, 0, 20, "0 tests nothing."),
                *_cube_options(),
                shared.encoding(),
                shared.epochs(),
                shared.device(),
                shared.seed(),
            ),
            p.file_output("MODEL", "Model", p.MODEL_FILES, True),
            shared.report(usual=True),
        ]


class IdentifySpectra(EngineAlgorithm):
    """Names the mineral of each spectrum, with its confidence, the runners-up and the reference that it is most like.

    A spectrum unlike the model's minerals is 'unknown'. A mixture is named for its strongest absorber, which need not
    be its main mineral. The report plots each spectrum against its best reference.

    Columns beside the spectra, such as sample, hole, depth and coordinates, are copied to the answers.
    """

    title, section = "Identify spectra", SECTION
    figures = {"UNKNOWN_COUNT": "Unknown spectra"}

    def parameters(self) -> list[p.Parameter]:
        return [
            p.file("INPUT", "Spectra", SPECTRUM_FILES, True, "A library, or any file that 'Import spectra' reads."),
            p.file("MODEL", "Model", p.MODEL_FILES, True),
            *p.advanced(_min_likeness(), shared.encoding(), shared.device()),
            p.file_output("OUTPUT", "Answers", p.CSV_FILES, True),
            shared.report(usual=True),
        ]


class ClassifySpectra(EngineAlgorithm):
    """Maps the minerals of a core scan or an airborne or satellite cube. It must hold reflectance, not radiance.

    Wavelengths, widths, scale and bad bands come from the raster. Vegetation, shadow and ground unlike the model's
    minerals are 'unknown', with code 0.
    """

    title, section = "Map minerals in a cube", SECTION
    styles = {"OUTPUT": styles.classes, "CONFIDENCE": styles.confidence}
    figures = {"UNKNOWN_PERCENT": "Unknown pixels (%)"}

    def parameters(self) -> list[p.Parameter]:
        return [
            CubeParameter("INPUT", "Hyperspectral raster"),
            p.file("MODEL", "Model", p.MODEL_FILES, True),
            *p.advanced(_min_likeness(), *_cube_options(), shared.device()),
            p.raster_output("OUTPUT", "Minerals", True),
            p.raster_output("CONFIDENCE", "Confidence"),
            p.file_output("TABLE", "Share of each mineral", p.CSV_FILES),
        ]


class AbsorptionFeature(EngineAlgorithm):
    """Maps the position (nm) and depth of one absorption, such as white mica's near 2200 nm.

    The position follows a mineral's composition, and the depth its abundance and grain size. The depth is the share
    by which the spectrum falls below its upper hull, at the lowest point of a parabola through the nearest bands.
    """

    title, section = "Absorption position and depth", SECTION
    styles = {"OUTPUT": styles.components, "DEPTH": styles.values}

    def parameters(self) -> list[p.Parameter]:
        windows = ", ".join(f"{name} {low}-{high}" for name, (low, high) in defaults.ABSORPTIONS.items())
        return [
            CubeParameter("INPUT", "Hyperspectral raster"),
            p.choice("FEATURE", "Absorption", tuple(defaults.ABSORPTIONS), help=f"In nm: {windows}."),
            p.text("RANGE", "Or your own window (nm)", help="From shoulder to shoulder, such as 2120-2260."),
            p.number("MIN_DEPTH", "Least depth for a position", defaults.MIN_DEPTH, 0, 1),
            *p.advanced(*_cube_options()),
            p.raster_output("OUTPUT", "Position", True),
            p.raster_output("DEPTH", "Depth", usual=True),
        ]


class DemoSpectra(EngineAlgorithm):
    """Writes a simulated library, field spectra and cube, to try the spectral algorithms on."""

    title, section = "Make demo spectra", SECTION

    def parameters(self) -> list[p.Parameter]:
        return [*p.advanced(shared.seed()), p.folder_output("OUTPUT", "Folder")]
