"""The whole chain: samples, magnetics and geology to a map, targets and a report."""

from tempfile import TemporaryDirectory

from ...engine import journal
from ...specs.prospectivity import MapProspectivity
from ..gathering import gather_evidence
from ..mapping import map_and_report, train


def run(job: MapProspectivity) -> dict[str, object]:
    with TemporaryDirectory(ignore_cleanup_errors=True) as scratch:
        with journal.stage(0, 0.3):
            inputs = gather_evidence(job, scratch)
        with journal.stage(0.3, 0.75):
            fit = train(job, inputs)
        with journal.stage(0.75, 1):
            targets = map_and_report(
                job, inputs, fit, job.output, job.targets, job.uncertainty, job.flags, job.score_gaps
            )
    return fit.model.findings.results() | targets
