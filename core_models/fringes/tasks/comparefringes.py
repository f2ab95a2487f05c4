"""One set of fringes against a reference."""

from ...engine import journal
from ...engine.errors import InputError
from ...formats.csv_output import save_table
from ...formats.naming import distinct
from ...reporting.page import Page
from ...reporting.provenance import add_provenance
from ...specs import defaults
from ...specs.layer import Source, as_layer
from .. import report as parts
from ..fringe_lines import read_lines, region_mask
from ..hrtem import Micrograph
from ..lines import clipped, length
from ..matching import compare
from ..measures import SHEET_CLASSES, measure


def run(
    input: Source,
    reference: Source,
    image: Source,
    output: str,
    pixel_size: float | None = None,
    region: Source | None = None,
    min_length: float = defaults.MIN_FRINGE,
    report: str | None = None,
) -> dict[str, float]:
    with journal.recorded_problems() as problems:
        micrograph, layers = Micrograph.read(image, pixel_size), [as_layer(input), as_layer(reference)]
        pixel, inside = micrograph.known_pixel, region_mask(region, micrograph.grid)
        sets = [
            [line for line in clipped(read_lines(layer, micrograph.grid), inside) if length(line) * pixel >= min_length]
            for layer in layers
        ]
        if not sets[1]:
            raise InputError(
                f"'{layers[1].name}' has no fringe of {min_length:g} nm or more there. Check PIXEL_SIZE and REGION."
            )
        agreement, _ = compare(sets[0], sets[1], inside)
        save_table(output, ["measure", "value"], agreement.figures().items())
        if report:
            page, names = Page("Comparison of fringes"), distinct(layer.name for layer in layers)
            parts.add_agreement(page, {names[0]: agreement})
            parts.add_overlay(
                page, micrograph.grey, sets, f"{names[0]} in yellow, and the reference {names[1]} in blue."
            )
            page.heading("Side by side")
            parts.add_distributions(
                page, {name: measure(lines, pixel) for name, lines in zip(names, sets, strict=True)}, SHEET_CLASSES
            )
            page.problems(problems)
            add_provenance(
                page,
                {
                    "input": layers[0],
                    "reference": layers[1],
                    "image": micrograph.name,
                    "pixel_size": pixel,
                    "min_length": min_length,
                },
            )
            page.save(report)
    return agreement.figures()
