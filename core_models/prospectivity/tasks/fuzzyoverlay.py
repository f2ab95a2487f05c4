"""A score from the user's own rules."""

from ...specs.prospectivity import FuzzyOverlay
from ..fuzzy_mapping import map_rules


def run(job: FuzzyOverlay) -> None:
    map_rules(job.input, job.output, job.rules, job.operator, job.gamma)
