"""Algorithms that score ground and choose targets."""

from ...core_models import defaults
from .. import parameters as p
from .. import styles
from ..algorithm import EngineAlgorithm
from . import shared

SKILL = {"AUC": "AUC", **{f"FOUND_{share}": f"Share of deposits in the best {share}%" for share in defaults.SHARES}}
VERDICT = {"VERDICT": "The validation in words"}
TARGETS = {"TARGET_COUNT": "Number of targets", "THRESHOLD": "Lowest score in a target"}
MAPS = {"OUTPUT": styles.score, "UNCERTAINTY": styles.values, "FLAGS": styles.flags}


def check_values() -> p.Parameter:
    help = "Refuses a band that is in other units, rescaled, or from another fit of principal components."
    return p.switch("CHECK_VALUES", "Check that the bands mean what they did in training", True, help)


class Prospectivity(EngineAlgorithm):
    section = "Prospectivity"


class MapProspectivity(Prospectivity):
    """Makes a prospectivity map, ranked targets and a report from samples, magnetics, geology and known deposits.
    Any one kind of evidence is enough.

    It kriges the samples, grids flight lines, reduces the magnetics to the pole if it has the field direction or
    survey date, and adds their continuations and derivatives. It then trains a model, tests it on hidden ground, and
    scores every cell.

    The score ranks ground. It is not a probability. Read the report's verdict before trusting the map.
    """

    title = "Map prospectivity"
    styles = {**MAPS, "TARGETS": styles.targets, "STACK": styles.values}
    figures, remarks = SKILL | TARGETS, VERDICT

    def parameters(self) -> list[p.Parameter]:
        return [
            shared.deposits(),
            p.features("SAMPLES", "Geochemical samples", p.POINTS),
            shared.assay_fields("SAMPLES"),
            p.raster("MAGNETICS", "Magnetic grid"),
            p.features("FLIGHT_LINES", "Flight lines, in place of a grid", p.POINTS),
            p.field("FLIGHT_FIELD", "Magnetic field of the flight lines", "FLIGHT_LINES"),
            *shared.field_direction(),
            p.layers("EVIDENCE", "More rasters, geology and faults", p.LAYERS),
            *shared.geology(),
            shared.cell_size("from the rasters' cells and the spacing of the samples and lines"),
            *shared.targeting(),
            *shared.training(),
            *p.advanced(
                p.field("LINE_FIELD", "Line number", "FLIGHT_LINES"),
                shared.negatives(),
                shared.level_by("SAMPLES"),
                shared.level_apart(),
                shared.score_gaps(),
            ),
            p.raster_output("OUTPUT", "Prospectivity score", True),
            p.vector_output("TARGETS", "Targets", p.POLYGONS, usual=True),
            shared.report(usual=True),
            p.file_output("MODEL", "Model", p.MODEL_FILES),
            *shared.doubt_outputs(),
            p.raster_output("STACK", "Evidence stack"),
        ]


class DemoSurvey(Prospectivity):
    """Writes a simulated copper district to try Gossan on: 25 elements, flight lines, a magnetic grid, barren
    look-alikes, known deposits, and withheld ones for the map to find. Nothing in it is real.
    """

    title = "Simulate a demo survey"

    def parameters(self) -> list[p.Parameter]:
        return [*p.advanced(shared.seed()), p.folder_output("OUTPUT", "Folder")]


class TrainProspectivity(Prospectivity):
    """Learns what the ground around known deposits looks like, and saves it as a model.

    Spatial validation hides blocks of ground in turn, and reports how many of their deposits the model finds, beside
    a plain random forest and the distance to known deposits. The log says when the model is no better than those.
    """

    title = "Train a prospectivity model"
    figures, remarks = SKILL, VERDICT

    def parameters(self) -> list[p.Parameter]:
        return [
            shared.stack_input(),
            shared.deposits(),
            *shared.training(),
            *p.advanced(*shared.targeting()),
            p.file_output("MODEL", "Model", p.MODEL_FILES, True),
            shared.report(usual=True),
        ]


