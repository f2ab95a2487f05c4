"""Algorithms for photographs of polished sections."""

from ...core_models import defaults
from .. import parameters as p
from .. import styles
from ..algorithm import EngineAlgorithm
from . import shared

SECTION = "Micrographs"
SKILL = {"MEAN_IOU": "Mean IoU", "ACCURACY": "Share of pixels right", "MODAL_ERROR": "Mean modal error (points)"}


def _labelled() -> list[p.Parameter]:
    help = "One file for each photograph, with its name: a raster of class codes, a painted picture, or polygons."
    return [
        p.folder("IMAGES", "Folder of photographs", True),
        p.folder("LABELS", "Folder of labels", True, help),
        _legend(),
    ]


def _legend() -> p.Parameter:
    return p.file("LEGEND", "Legend", p.TABLE_FILES, help="A table with the columns code, name and colour.")


def _class_field() -> p.Parameter:
    return p.text(
        "CLASS_FIELD", "Field that names a polygon's mineral", help="Blank: mineral, class, label, name or code."
    )


def _unpainted() -> p.Parameter:
    help = "auto takes it as unlabelled if most of the painted minerals is left unpainted, and otherwise as other."
    return p.choice("UNPAINTED", "What is not painted is", defaults.UNPAINTED, help=help)


def _pixel_size() -> p.Parameter:
    return p.length(
        "PIXEL_SIZE", "Pixel size (µm)", "Blank: as the TIFF records it, or else grains are measured in pixels."
    )


def _table() -> p.Parameter:
    return p.file_output("TABLE", "Modal percentages, sizes and contacts", p.CSV_FILES)


class TrainMicrograph(EngineAlgorithm):
    """Teaches a U-Net your minerals from labelled photographs of polished sections.

    Labels may be class codes, paint over the photograph, or polygons digitised over it in QGIS. Polygons need not
    cover the picture, but do outline some gangue and resin as 'other'. Whole photographs are held out to measure the
    skill, and the saved model then learns from them too.
    """

    title, section = "Train a micrograph model", SECTION
    figures = SKILL
    remarks = {"VERDICT": "What the held-out photographs show"}

    def parameters(self) -> list[p.Parameter]:
        return [
            *_labelled(),
            p.choice(
                "METHOD",
                "Method",
                defaults.MICROGRAPH_METHODS,
                help="published is the paper's, and needs a GPU for hours.",
            ),
            shared.max_minutes(),
            shared.start_model(),
            *p.advanced(
                p.integer(
                    "FOLDS",
                    "Validation folds",
                    1,
                    0,
                    20,
                    "1 holds out a sixth of the photographs. More test them all, and share the time. 0 tests none.",
                ),
                shared.encoder(defaults.ENCODER),
                _class_field(),
                _unpainted(),
                shared.steps(),
                shared.device(),
                shared.seed(),
            ),
            p.file_output("MODEL", "Model", p.MODEL_FILES, True),
            shared.report(usual=True),
        ]


class SegmentMicrograph(EngineAlgorithm):
    """Names the mineral at every pixel of a photograph or mosaic, and measures the grains.

    Exposure, white balance and vignetting are evened out first. Use about the magnification that the model learned
    from. A mineral that it was never taught comes out as the nearest one that it was.
    """

    title, section = "Segment a micrograph", SECTION
    styles = {"OUTPUT": styles.classes, "CONFIDENCE": styles.confidence, "GRAINS": styles.grains}

    def parameters(self) -> list[p.Parameter]:
        return [
            p.raster("INPUT", "Photograph", True),
            p.file("MODEL", "Model", p.MODEL_FILES, True),
            _pixel_size(),
            *p.advanced(shared.device()),
            p.raster_output("OUTPUT", "Minerals", True),
            p.raster_output("CONFIDENCE", "Confidence"),
            p.vector_output("GRAINS", "Grains", p.POLYGONS),
            _table(),
            shared.report(usual=True),
        ]


class MeasureGrains(EngineAlgorithm):
    """Outlines the grains in a raster of mineral codes, such as a segmentation that you have corrected.

    It gives each grain's size and shape, and each mineral's modal percentage, grain sizes and contacts. A grain is a
    connected patch of one mineral, so touching crystals of the same mineral are one grain.
    """

    title, section = "Measure grains", SECTION
    styles = {"OUTPUT": styles.grains}
    figures = {"GRAIN_COUNT": "Grains"}

    def parameters(self) -> list[p.Parameter]:
        return [
            p.raster("INPUT", "Mineral codes", True),
            _pixel_size(),
            _legend(),
            *p.advanced(
                p.integer(
                    "MIN_PIXELS",
                    "Smallest grain (pixels)",
                    defaults.MIN_GRAIN_PIXELS,
                    1,
                    help="Smaller ones count only in the percentages and contacts.",
                ),
                p.integer("GAP", "Widest line between touching grains (pixels)", defaults.CONTACT_GAP, 0, 50),
            ),
            p.vector_output("OUTPUT", "Grains", p.POLYGONS, True),
            _table(),
            shared.report(usual=True),
        ]


class EvaluateMicrograph(EngineAlgorithm):
    """Tests a model on labelled photographs.

    It gives a confusion matrix, and each mineral's accuracy, precision, recall and IoU. Areas are summed over the
    photographs. It warns if the model learned from any of them.
    """

    title, section = "Evaluate a micrograph model", SECTION
    figures = SKILL

    def parameters(self) -> list[p.Parameter]:
        return [
            *_labelled(),
            p.file("MODEL", "Model", p.MODEL_FILES, True),
            *p.advanced(_class_field(), _unpainted(), shared.device()),
            p.file_output("OUTPUT", "Measures and confusion matrix", p.CSV_FILES, True),
            shared.report(usual=True),
        ]


class DemoMicrographs(EngineAlgorithm):
    """Writes simulated polished sections with painted labels and a legend, to try the micrograph algorithms on."""

    title, section = "Make demo micrographs", SECTION

    def parameters(self) -> list[p.Parameter]:
        return [*p.advanced(shared.seed()), p.folder_output("OUTPUT", "Folder")]
