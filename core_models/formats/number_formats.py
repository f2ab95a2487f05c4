"""Excel's number formats, where they change a cell's meaning: 0.012 shown as 1.2%, or 0.5 shown as <0.5."""

import operator
import re
from functools import lru_cache
from pathlib import Path
from zipfile import ZipFile

from ..geochemistry.units import concentration_unit

COMPARISONS = {"<": operator.lt, "<=": operator.le, ">": operator.gt, ">=": operator.ge, "=": operator.eq}
# Text in quotes, an escaped character, padding, and a colour, locale or condition in brackets.
_PART = re.compile(r'"[^"]*"|\\.|[_*].|\[[^\]]*\]|.')
_CONDITION = re.compile(r"\[(<=?|>=?|=)\s*(-?[\d.]+)\]")


def has_telling_formats(path: Path) -> bool:
    """Whether the workbook has a format in percent or with text. Reading every cell's format is slow."""
    with ZipFile(path) as archive:
        styles = b"".join(archive.read(name) for name in archive.namelist() if name.endswith("styles.xml"))
    return bool(re.search(rb'numFmtId="(?:9|10)"|formatCode="[^"]*(?:[%>]|&lt;|&gt;|&quot;|\\\\p)', styles))


@lru_cache(256)
def _sections(number_format: str) -> list[list[str]]:
    sections: list[list[str]] = [[]]
    for part in _PART.findall(number_format):
        if part == ";":
            sections.append([])
        else:
            sections[-1].append(part)
    return sections


def _section(value: float, number_format: str) -> list[str]:
    """A format has sections for positive numbers, negative ones and zero, unless they state other conditions."""
    sections = _sections(number_format)[:3]
    conditions = [next(filter(None, map(_CONDITION.fullmatch, parts)), None) for parts in sections]
    if any(conditions):
        holds = (not own or COMPARISONS[own[1]](value, float(own[2])) for own in conditions)
        return next((parts for parts, applies in zip(sections, holds, strict=True) if applies), [])
    place = 1 if value < 0 else 2 if value == 0 else 0
    return sections[place if place < len(sections) else 0]


def shown(value: object, number_format: str | None) -> object:
    """The value, or text such as '<0.5' or '1.2%' if its format shows a sign or a unit. No digit is lost."""
    if isinstance(value, bool) or not isinstance(value, int | float) or number_format in (None, "General"):
        return value
    parts = [part for part in _section(value, number_format) if part[0] not in "[_*"]
    has_digits = any(part in "0#?G" for part in parts)
    text = "".join(part.strip('"').removeprefix("\\") for part in parts if part not in "0#?.,").strip()
    text = text.replace("General", "").strip()
    sign = text[:1] if text[:1] in ("<", ">", "≤", "≥") else ""
    if sign and not has_digits:
        return text
    unit = text.removeprefix(sign).strip()
    if not (sign or concentration_unit(unit)):
        return value
    number = (abs(value) if sign else value) * (100 if "%" in parts else 1)
    return f"{sign}{number:.12g}{unit if concentration_unit(unit) else ''}"
