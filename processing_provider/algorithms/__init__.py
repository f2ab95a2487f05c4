"""The algorithms, in the order that the work goes."""

from .evidence import Pca, Stack
from .fringes import CompareFringes, ExtractFringes, FringeBaseMap, SimulateFringes, TrainFringes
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
from .setup import CheckEngine, InstallEngine
from .spectra import AbsorptionFeature, ClassifySpectra, DemoSpectra, IdentifySpectra, ImportSpectra, TrainSpectra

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
    ImportSpectra,
    TrainSpectra,
    IdentifySpectra,
    ClassifySpectra,
    AbsorptionFeature,
    DemoSpectra,
    ExtractFringes,
    TrainFringes,
    CompareFringes,
    FringeBaseMap,
    SimulateFringes,
    InstallEngine,
    CheckEngine,
)
