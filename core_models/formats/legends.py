"""A legend from a table."""

import re
from collections.abc import Mapping
from pathlib import Path

from matplotlib.colors import is_color_like, to_hex

from ..engine.errors import InputError
from ..learning.legend import Legend
from .tables import headed_rows

HEADINGS = {
    "code": ("code", "value", "id", "class_id", "class code", "index"),
    "name": ("name", "mineral", "class", "class_name", "label"),
    "colour": ("colour", "color", "paint", "rgb", "hex"),
    "red": ("red", "r"),
    "green": ("green", "g"),
    "blue": ("blue", "b"),
}
# Painters mean the pure colour; the web's green is half as bright.
PAINT_NAMES = {"green": "#00ff00"}

type LegendLike = str | Path | Mapping[int, str] | None


def read_legend(source: LegendLike) -> Legend:
    """From a file, or from the name of each code. With neither, the legend is empty."""
    if not isinstance(source, Mapping):
        return _read_table(source) if source else Legend()
    legend = Legend()
    for code, name in source.items():
        if isinstance(code, str) or not isinstance(name, str) or name.casefold() in map(str.casefold, legend.names):
            raise InputError(f"The legend has {code!r}: {name!r}. Give each code its own name, as in {{1: 'pyrite'}}.")
        legend.entries[legend.place_of_code(code)].name = name
    return legend


def _read_table(path: str | Path) -> Legend:
    file, legend, rows = Path(path).name, Legend(), headed_rows(Path(path), HEADINGS)
    if not rows:
        raise InputError(f"The legend '{file}' needs rows under the column names name, and code or colour or both.")
    for line, row in rows:
        name, code, where = row.get("name", ""), row.get("code"), f"Line {line} of '{file}'"
        if not name or not (code is None or re.fullmatch(r"\d+(\.0*)?", code)):
            raise InputError(f"{where} needs a name, and a whole number as its code.")
        paint = _paint(
            row.get("colour") or " ".join(row.get(key, "") for key in ("red", "green", "blue")).strip(), where
        )
        if name.casefold() in map(str.casefold, legend.names) or (code and float(code) in legend.codes):
            raise InputError(f"{where} repeats a name or a code.")
        entry = legend.entries[legend.place_of_name(name) if code is None else legend.place_of_code(float(code))]
        entry.name, entry.paint = name, paint
    return legend


def _paint(text: str, where: str) -> str:
    if levels := re.fullmatch(r"(?:rgb)?\(?(\d+)[ ,;]+(\d+)[ ,;]+(\d+)\)?", text):
        text = "#" + "".join(f"{int(level):02x}" for level in levels.groups())
    elif re.fullmatch("[0-9a-fA-F]{6}", text):
        text = f"#{text}"
    if text and not is_color_like(text):
        raise InputError(f"{where} has the colour '{text}'. Write it as #ff0000, 255 0 0 or red.")
    return text and PAINT_NAMES.get(text.casefold(), to_hex(text))
