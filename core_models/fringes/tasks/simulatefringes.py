"""A simulated HRTEM image with its exact fringes."""

from ...specs.fringes import SimulateFringes
from ..fringe_lines import save_lines
from ..measures import measure
from ..simulated_image import simulate_image


def run(job: SimulateFringes) -> dict[str, int]:
    image, lines = simulate_image(job.scene, job.imaging, job.seed)
    image.save(job.output)
    if job.truth:
        save_lines(job.truth, lines, measure(lines, image.known_pixel), image.grid)
    return {"fringe_count": len(lines)}
