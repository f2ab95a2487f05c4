"""Algorithms for lattice fringes in HRTEM images of coal and other carbons."""

from ...core_models import defaults
from .. import parameters as p
from .. import styles
from ..algorithm import EngineAlgorithm
from . import shared

SECTION = "Fringes"
PER_FRINGE = {"FRINGE_PRECISION": "Precision, fringe by fringe", "FRINGE_RECALL": "Recall, fringe by fringe"}


def _pixel_size() -> p.Parameter:
    return p.length("PIXEL_SIZE", "Pixel size (nm)", "Blank: as the DM3, DM4 or TIFF file records it.")


def _polarity() -> p.Parameter:
    return p.choice("FRINGES", "The fringes are", defaults.POLARITIES, help="They are dark near Scherzer focus.")


def _region() -> p.Parameter:
    return p.features("REGION", "Region", p.POLYGONS, help="Drawn over the image. Blank: all of it.")


def _min_length() -> p.Parameter:
    return p.number("MIN_LENGTH", "Shortest fringe (nm)", defaults.MIN_FRINGE, 0, 100)


def _check_lattice() -> p.Parameter:
    help = "Noise and a wrong pixel size both give plausible lines. Turn it off only if you can see the layers."
    return p.switch("CHECK_LATTICE", "Check for the spacing of carbon", True, help)


class ExtractFringes(EngineAlgorithm):
    """Traces each lattice fringe as a line, with its length, direction, tortuosity, spacing, stack and sheet class.

    With no model it uses the classical chain. Vacuum and scale bars are left out. QGIS cannot show DM3 and DM4 files,
    so for those also save IMAGE, which the lines lie over.
    """

    title, section = "Extract fringes", SECTION
    styles = {"OUTPUT": styles.fringes}
    figures = {"FRINGE_COUNT": "Fringes", "MEAN_LENGTH": "Mean length (nm)", "MEAN_SPACING": "Mean spacing (nm)"}

    def parameters(self) -> list[p.Parameter]:
        return [
            p.hrtem("INPUT"),
            _pixel_size(),
            _polarity(),
            _region(),
            p.file("MODEL", "Model", p.MODEL_FILES, help="From 'Train a fringe model'."),
            *p.advanced(
                _min_length(),
                p.file("CLASSES", "Sheet classes", p.TABLE_FILES, help="A table with the columns name and from_nm."),
                p.layers("OTHERS", "Fringes of other images", p.LINES, help="The report sets them side by side."),
                _check_lattice(),
                shared.device(),
            ),
            p.vector_output("OUTPUT", "Fringes", p.LINES, True),
            p.raster_output("IMAGE", "The image as a TIFF"),
            shared.report(usual=True),
        ]


class TrainFringes(EngineAlgorithm):
    """Teaches a network to find fringes. With no images it learns from simulated ones, and needs no labels.

    To suit it to your microscope, correct its lines on a few images and continue from it. Digitise every fringe in one
    part of each image, as lines or polygons; the rest of the image is not used.
    """

    title, section = "Train a fringe model", SECTION
    figures = PER_FRINGE
    remarks = {"VERDICT": "What the test images show"}

    def parameters(self) -> list[p.Parameter]:
        methods = (
            "unet finds centre lines, and is the best. mask_rcnn is a light Mask R-CNN. published is the paper's, "
            "for a GPU."
        )
        return [
            p.folder("IMAGES", "Folder of images"),
            p.folder("LABELS", "Folder of labels", help="A vector file named like each image, or a COCO .json file."),
            _pixel_size(),
            _polarity(),
            p.choice("METHOD", "Method", defaults.FRINGE_METHODS, help=methods),
            shared.max_minutes(),
            shared.start_model(),
            *p.advanced(_check_lattice(), shared.encoder(None), shared.steps(), shared.device(), shared.seed()),
            p.file_output("MODEL", "Model", p.MODEL_FILES, True),
            p.folder_output("COCO", "The labels as COCO tiles", False),
            shared.report(usual=True),
        ]


class CompareFringes(EngineAlgorithm):
    """Scores fringes against a reference on the same image, and sets their distributions side by side.

    It gives accuracy, precision, recall and IoU of lines drawn 3 pixels wide, and precision and recall fringe by
    fringe. Two fringes match if 80% of each lies within 2 pixels of the other.
    """

    title, section = "Compare fringes", SECTION
    figures = {
        "ACCURACY": "Pixel accuracy",
        "PRECISION": "Pixel precision",
        "RECALL": "Pixel recall",
        "IOU": "Pixel IoU",
        **PER_FRINGE,
        "LENGTH_PRECISION": "Share of the length that lies on the reference",
        "LENGTH_RECALL": "Share of the reference's length that is found",
    }

    def parameters(self) -> list[p.Parameter]:
        return [
            p.features("INPUT", "Fringes", p.SHAPES, True),
            p.features("REFERENCE", "Reference lines or polygons", p.SHAPES, True),
            p.hrtem("IMAGE"),
            _pixel_size(),
            _region(),
            *p.advanced(_min_length()),
            p.file_output("OUTPUT", "Measures", p.CSV_FILES, True),
            shared.report(usual=True),
        ]


class FringeBaseMap(EngineAlgorithm):
    """Makes a base map to digitise fringes over: the darkest natural-breaks classes of grey, with cleaned edges."""

    title, section = "Fringe base map", SECTION
    styles = {"OUTPUT": styles.classes}

    def parameters(self) -> list[p.Parameter]:
        return [
            p.hrtem("INPUT"),
            _polarity(),
            *p.advanced(
                p.integer("CLASSES", "Classes of grey", defaults.GREY_CLASSES, 2, 50),
                p.integer("KEPT", "Classes kept as fringe", defaults.KEPT_GREY_CLASSES, 1, 49),
            ),
            p.raster_output("OUTPUT", "Base map", True),
        ]


class SimulateFringes(EngineAlgorithm):
    """Makes a simulated HRTEM image of carbon with dark fringes, and the exact line of each. Real images are harder."""

    title, section = "Simulate fringes", SECTION
    styles = {"TRUTH": styles.fringes}
    figures = {"FRINGE_COUNT": "Fringes"}

    def parameters(self) -> list[p.Parameter]:
        usual, against = defaults.Imaging(), "Against the fringes' own contrast."
        return [
            p.number(
                "ORDER", "Order", defaults.SIMULATED_ORDER, 0, 1, "0 is a disordered coal, and 1 nearly graphite."
            ),
            p.integer("SIZE", "Side (pixels)", defaults.SIMULATED_SIZE, 32, 4096),
            p.number("PIXEL_SIZE", "Pixel size (nm)", defaults.SIMULATED_PIXEL),
            *p.advanced(
                p.number("COVER", "Share that is not vacuum (%)", 100, 5, 100),
                p.number("DEFOCUS", "Underfocus (nm)", usual.defocus, 10, 60, "At 200 kV, with Cs of 0.5 mm."),
                p.number("RESOLUTION", "Resolution (nm)", usual.resolution, 0.1, 0.5),
                p.number("OVERLAP", "Sheets above and below", usual.overlap, 0, 3, against),
                p.number("AMORPHOUS", "Amorphous carbon", usual.amorphous, 0, 3, against),
                p.number("NOISE", "Camera noise", usual.noise, 0, 3, against),
                shared.seed(),
            ),
            p.raster_output("OUTPUT", "Simulated image", True),
            p.vector_output("TRUTH", "True fringes", p.LINES, usual=True),
        ]
