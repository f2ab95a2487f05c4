"""From an HRTEM image to its fringes, and from two sets of fringes to their agreement."""

from collections.abc import Callable, Mapping
from pathlib import Path

from ..engine import journal
from ..engine.errors import InputError
from ..formats.tables import headed_rows
from ..specs.fringes import Tracing
from ..specs.layer import Source, as_layer
from .field import Field
from .fringe_lines import read_lines, region_mask
from .hrtem import Micrograph
from .lattice import has_lattice
from .lines import Line, clipped, long_enough
from .matching import Agreement, compare
from .measures import SHEET_CLASSES

type Find = Callable[[Field], list[Line]]
type SheetClasses = str | Path | Mapping[str, float] | None


def extract_lines(image: Micrograph, find: Find, region: Source | None, tracing: Tracing) -> list[Line]:
    pixel, inside = image.known_pixel, region_mask(region, image.grid)
    field = Field.of(image.grey, pixel, tracing.fringes == "bright")
    if tracing.check_lattice and not has_lattice(field, image.name, pixel):
        journal.warn(
            f"'{image.name}' shows no lattice: no spacing repeats in it more than in noise, so nothing is traced. "
            "Check PIXEL_SIZE and the focus. To trace it anyway, turn CHECK_LATTICE off."
        )
        return []
    with journal.stage(0.1, 0.7):
        lines = field.to_image(find(field))
    if not (lines := long_enough(clipped(lines, inside) if region else lines, pixel, tracing.min_length)):
        journal.warn("No fringe was found. Check PIXEL_SIZE, and that the image resolves 0.34 nm.")
    return lines


def compare_layers(
    found: Source, reference: Source, image: Micrograph, region: Source | None, min_length: float
) -> tuple[Agreement, list[list[Line]]]:
    """Also the lines that were compared: those found, and then the reference's."""
    pixel, inside = image.known_pixel, region_mask(region, image.grid)
    sets = [long_enough(clipped(read_lines(own, image.grid), inside), pixel, min_length) for own in (found, reference)]
    if not sets[1]:
        raise InputError(
            f"'{as_layer(reference).name}' has no fringe of {min_length:g} nm or more there. Check PIXEL_SIZE and "
            "REGION."
        )
    return compare(sets[0], sets[1], inside)[0], sets


def sheet_classes(source: SheetClasses) -> Mapping[str, float]:
    """Each class by its shortest fringe in nanometres, from short to long."""
    if not source:
        return SHEET_CLASSES
    limits = source if isinstance(source, Mapping) else _read_classes(Path(source))
    return dict(sorted(limits.items(), key=lambda item: item[1]))


def _read_classes(path: Path) -> dict[str, float]:
    rows = headed_rows(path, {"name": ("name", "class"), "from": ("from_nm", "from", "min_nm", "min")})
    try:
        limits = {row["name"]: float(row["from"].replace(",", ".")) for _, row in rows or []}
    except KeyError, ValueError:
        limits = {}
    if not limits:
        raise InputError(f"'{path.name}' needs the columns name and from_nm, with a length on every row.")
    return limits
