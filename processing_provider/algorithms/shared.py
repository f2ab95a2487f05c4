"""Parameters that several algorithms have."""

from ...core_models import defaults
from .. import parameters as p
from ..parameters import Parameter


def cell_size(blank: str) -> Parameter:
    return p.length("CELL_SIZE", "Cell size (m)", f"Blank: {blank}.")


def template() -> Parameter:
    return p.raster("TEMPLATE", "Match the grid of", help="The output gets this raster's CRS, extent and cells.")


def max_distance() -> Parameter:
    help = "Cells further than this from any point are nodata. Blank: wide enough to leave no holes in the survey."
    return p.length("MAX_DISTANCE", "Greatest distance from a point (m)", help)


def report(usual: bool = False) -> Parameter:
    return p.file_output("REPORT", "Report", p.HTML_FILES, usual=usual)


def coordinates() -> list[Parameter]:
    help = "Blank: the pair of columns that their names and values point to."
    return [
        p.text("X_FIELD", "Easting or longitude column", help=help),
        p.text("Y_FIELD", "Northing or latitude column", help=help),
        p.crs("CRS of the coordinates"),
    ]


def text_options() -> list[Parameter]:
    return p.advanced(
        p.choice(
            "DECIMAL_MARK", "Decimal mark", defaults.DECIMAL_MARKS, help="Needed only if no number in the file tells."
        ),
        encoding(),
    )


def encoding() -> Parameter:
    return p.text("ENCODING", "Text encoding", defaults.ENCODING, help="Such as cp1252, gb18030 or utf-16.")


def changes_table() -> Parameter:
    return p.file_output("TABLE", "Table of changes", p.CSV_FILES)


def assay_fields(parent: str) -> Parameter:
    return p.field("FIELDS", "Assay fields", parent, several=True, help="Blank: all that are measurements.")


def negatives(default: str = "") -> Parameter:
    help = (
        "detection_limit: in a concentration, -0.5 means below 0.5, and becomes 0.25. values: negatives are real. "
        "auto: they are limits only in a concentration whose negatives take a few round or repeated values."
    )
    return p.choice("NEGATIVES", "Negative numbers are", defaults.NEGATIVES, default, help)


def level_by(parent: str) -> Parameter:
    help = "A batch, survey or lithology field. Its groups are shifted so that they agree where they meet."
    return p.field("LEVEL_BY", "Level by", parent, help=help)


def level_apart() -> Parameter:
    help = "Matches their medians, which also removes any real difference between them."
    return p.switch("LEVEL_APART", "Also level groups that do not meet", help=help)


def field_direction() -> list[Parameter]:
    return [
        p.number("INCLINATION", "Field inclination (degrees)", None, -90, 90, "Positive downwards."),
        p.number("DECLINATION", "Field declination (degrees)", None, -360, 360, "Clockwise from true north."),
        p.text(
            "SURVEY_DATE",
            "Survey date",
            help="Such as 1998-06-30 or 1998. Gives the direction from the IGRF if that is blank.",
        ),
    ]


def geology() -> list[Parameter]:
    return [
        p.text(
            "CATEGORY_FIELD",
            "Field that names the polygons' units",
            help="For several polygon layers, list their fields with commas. 'none' gives inside and outside.",
        ),
        *p.advanced(
            p.layers("CATEGORIES", "Rasters of category codes", p.RASTERS, help="Never interpolated or scaled."),
            p.switch("DETECT_CATEGORIES", "Recognise other rasters of codes by their look", True),
            p.layers("STRUCTURES", "Contacts and other shapes, as distance and density", p.SHAPES),
            p.length("DENSITY_RADIUS", "Radius for density (m)", f"Blank: {defaults.DENSITY_RADIUS_CELLS} cells."),
        ),
    ]


def stack_input() -> Parameter:
    return p.raster("INPUT", "Evidence stack", True)


def deposits(required: bool = True) -> Parameter:
    return p.features("DEPOSITS", "Known deposits", p.SHAPES, required)


def training_area() -> Parameter:
    help = "Deposits and unlabelled ground are taken only from inside these polygons."
    return p.features("TRAINING_AREA", "Training area", p.OUTLINES, help=help)


