"""Any score raster against any deposits."""

from ...engine import journal
from ...formats.csv_output import save_table
from ...specs.prospectivity import ValidateProspectivity
from ..reports.skill import write_map_test
from ..validation.finished_map import assess_map


def run(job: ValidateProspectivity) -> dict[str, object]:
    test = assess_map(job.input, job.deposits, job.band, job.area, job.lower_is_better)
    write_map_test(job, test)
    journal.info(f"{test.assessment.headline}.")
    test.assessment.verdict().announce()
    plain = test.assessment.plain[test.map_name]
    curve = [(percent, 100 * plain.found(percent)[0]) for percent in range(101)]
    save_table(job.curve, ["ground_percent", "deposits_percent"], curve)
    return test.assessment.results()
