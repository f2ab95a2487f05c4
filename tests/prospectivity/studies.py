"""Ways into the engine that several test files need."""

from gossan.core_models.prospectivity.study import open_study
from gossan.core_models.specs.prospectivity import Labelling


def study_of(evidence, deposits, **labelling):
    return open_study(evidence, deposits, 0, Labelling(**labelling))
