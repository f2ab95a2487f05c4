"""Algorithms for reflectance spectra and hyperspectral rasters."""

from typing import Any

from . import defaults, shared
from . import parameters as p
from .declaration import Algorithm, Settings
from .layer import Source

SPECTRUM_FILES = "Spectra (*.csv *.xlsx *.txt *.asc *.tab *.asd *.sed *.sig *.sli *.hdr *.tsg)"
BAND_FILES = "Headers and lists (*.hdr *.txt *.csv)"
WINDOWS_HELP = ", ".join(f"{name} {low}-{high}" for name, (low, high) in defaults.ABSORPTIONS.items())


def _min_likeness() -> Any:
    help = "Such as 0.8, to answer 'unknown' more readily. Blank: each mineral's own limit."
    return p.number("Least likeness to a reference", None, 0, 1, help)


class Calibration(Settings):
    """What a hyperspectral raster may not say of itself."""

    wavelengths: str | None = p.advanced(
        p.file(
            "The raster's wavelengths",
            BAND_FILES,
            help="If it has none: an ENVI header, or a line for each band with its centre and optionally its width.",
        )
    )
    scale: float | None = p.advanced(
        p.number(
            "Value of a perfect reflector",
            low=1e-6,
            help="Blank: from the header, else 1, 100, 10000 or 65535 by the values.",
        )
    )


class Training(Settings):
    """Which network is trained, on which bands, and how it is validated."""

    method: str = p.choice("Method", defaults.SPECTRA_METHODS, help="published is the paper's network and recipe.")
    sensor: str | None = p.file(
        "Train for this sensor's bands",
        BAND_FILES,
        help="A raster of the sensor, its ENVI header, or a list as for WAVELENGTHS.",
    )
    range: str = p.text(
        "Wavelength range (nm)",
        help=f"Such as 2000-2450, or {' or '.join(defaults.SPECTRAL_RANGES)}. Blank: all.",
    )
    folds: int = p.advanced(p.integer("Validation folds", defaults.SPECTRA_FOLDS, 0, 20, "0 tests nothing."))
    epochs: int | None = p.advanced(shared.epochs())
    device: str = p.advanced(shared.device())
    seed: int = p.advanced(shared.seed())


class Absorption(Settings):
    """Which absorption is measured."""

    feature: str = p.choice("Absorption", tuple(defaults.ABSORPTIONS), help=f"In nm: {WINDOWS_HELP}.")
    range: str = p.text("Or your own window (nm)", help="From shoulder to shoulder, such as 2120-2260.")
    min_depth: float = p.number("Least depth for a position", defaults.MIN_DEPTH, 0, 1)


class ImportSpectra(Algorithm, title="Import spectra", figures={"SPECTRUM_COUNT": "Spectra"}):
    """Gathers spectra into a library: a CSV with the columns mineral and specimen, then one for each wavelength in nm.

    It reads ASD, Spectral Evolution, SVC and TSG files, ENVI libraries, USGS, ECOSTRESS and RELAB text, and tables.
    Other columns, such as hole, depth and coordinates, are kept. In a folder, files that hold no reflectance are left
    out and named. Spectrometer files take their subfolder's name as their mineral, or their row of an index.csv with
    the column file.
    """

    input: str | None = p.file("File", SPECTRUM_FILES, help="Scripts may give a folder here too.")
    folder: str | None = p.folder("Or a folder of files")
    encoding: str = p.advanced(shared.encoding())
    output: str = p.file_output("Library", p.CSV_FILES, True)


class TrainSpectra(
    Algorithm,
    title="Train a spectral model",
    figures={"ACCURACY": "Share of held-out spectra right"},
    remarks={"VERDICT": "What the held-out specimens show"},
):
    """Teaches a dilated CNN the minerals of a library, or of labelled places on a hyperspectral raster.

    One model serves most instruments. Give SENSOR or RANGE for one that has few bands, or covers only a part of 400 to
    2480 nm. Whole specimens are held out to measure the skill, and the report sets it beside four other methods.
    """

    library: str | None = p.file("Library", SPECTRUM_FILES)
    cube: Source | None = p.cube("Or a hyperspectral raster")
    sites: Source | None = p.features("With labelled points or polygons", p.SHAPES)
    class_field: str = p.field("Field that names their mineral", "SITES", help="Blank: mineral.")
    training: Training = Training()
    calibration: Calibration = Calibration()
    encoding: str = p.advanced(shared.encoding())
    model: str = p.file_output("Model", p.MODEL_FILES, True)
    report: str | None = shared.report(usual=True)


class IdentifySpectra(Algorithm, title="Identify spectra", figures={"UNKNOWN_COUNT": "Unknown spectra"}):
    """Names the mineral of each spectrum, with its confidence, the runners-up and the reference that it is most like.

    A spectrum unlike the model's minerals is 'unknown'. A mixture is named for its strongest absorber, which need not
    be its main mineral. The report plots each spectrum against its best reference.

    Columns beside the spectra, such as sample, hole, depth and coordinates, are copied to the answers.
    """

    input: str = p.file("Spectra", SPECTRUM_FILES, True, "A library, or any file that 'Import spectra' reads.")
    model: str = p.file("Model", p.MODEL_FILES, True)
    min_likeness: float | None = p.advanced(_min_likeness())
    encoding: str = p.advanced(shared.encoding())
    device: str = p.advanced(shared.device())
    output: str = p.file_output("Answers", p.CSV_FILES, True)
    report: str | None = shared.report(usual=True)


class ClassifySpectra(Algorithm, title="Map minerals in a cube", figures={"UNKNOWN_PERCENT": "Unknown pixels (%)"}):
    """Maps the minerals of a core scan or an airborne or satellite cube. It must hold reflectance, not radiance.

    Wavelengths, widths, scale and bad bands come from the raster. Vegetation, shadow and ground unlike the model's
    minerals are 'unknown', with code 0.
    """

    input: Source = p.cube("Hyperspectral raster", True)
    model: str = p.file("Model", p.MODEL_FILES, True)
    min_likeness: float | None = p.advanced(_min_likeness())
    calibration: Calibration = Calibration()
    device: str = p.advanced(shared.device())
    output: str = p.raster_output("Minerals", True, style="classes")
    confidence: str | None = p.raster_output("Confidence", style="confidence")
    table: str | None = p.file_output("Share of each mineral", p.CSV_FILES)


class AbsorptionFeature(Algorithm, title="Absorption position and depth"):
    """Maps the position (nm) and depth of one absorption, such as white mica's near 2200 nm.

    The position follows a mineral's composition, and the depth its abundance and grain size. The depth is the share
    by which the spectrum falls below its upper hull, at the lowest point of a parabola through the nearest bands.
    """

    input: Source = p.cube("Hyperspectral raster", True)
    absorption: Absorption = Absorption()
    calibration: Calibration = Calibration()
    output: str = p.raster_output("Position", True, style="components")
    depth: str | None = p.raster_output("Depth", usual=True, style="values")


class DemoSpectra(Algorithm, title="Make demo spectra"):
    """Writes a simulated library, field spectra and cube, to try the spectral algorithms on."""

    seed: int = p.advanced(shared.seed())
    output: str = p.folder_output("Folder")
