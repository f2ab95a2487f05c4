"""The algorithms, in the order that the work goes."""

from .evidence import Pca, Stack
from .geochemistry import ImportAssays, Krige
from .magnetics import (
    DirectionalDerivative,
    GridFlightLines,
    ImportGrid,
    ImportLines,
    MagneticFilters,
    PowerSpectrum,
    ReduceToPole,
    UpwardContinuation,
)
from .micrographs import DemoMicrographs, EvaluateMicrograph, MeasureGrains, SegmentMicrograph, TrainMicrograph
from .prospectivity import (
    CompareSettings,
    DelineateTargets,
    DemoSurvey,
    FuzzyOverlay,
    MapProspectivity,
    PredictProspectivity,
    TrainProspectivity,
    ValidateProspectivity,
)

ALGORITHMS = (
    MapProspectivity,
    DemoSurvey,
    TrainProspectivity,
    PredictProspectivity,
    DelineateTargets,
    ValidateProspectivity,
    FuzzyOverlay,
    CompareSettings,
    ImportAssays,
    Krige,
    ImportLines,
    ImportGrid,
    GridFlightLines,
    ReduceToPole,
    UpwardContinuation,
    DirectionalDerivative,
    MagneticFilters,
    PowerSpectrum,
    Stack,
    Pca,
    TrainMicrograph,
    SegmentMicrograph,
    MeasureGrains,
    EvaluateMicrograph,
    DemoMicrographs,
)
