"""Algorithms for lattice fringes in HRTEM images of coal and other carbons."""

from collections.abc import Sequence
from typing import Any

from . import defaults, shared
from . import parameters as p
from .declaration import Algorithm, Settings
from .layer import Source

PER_FRINGE = {"FRINGE_PRECISION": "Precision, fringe by fringe", "FRINGE_RECALL": "Recall, fringe by fringe"}
METHODS_HELP = (
    "unet finds centre lines, and is the best. mask_rcnn is a light Mask R-CNN. published is the paper's, for a GPU."
)
AGAINST_HELP = "Against the fringes' own contrast."


def _pixel_size() -> Any:
    return p.length("Pixel size (nm)", "Blank: as the DM3, DM4 or TIFF file records it.")


def _polarity() -> Any:
    return p.choice("The fringes are", defaults.POLARITIES, help="They are dark near Scherzer focus.")


def _region() -> Any:
    return p.features("Region", p.POLYGONS, help="Drawn over the image. Blank: all of it.")


def _min_length() -> Any:
    return p.number("Shortest fringe (nm)", defaults.MIN_FRINGE, 0, 100)


def _check_lattice() -> Any:
    help = "Noise and a wrong pixel size both give plausible lines. Turn it off only if you can see the layers."
    return p.switch("Check for the spacing of carbon", True, help)


class Tracing(Settings):
    """How an image is read, and which of its lines are kept."""

    pixel_size: float | None = _pixel_size()
    fringes: str = _polarity()
    min_length: float = p.advanced(_min_length())
    check_lattice: bool = p.advanced(_check_lattice())


class FringeTraining(Settings):
    """How labelled images are read, and how a network is trained on them."""

    pixel_size: float | None = _pixel_size()
    fringes: str = _polarity()
    method: str = p.choice("Method", defaults.FRINGE_METHODS, help=METHODS_HELP)
    max_minutes: float = shared.max_minutes()
    start_model: str | None = shared.start_model()
    check_lattice: bool = p.advanced(_check_lattice())
    encoder: str = p.advanced(shared.encoder(None))
    steps: int | None = p.advanced(shared.steps())
    device: str = p.advanced(shared.device())
    seed: int = p.advanced(shared.seed())


class ExtractFringes(
    Algorithm,
    title="Extract fringes",
    figures={"FRINGE_COUNT": "Fringes", "MEAN_LENGTH": "Mean length (nm)", "MEAN_SPACING": "Mean spacing (nm)"},
):
    """Traces each lattice fringe as a line, with its length, direction, tortuosity, spacing, stack and sheet class.

    With no model it uses the classical chain. Vacuum and scale bars are left out. QGIS cannot show DM3 and DM4 files,
    so for those also save IMAGE, which the lines lie over.
    """

    input: Source = p.hrtem()
    tracing: Tracing = Tracing()
    region: Source | None = _region()
    model: str | None = p.file("Model", p.MODEL_FILES, help="From 'Train a fringe model'.")
    classes: str | None = p.advanced(
        p.file("Sheet classes", p.TABLE_FILES, help="A table with the columns name and from_nm.")
    )
    others: Sequence[Source] = p.advanced(
        p.layers("Fringes of other images", p.LINES, help="The report sets them side by side.")
    )
    device: str = p.advanced(shared.device())
    output: str = p.vector_output("Fringes", p.LINES, True, style="fringes")
    image: str | None = p.raster_output("The image as a TIFF")
    report: str | None = shared.report(usual=True)


class TrainFringes(
    Algorithm, title="Train a fringe model", figures=PER_FRINGE, remarks={"VERDICT": "What the test images show"}
):
    """Teaches a network to find fringes. With no images it learns from simulated ones, and needs no labels.

    To suit it to your microscope, correct its lines on a few images and continue from it. Digitise every fringe in one
    part of each image, as lines or polygons; the rest of the image is not used.
    """

    images: str | None = p.folder("Folder of images")
    labels: str | None = p.folder("Folder of labels", help="A vector file named like each image, or a COCO .json file.")
    training: FringeTraining = FringeTraining()
    model: str = p.file_output("Model", p.MODEL_FILES, True)
    coco: str | None = p.folder_output("The labels as COCO tiles", False)
    report: str | None = shared.report(usual=True)