def device() -> Parameter:
    return p.choice("DEVICE", "Device", defaults.DEVICES, help="auto: an NVIDIA GPU, else an Apple GPU, else the CPU.")


def seed() -> Parameter:
    return p.integer("SEED", "Random seed", defaults.SEED, high=2**31 - 1)


def epochs() -> Parameter:
    help = "Epochs for published, and steps for the other networks. Blank: the method's own."
    return p.integer("EPOCHS", "Length of training", low=1, help=help)


def training() -> list[Parameter]:
    own = "Blank: the method's own."
    return [
        p.choice(
            "METHOD",
            "Method",
            defaults.METHODS,
            help="ensemble joins cnn and forest. published is the paper's CNN and recipe, and is slow; "
            "patches is that network trained quickly.",
        ),
        p.choice("VALIDATION", "Validation", defaults.VALIDATIONS, help="spatial hides blocks of ground in turn."),
        *p.advanced(
            training_area(),
            p.field("WEIGHT_FIELD", "Deposit weight", "DEPOSITS", help="Such as 3 for a mine and 1 for a showing."),
            p.features("BARREN", "Known barren sites", p.SHAPES),
            p.length("BLOCK_SIZE", "Validation block size (m)", "Blank: a tenth of the area's side."),
            p.number("BUFFER", "Buffer around hidden blocks (m)", help="Blank: an eighth of a block."),
            p.integer(
                "WINDOW",
                "Window (cells)",
                low=3,
                high=defaults.MAX_WINDOW,
                help=f"The widest view of the ground. {own}",
            ),
            p.integer("KERNELS", "Kernels in each convolution", low=1, high=512, help=own),
            p.integer("STRIDE", "Stride", defaults.Training.stride, 1, 16, "For patches and published."),
            p.text(
                "COMPONENTS",
                "Principal components",
                help="For patches and published: a count, or two for the geochemistry and the rest, such as 14+2. "
                f"Blank: {defaults.PUBLISHED_COMPONENTS}.",
            ),
            p.integer("BATCH_SIZE", "Batch size", low=2, high=4096, help=own),
            epochs(),
            p.number("LEARNING_RATE", "Learning rate", None, 1e-6, 1, own),
            device(),
            seed(),
        ),
    ]


def targeting() -> list[Parameter]:
    return [
        p.number("AREA_PERCENT", "Share of the ground to target (%)", defaults.AREA_PERCENT, 1e-6, 100),
        *p.advanced(
            p.number("MIN_AREA", "Smallest target (km²)"),
            p.features("PERMITTED", "Permitted ground", p.OUTLINES, help="The share is then of this ground."),
            p.features("EXCLUDED", "Excluded ground", p.OUTLINES),
            p.number("MINE_BUFFER", "Leave out ground within this distance of known deposits (m)"),
        ),
    ]


def score_gaps() -> Parameter:
    help = "A missing layer is given its typical value, and the cell is flagged."
    return p.switch("SCORE_GAPS", "Also score cells that lack a layer", help=help)


def doubt_outputs(usual: bool = False) -> list[Parameter]:
    return [p.raster_output("UNCERTAINTY", "Uncertainty", usual=usual), p.raster_output("FLAGS", "Flags")]


def max_minutes() -> Parameter:
    help = "Training fits its schedule to this, and ends sooner if there is little to learn from."
    return p.number("MAX_MINUTES", "Time allowed (minutes)", defaults.MAX_MINUTES, 0.01, 1e5, help)


def steps() -> Parameter:
    return p.integer(
        "STEPS", "Training steps", low=1, help="In place of the time allowed, so that a run can be repeated."
    )


def start_model() -> Parameter:
    return p.file("START_MODEL", "Continue from", p.MODEL_FILES, help="An earlier model to teach further.")


def encoder(default: str | None) -> Parameter:
    help = "A ResNet's name on huggingface.co, downloaded once; a folder with its model.safetensors; or none."
    return p.text("ENCODER", "Pretrained encoder", default, help=help)
