"""The classes of a map: their codes, names and colours."""

import colorsys
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field

from ..engine.errors import InputError

BACKGROUND_NAMES = ("other", "background", "bg", "gangue", "resin", "unpainted", "none", "unknown")
COLOURS = [
    "#8a8a8a",
    "#f29e1f",
    "#3f6fd8",
    "#2fa84f",
    "#c2402a",
    "#39c6d6",
    "#f5e663",
    "#e07be0",
    "#8e52b5",
    "#a6d854",
    "#8c5a2b",
    "#17847a",
    "#ffb3b3",
    "#1f2f7a",
    "#b8b0ff",
    "#7a1f3d",
]
MAX_CODE = 65_534


@dataclass
class Entry:
    """`paint` is the colour that the user gave the class, as #rrggbb, or blank."""

    code: int
    name: str
    paint: str = ""

    @property
    def is_background(self) -> bool:
        return self.name.casefold() in BACKGROUND_NAMES

    @property
    def colour(self) -> str:
        """Beyond the table, hues step by the golden angle, so that near codes look unlike."""
        if self.paint or self.is_background:
            return self.paint or "#303030"
        if self.code < len(COLOURS):
            return COLOURS[self.code]
        shade = colorsys.hsv_to_rgb(
            self.code * 0.381966 % 1, (0.85, 0.55, 0.75)[self.code % 3], (0.95, 0.75)[self.code // 3 % 2]
        )
        return "#" + bytes(round(255 * part) for part in shade).hex()

    @property
    def rgb(self) -> tuple[int, ...]:
        return tuple(bytes.fromhex(self.colour[1:]))


def unnamed(code: int) -> str:
    return f"class {code}" if code else BACKGROUND_NAMES[0]


@dataclass
class Legend:
    """Arrays hold a class's place in `entries`; only files hold its code."""

    entries: list[Entry] = field(default_factory=list)

    @classmethod
    def unpack(cls, rows: Iterable[Sequence]) -> Legend:
        return cls([Entry(*row) for row in rows])

    def pack(self) -> list[list]:
        return [[entry.code, entry.name, entry.paint] for entry in self.entries]

    def __len__(self) -> int:
        return len(self.entries)

    @property
    def names(self) -> list[str]:
        return [entry.name for entry in self.entries]

    @property
    def codes(self) -> list[int]:
        return [entry.code for entry in self.entries]

    def place_of_code(self, code: float) -> int:
        """A code that is not there yet is added."""
        if code not in self.codes:
            if not 0 <= code <= MAX_CODE or code % 1:
                raise InputError(f"Class codes are whole numbers from 0 to {MAX_CODE:,}, and {code:g} is not one.")
            self.entries.append(Entry(int(code), unnamed(int(code))))
        return self.codes.index(int(code))

    def place_of_name(self, name: str, paint: str = "") -> int:
        """A name that is not there yet is added, with the next free code."""
        known = [text.casefold() for text in self.names]
        if name.casefold() in known:
            return known.index(name.casefold())
        is_zero = name.casefold() in BACKGROUND_NAMES and 0 not in self.codes
        self.entries.append(Entry(0 if is_zero else max(self.codes, default=0) + 1, name, paint))
        return len(self) - 1

    def with_entries_of(self, other: Legend) -> Legend:
        """These classes in their order, then the other's new ones. A code keeps its meaning."""
        merged = Legend.unpack(self.pack())
        for entry in other.entries:
            own = merged.entries[merged.place_of_code(entry.code)]
            names = {own.name.casefold(), entry.name.casefold()} - {unnamed(entry.code)}
            if len(names) > 1:
                raise InputError(f"Code {entry.code} is '{own.name}' in the model, but '{entry.name}' in the legend.")
            own.name = own.name if entry.name == unnamed(entry.code) else entry.name
            own.paint = entry.paint or own.paint
        return merged
