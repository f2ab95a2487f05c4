"""Algorithms for photographs of polished sections."""

from typing import Any

from . import defaults, shared
from . import parameters as p
from .declaration import Algorithm, Settings
from .layer import Source

SKILL = {"MEAN_IOU": "Mean IoU", "ACCURACY": "Share of pixels right", "MODAL_ERROR": "Mean modal error (points)"}
LABELS_HELP = "One file for each photograph, with its name: a raster of class codes, a painted picture, or polygons."


def _legend() -> Any:
    return p.file("Legend", p.TABLE_FILES, help="A table with the columns code, name and colour.")


def _class_field() -> Any:
    return p.text("Field that names a polygon's mineral", help="Blank: mineral, class, label, name or code.")


def _unpainted() -> Any:
    help = "auto takes it as unlabelled if most of the painted minerals is left unpainted, and otherwise as other."
    return p.choice("What is not painted is", defaults.UNPAINTED, help=help)


def _pixel_size() -> Any:
    return p.length("Pixel size (µm)", "Blank: as the TIFF records it, or else grains are measured in pixels.")


def _table() -> Any:
    return p.file_output("Modal percentages, sizes and contacts", p.CSV_FILES)


class MicrographTraining(Settings):
    """How labels are read, and how a network is trained and validated on them."""

    method: str = p.choice(
        "Method",
        defaults.MICROGRAPH_METHODS,
        help="published is the paper's, and needs a GPU for hours.",
    )
    max_minutes: float = shared.max_minutes()
    start_model: str | None = shared.start_model()
    folds: int = p.advanced(
        p.integer(
            "Validation folds",
            1,
            0,
            20,
            "1 holds out a sixth of the photographs. More test them all, and share the time. 0 tests none.",
        )
    )
    encoder: str = p.advanced(shared.encoder(defaults.ENCODER))
    class_field: str = p.advanced(_class_field())
    unpainted: str = p.advanced(_unpainted())
    steps: int | None = p.advanced(shared.steps())
    device: str = p.advanced(shared.device())
    seed: int = p.advanced(shared.seed())


class GrainRules(Settings):
    """What counts as a grain, and as a contact between two."""

    min_pixels: int = p.advanced(
        p.integer(
            "Smallest grain (pixels)",
            defaults.MIN_GRAIN_PIXELS,
            1,
            help="Smaller ones count only in the percentages and contacts.",
        )
    )
    gap: int = p.advanced(p.integer("Widest line between touching grains (pixels)", defaults.CONTACT_GAP, 0, 50))


class TrainMicrograph(
    Algorithm,
    title="Train a micrograph model",
    figures=SKILL,
    remarks={"VERDICT": "What the held-out photographs show"},
):
    """Teaches a U-Net your minerals from labelled photographs of polished sections.

    Labels may be class codes, paint over the photograph, or polygons digitised over it in QGIS. Polygons need not
    cover the picture, but do outline some gangue and resin as 'other'. Whole photographs are held out to measure the
    skill, and the saved model then learns from them too.
    """

    images: str = p.folder("Folder of photographs", True)
    labels: str = p.folder("Folder of labels", True, LABELS_HELP)
    legend: str | None = _legend()
    training: MicrographTraining = MicrographTraining()
    model: str = p.file_output("Model", p.MODEL_FILES, True)
    report: str | None = shared.report(usual=True)


class SegmentMicrograph(Algorithm, title="Segment a micrograph"):
    """Names the mineral at every pixel of a photograph or mosaic, and measures the grains.

    Exposure, white balance and vignetting are evened out first. Use about the magnification that the model learned
    from. A mineral that it was never taught comes out as the nearest one that it was.
    """

    input: Source = p.raster("Photograph", True)
    model: str = p.file("Model", p.MODEL_FILES, True)
    pixel_size: float | None = _pixel_size()
    device: str = p.advanced(shared.device())
    output: str = p.raster_output("Minerals", True, style="classes")
    confidence: str | None = p.raster_output("Confidence", style="confidence")
    grains: str | None = p.vector_output("Grains", p.POLYGONS, style="grains")
    table: str | None = _table()
    report: str | None = shared.report(usual=True)


class MeasureGrains(Algorithm, title="Measure grains", figures={"GRAIN_COUNT": "Grains"}):
    """Outlines the grains in a raster of mineral codes, such as a segmentation that you have corrected.

    It gives each grain's size and shape, and each mineral's modal percentage, grain sizes and contacts. A grain is a
    connected patch of one mineral, so touching crystals of the same mineral are one grain.
    """

    input: Source = p.raster("Mineral codes", True)
    pixel_size: float | None = _pixel_size()
    legend: str | None = _legend()
    rules: GrainRules = GrainRules()
    output: str = p.vector_output("Grains", p.POLYGONS, True, style="grains")
    table: str | None = _table()
    report: str | None = shared.report(usual=True)


class EvaluateMicrograph(Algorithm, title="Evaluate a micrograph model", figures=SKILL):
    """Tests a model on labelled photographs.

    It gives a confusion matrix, and each mineral's accuracy, precision, recall and IoU. Areas are summed over the
    photographs. It warns if the model learned from any of them.
    """

    images: str = p.folder("Folder of photographs", True)
    labels: str = p.folder("Folder of labels", True, LABELS_HELP)
    legend: str | None = _legend()
    model: str = p.file("Model", p.MODEL_FILES, True)
    class_field: str = p.advanced(_class_field())
    unpainted: str = p.advanced(_unpainted())
    device: str = p.advanced(shared.device())
    output: str = p.file_output("Measures and confusion matrix", p.CSV_FILES, True)
    report: str | None = shared.report(usual=True)


class DemoMicrographs(Algorithm, title="Make demo micrographs"):
    """Writes simulated polished sections with painted labels and a legend, to try the micrograph algorithms on."""

    seed: int = p.advanced(shared.seed())
    output: str = p.folder_output("Folder")