class PredictProspectivity(Prospectivity):
    """Scores every cell of a stack with a trained model, from 0 to 1. The score ranks ground; it is not a probability.

    The stack needs the model's bands, by name, and its cell size. The uncertainty is how much the model's members
    disagree. The flags are 1 on ground unlike any in training, and 2 where a layer was missing.
    """

    title = "Predict prospectivity"
    styles = MAPS

    def parameters(self) -> list[p.Parameter]:
        return [
            shared.stack_input(),
            p.file("MODEL", "Model", p.MODEL_FILES, True),
            *p.advanced(shared.score_gaps(), check_values(), shared.device()),
            p.raster_output("OUTPUT", "Prospectivity score", True),
            *shared.doubt_outputs(),
        ]


class DelineateTargets(Prospectivity):
    """Outlines the best-scoring share of the ground as targets P-1, P-2 and so on, ranked by their peak score.

    With the known deposits, each target is marked as known or new. With the model and its stack, each names the
    layers that drive it.
    """

    title = "Delineate targets"
    styles = {"OUTPUT": styles.targets}
    figures = TARGETS

    def parameters(self) -> list[p.Parameter]:
        return [
            p.raster("INPUT", "Score", True),
            shared.deposits(required=False),
            *shared.targeting(),
            *p.advanced(
                p.band(),
                p.raster("UNCERTAINTY", "Uncertainty"),
                p.raster("FLAGS", "Flags"),
                p.file("MODEL", "Model", p.MODEL_FILES),
                p.raster("EVIDENCE", "The model's evidence stack"),
                check_values(),
            ),
            p.vector_output("OUTPUT", "Targets", p.POLYGONS, True),
        ]


class ValidateProspectivity(Prospectivity):
    """Tests any score raster against any deposits: the prediction-rate curve, AUC, and the share found in the best
    5, 10 and 20% of the ground, with intervals.

    Deposits that trained a Gossan map are left out. For any other map, give only deposits that played no part in it.
    """

    title = "Validate a prospectivity map"
    figures, remarks = SKILL, VERDICT

    def parameters(self) -> list[p.Parameter]:
        return [
            p.raster("INPUT", "Score", True),
            shared.deposits(),
            *p.advanced(
                p.band(),
                p.features("AREA", "Test only inside", p.OUTLINES),
                p.switch("LOWER_IS_BETTER", "Low scores are best"),
            ),
            p.file_output("OUTPUT", "Report", p.HTML_FILES, True),
            p.file_output("CURVE", "Prediction-rate curve", p.CSV_FILES),
        ]


class FuzzyOverlay(Prospectivity):
    """Scores ground from your own rules, for districts with no known deposits.

    Write one rule a band. 'Cu: high' rises from the band's median to its 98th percentile. 'faults_distance: low 200
    3000' is best at 200 and worst at 3000. 'geology: basalt=0.9, granite=0.3' grades categories.
    """

    title = "Fuzzy overlay"
    styles = {"OUTPUT": styles.score}

    def parameters(self) -> list[p.Parameter]:
        return [
            shared.stack_input(),
            p.text("RULES", "Rules", lines=True, help="Separated by lines or semicolons. Blank: every number high."),
            p.choice("OPERATOR", "Operator", defaults.FUZZY_OPERATORS),
            *p.advanced(p.number("GAMMA", "Gamma", defaults.FUZZY_GAMMA, 0, 1, "0 is the product, and 1 the sum.")),
            p.raster_output("OUTPUT", "Fuzzy score", True),
        ]


class CompareSettings(Prospectivity):
    """Repeats the published experiments on your data: components, window, kernels, stride, batch, inputs and cell size.

    One setting changes at a time. The report gives each one's skill on hidden ground, with the maps side by side.
    All seven experiments train about 90 networks, so choose a few on a laptop.
    """

    title = "Compare settings"
    styles = {"MAPS": styles.score}

    def parameters(self) -> list[p.Parameter]:
        return [
            shared.stack_input(),
            shared.deposits(),
            p.choices("EXPERIMENTS", "Experiments", defaults.EXPERIMENTS, defaults.EXPERIMENTS),
            *p.advanced(
                p.choice("METHOD", "Method", defaults.WINDOW_METHODS),
                shared.training_area(),
                shared.epochs(),
                shared.device(),
                shared.seed(),
            ),
            p.file_output("OUTPUT", "Report", p.HTML_FILES, True),
            p.file_output("TABLE", "Table of skill", p.CSV_FILES),
            p.raster_output("MAPS", "Maps, a band a setting"),
        ]
