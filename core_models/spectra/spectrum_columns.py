"""The columns that stand beside spectra, such as sample, hole, depth and coordinates."""

import re
from collections.abc import Iterable, Sequence
from decimal import Decimal

from ..formats.csv_output import save_table
from ..formats.naming import distinct
from .library import Library

OWN = ("mineral", "specimen")
MINERAL_HEADINGS = ("mineral|矿物", "mineralname|矿物名称", "class", "label")
_NUMBER = "(?:id|no|nr|num|number|name|code)"
SPECIMEN_HEADINGS = (
    f"specimen{_NUMBER}?",
    f"(?:sample|samp){_NUMBER}?|样品(?:编?号|名称)?|样号",
    "id",
    "name",
    f"(?:file|spectrum|spectra|spec|scan){_NUMBER}?",
)
IDENTIFIER = re.compile(rf"{'|'.join(SPECIMEN_HEADINGS)}|.*(?:hole|id|number|name|code)")


def key_of(heading: str) -> str:
    return re.sub(r"[\W_]+", "", heading).casefold()


def heading_among(headings: Iterable[str], patterns: Sequence[str]) -> str | None:
    """The heading that fits the earliest pattern."""
    keys = {heading: key_of(heading) for heading in headings}
    return next((heading for pattern in patterns for heading, key in keys.items() if re.fullmatch(pattern, key)), None)


def names_and_attributes(
    columns: dict[str, list[str]], otherwise: list[str]
) -> tuple[list[str], list[str], dict[str, list[str]]]:
    """Minerals, specimens (`otherwise` if no column names them) and the rest. Sample_ID also keeps its own column."""
    mineral, specimen = (heading_among(columns, patterns) for patterns in (MINERAL_HEADINGS, SPECIMEN_HEADINGS))
    return (
        columns[mineral] if mineral else [""] * len(otherwise),
        columns[specimen] if specimen else otherwise,
        {heading: texts for heading, texts in columns.items() if heading.casefold() not in OWN},
    )


def with_decimal_points(heading: str, texts: list[str], has_decimal_commas: bool) -> list[str]:
    """Outputs are separated by commas, so a depth of 12,5 must become 12.5. A sample's number is left alone."""
    filled = [text for text in texts if text]
    if IDENTIFIER.fullmatch(key_of(heading)) or not all(re.fullmatch(r"[-+]?\d+(,\d+)?", text) for text in filled):
        return texts
    if has_decimal_commas or any(re.search(r",(?!\d{3}$)", text) for text in filled):
        return [text.replace(",", ".") for text in texts]
    return texts


def save_beside(path: str, library: Library, header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    """A row for each spectrum, after its names and attributes. An attribute named as one of `header` gets a _2."""
    carried = distinct([*OWN, *header, *library.attributes])[len(OWN) + len(header) :]
    beside = zip(library.minerals, library.specimens, *library.attributes.values(), strict=True)
    save_table(
        path,
        [*OWN, *carried, *header],
        ([*map(_as_saved, texts), *row] for texts, row in zip(beside, rows, strict=True)),
    )


def _as_saved(text: str) -> str | Decimal:
    """As text, a southern latitude would be guarded against being run as a formula. A Decimal keeps its digits."""
    return Decimal(text) if re.fullmatch(r"-(0|[1-9][0-9]*)|[-+][0-9]*\.[0-9]+([eE][-+]?[0-9]{1,3})?", text) else text
