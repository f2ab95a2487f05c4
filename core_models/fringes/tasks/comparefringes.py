"""One set of fringes against a reference."""

from ...formats.csv_output import save_table
from ...specs.fringes import CompareFringes
from ..extraction import compare_layers
from ..hrtem import Micrograph


def run(job: CompareFringes) -> dict[str, float]:
    image = Micrograph.read(job.image, job.pixel_size)
    agreement, sets = compare_layers(job.input, job.reference, image, job.region, job.min_length)
    save_table(job.output, ["measure", "value"], agreement.figures().items())
    if job.report:
        from ..report import write_comparison

        write_comparison(job.report, job, image, agreement, sets)
    return agreement.figures()