class CompareFringes(
    Algorithm,
    title="Compare fringes",
    figures={
        "ACCURACY": "Pixel accuracy",
        "PRECISION": "Pixel precision",
        "RECALL": "Pixel recall",
        "IOU": "Pixel IoU",
        **PER_FRINGE,
        "LENGTH_PRECISION": "Share of the length that lies on the reference",
        "LENGTH_RECALL": "Share of the reference's length that is found",
    },
):
    """Scores fringes against a reference on the same image, and sets their distributions side by side.

    It gives accuracy, precision, recall and IoU of lines drawn 3 pixels wide, and precision and recall fringe by
    fringe. Two fringes match if 80% of each lies within 2 pixels of the other.
    """

    input: Source = p.features("Fringes", p.SHAPES, True)
    reference: Source = p.features("Reference lines or polygons", p.SHAPES, True)
    image: Source = p.hrtem()
    pixel_size: float | None = _pixel_size()
    region: Source | None = _region()
    min_length: float = p.advanced(_min_length())
    output: str = p.file_output("Measures", p.CSV_FILES, True)
    report: str | None = shared.report(usual=True)


class GreyBreaks(Settings):
    """Which grey levels a base map shows as fringe."""

    fringes: str = _polarity()
    classes: int = p.advanced(p.integer("Classes of grey", defaults.GREY_CLASSES, 2, 50))
    kept: int = p.advanced(p.integer("Classes kept as fringe", defaults.KEPT_GREY_CLASSES, 1, 49))


class FringeBaseMap(Algorithm, title="Fringe base map"):
    """Makes a base map to digitise fringes over: the darkest natural-breaks classes of grey, with cleaned edges."""

    input: Source = p.hrtem()
    breaks: GreyBreaks = GreyBreaks()
    output: str = p.raster_output("Base map", True, style="classes")


class Imaging(Settings):
    """How a simulated HRTEM image is taken."""

    defocus: float = p.advanced(p.number("Underfocus (nm)", 42.0, 10, 60, "At 200 kV, with Cs of 0.5 mm."))
    resolution: float = p.advanced(p.number("Resolution (nm)", 0.25, 0.1, 0.5))
    overlap: float = p.advanced(p.number("Sheets above and below", 0.3, 0, 3, AGAINST_HELP))
    amorphous: float = p.advanced(p.number("Amorphous carbon", 0.45, 0, 3, AGAINST_HELP))
    noise: float = p.advanced(p.number("Camera noise", 0.25, 0, 3, AGAINST_HELP))


class Scene(Settings):
    """What a simulated HRTEM image shows."""

    order: float = p.number("Order", defaults.SIMULATED_ORDER, 0, 1, "0 is a disordered coal, and 1 nearly graphite.")
    size: int = p.integer("Side (pixels)", defaults.SIMULATED_SIZE, 32, 4096)
    pixel_size: float = p.number("Pixel size (nm)", defaults.SIMULATED_PIXEL)
    cover: float = p.advanced(p.number("Share that is not vacuum (%)", 100, 5, 100))


class SimulateFringes(Algorithm, title="Simulate fringes", figures={"FRINGE_COUNT": "Fringes"}):
    """Makes a simulated HRTEM image of carbon with dark fringes, and the exact line of each. Real images are harder."""

    scene: Scene = Scene()
    imaging: Imaging = Imaging()
    seed: int = p.advanced(shared.seed())
    output: str = p.raster_output("Simulated image", True)
    truth: str | None = p.vector_output("True fringes", p.LINES, usual=True, style="fringes")
