"""One measured line for each lattice fringe in an HRTEM image."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np

from ...engine import journal
from ...engine.errors import InputError, require_choice
from ...formats.naming import distinct
from ...formats.tables import headed_rows
from ...geo.vectors import Features
from ...specs import defaults
from ...specs.layer import Source
from ..classical import classical_fringes
from ..field import Field
from ..fringe_lines import region_mask, save_lines
from ..hrtem import Micrograph
from ..lattice import has_lattice
from ..lines import clipped, length
from ..measures import SHEET_CLASSES, measure

NUMBERS = ("length_nm", "orientation", "tortuosity", "spacing_nm", "stack_layers")


def run(
    input: Source,
    output: str,
    pixel_size: float | None = None,
    region: Source | None = None,
    model: str | None = None,
    fringes: str = defaults.POLARITIES[0],
    min_length: float = defaults.MIN_FRINGE,
    classes: str | None = None,
    others: Sequence[Source] = (),
    device: str = defaults.DEVICES[0],
    image: str | None = None,
    report: str | None = None,
    check_lattice: bool = True,
) -> dict[str, float]:
    require_choice("FRINGES", fringes, defaults.POLARITIES)
    find, remark = classical_fringes, "Found by the classical chain: band-pass, threshold, skeleton and pruning."
    if model:
        from ...learning.model_file import load_model
        from ..model import FringeModel

        trained = load_model(model, FringeModel, device)
        find, remark = trained.finder.find, f"Found by a trained model. {trained.verdict}"
    with journal.recorded_problems() as problems:
        sizes, earlier = (
            _read_classes(Path(classes)) if classes else SHEET_CLASSES,
            [Features(other) for other in others],
        )
        compared = [{name: layer.column(name).astype(float) for name in NUMBERS} for layer in earlier]
        micrograph = Micrograph.read(input, pixel_size)
        pixel, inside = micrograph.known_pixel, region_mask(region, micrograph.grid)
        field = Field.of(micrograph.grey, pixel, fringes == "bright")
        is_lattice = not check_lattice or has_lattice(field, micrograph.name, pixel)
        with journal.stage(0.1, 0.7):
            lines = field.to_image(find(field)) if is_lattice else []
        lines = [line for line in (clipped(lines, inside) if region else lines) if length(line) * pixel >= min_length]
        if not is_lattice:
            journal.warn(
                f"'{micrograph.name}' shows no lattice: no spacing repeats in it more than in noise, so nothing is "
                "traced. Check PIXEL_SIZE and the focus. To trace it anyway, turn CHECK_LATTICE off."
            )
        elif not lines:
            journal.warn("No fringe was found. Check PIXEL_SIZE, and that the image resolves 0.34 nm.")
        measures = measure(lines, pixel, sizes)
        save_lines(output, lines, measures, micrograph.grid)
        micrograph.save(image)
        if report:
            from ...reporting.page import Page
            from ...reporting.provenance import add_provenance
            from .. import report as parts

            page = Page(f"Lattice fringes of {micrograph.name}")
            page.paragraph(remark)
            parts.add_overlay(
                page, micrograph.grey, [lines], f"The {fringes} fringes that were traced, with a close-up."
            )
            page.heading("Measures")
            names = distinct([micrograph.name, *(layer.name for layer in earlier)])
            parts.add_distributions(page, dict(zip(names, [measures, *compared], strict=True)), sizes)
            if not classes:
                page.paragraph(
                    "These are the limits in common use after Van Niekerk and Mathews, not checked against their "
                    "table. CLASSES takes your own."
                )
            page.problems(problems)
            add_provenance(
                page,
                {
                    "input": micrograph.name,
                    "pixel_size": pixel,
                    "model": model,
                    "fringes": fringes,
                    "min_length": min_length,
                },
            )
            page.save(report)
    means = {
        f"mean_{name}": float(np.nanmean(measures[f"{name}_nm"]))
        for name in ("length", "spacing")
        if np.isfinite(measures[f"{name}_nm"]).any()
    }
    return {"fringe_count": len(lines), **means}


def _read_classes(path: Path) -> dict[str, float]:
    rows = headed_rows(path, {"name": ("name", "class"), "from": ("from_nm", "from", "min_nm", "min")})
    try:
        limits = {row["name"]: float(row["from"].replace(",", ".")) for _, row in rows or []}
    except KeyError, ValueError:
        limits = {}
    if not limits:
        raise InputError(f"'{path.name}' needs the columns name and from_nm, with a length on every row.")
    return dict(sorted(limits.items(), key=lambda item: item[1]))
