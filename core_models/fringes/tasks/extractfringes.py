"""One measured line for each lattice fringe in an HRTEM image."""

import numpy as np

from ...geo.vectors import Features
from ...specs.fringes import ExtractFringes
from ..classical import classical_fringes
from ..extraction import extract_lines, sheet_classes
from ..fringe_lines import save_lines
from ..hrtem import Micrograph
from ..measures import measure

COMPARED_FIELDS = ("length_nm", "orientation", "tortuosity", "spacing_nm", "stack_layers")


def run(job: ExtractFringes) -> dict[str, float]:
    find, remark = classical_fringes, "Found by the classical chain: band-pass, threshold, skeleton and pruning."
    if job.model:
        from ...learning.model_file import load_model
        from ..model import FringeModel

        model = load_model(job.model, FringeModel, job.device)
        find, remark = model.finder.find, f"Found by a trained model. {model.verdict}"
    classes = sheet_classes(job.classes)
    others = [
        (layer.name, {name: layer.column(name).astype(float) for name in COMPARED_FIELDS})
        for layer in map(Features, job.others)
    ]
    image = Micrograph.read(job.input, job.tracing.pixel_size)
    lines = extract_lines(image, find, job.region, job.tracing)
    measures = measure(lines, image.known_pixel, classes)
    save_lines(job.output, lines, measures, image.grid)
    image.save(job.image)
    if job.report:
        from ..report import write_extraction

        write_extraction(job.report, job, image, lines, [(image.name, measures), *others], classes, remark)
    means = {
        f"mean_{name}": float(np.nanmean(measures[f"{name}_nm"]))
        for name in ("length", "spacing")
        if np.isfinite(measures[f"{name}_nm"]).any()
    }
    return {"fringe_count": len(lines), **means}
