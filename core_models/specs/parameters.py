"""The kinds of parameter that a declaration can have.

Each function is typed as giving `Any`, because in a declaration it stands where the parameter's value will be.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from enum import StrEnum
from typing import Any

from .layer import GATAN_ENDINGS

MODEL_FILES = "Gossan models (*.safetensors)"
HTML_FILES = "HTML files (*.html)"
TABLE_FILES = "Tables (*.csv *.txt *.xlsx)"
CSV_FILES = "CSV files (*.csv)"


class Kind(StrEnum):
    FEATURES = "vector layer"
    RASTER = "raster"
    LAYERS = "layers"
    FILE = "file"
    FOLDER = "folder"
    FIELD = "field"
    BAND = "band"
    NUMBER = "number"
    INTEGER = "integer"
    CHOICE = "choice"
    TEXT = "text"
    SWITCH = "switch"
    CRS = "CRS"
    EXTENT = "extent"
    RASTER_OUTPUT = "output raster"
    VECTOR_OUTPUT = "output vector layer"
    FILE_OUTPUT = "output file"
    FOLDER_OUTPUT = "output folder"


class Holds(StrEnum):
    """What a layer must hold."""

    POINTS = "points"
    LINES = "lines"
    POLYGONS = "polygons"
    OUTLINES = "polygons or closed lines"
    SHAPES = "any shapes"
    POINTS_OR_TABLE = "points, or a table"
    RASTERS = "rasters"
    ANYTHING = "rasters or shapes"


POINTS, LINES, POLYGONS, OUTLINES, SHAPES, POINTS_OR_TABLE, RASTERS, ANYTHING = Holds
INPUT_KINDS = (Kind.FEATURES, Kind.RASTER, Kind.LAYERS, Kind.FILE, Kind.FOLDER)
OUTPUT_KINDS = (Kind.RASTER_OUTPUT, Kind.VECTOR_OUTPUT, Kind.FILE_OUTPUT, Kind.FOLDER_OUTPUT)


@dataclass(frozen=True)
class Parameter:
    kind: Kind
    label: str
    help: str = ""
    default: Any = None
    required: bool = False
    is_advanced: bool = False
    several: bool = False
    low: float = 0
    high: float = 0
    options: tuple[str, ...] = ()
    holds: Holds = Holds.SHAPES
    filters: str = ""  # for the dialog that picks a file
    endings: tuple[str, ...] = ()  # of files that go by their path where QGIS cannot open them as a raster
    parent: str = ""  # the layer that a field or a band belongs to
    lines: bool = False
    usual: bool = False  # an output that is ticked in the dialog, though scripts may leave it out
    style: str = ""  # a function in processing_provider/styles.py

    @property
    def is_input(self) -> bool:
        return self.kind in INPUT_KINDS

    @property
    def is_output(self) -> bool:
        return self.kind in OUTPUT_KINDS

    @property
    def blank_value(self) -> Any:
        """What the task gets when the parameter is not given."""
        if self.default is not None:
            return self.default
        return () if self.several else "" if self.kind in (Kind.TEXT, Kind.FIELD) else None


def advanced(parameter: Parameter) -> Any:
    return replace(parameter, is_advanced=True)


def features(label: str, holds: Holds, required: bool = False, help: str = "") -> Any:
    return Parameter(Kind.FEATURES, label, help, required=required, holds=holds)


def raster(label: str, required: bool = False, help: str = "") -> Any:
    return Parameter(Kind.RASTER, label, help, required=required)


def hrtem() -> Any:
    return Parameter(
        Kind.RASTER, "HRTEM image", "A raster, or a DM3 or DM4 file.", required=True, endings=GATAN_ENDINGS
    )


def cube(label: str, required: bool = False) -> Any:
    return Parameter(Kind.RASTER, label, required=required, endings=(".nc", ".nc4"))


def layers(label: str, holds: Holds, required: bool = False, help: str = "") -> Any:
    return Parameter(Kind.LAYERS, label, help, required=required, several=True, holds=holds)


def file(label: str, filters: str, required: bool = False, help: str = "") -> Any:
    return Parameter(Kind.FILE, label, help, required=required, filters=filters)


def files(label: str, required: bool = False, help: str = "") -> Any:
    return Parameter(Kind.FILE, label, help, required=required, several=True)


def folder(label: str, required: bool = False, help: str = "") -> Any:
    return Parameter(Kind.FOLDER, label, help, required=required)


def field(label: str, parent: str, several: bool = False, required: bool = False, help: str = "") -> Any:
    return Parameter(Kind.FIELD, label, help, required=required, several=several, parent=parent)


def band() -> Any:
    return Parameter(Kind.BAND, "Band", default=1, low=1, high=65_535, parent="INPUT")


def number(label: str, default: float | None = None, low: float = 0, high: float = 1e12, help: str = "") -> Any:
    return Parameter(Kind.NUMBER, label, help, default, low=low, high=high)


def length(label: str, help: str = "") -> Any:
    """A number above zero."""
    return number(label, low=1e-6, help=help)


def integer(label: str, default: int | None = None, low: int = 0, high: int = 10**9, help: str = "") -> Any:
    return Parameter(Kind.INTEGER, label, help, default, low=low, high=high)


def choice(label: str, options: Sequence[str], default: str = "", help: str = "") -> Any:
    return Parameter(Kind.CHOICE, label, help, default or options[0], options=tuple(options))


def choices(label: str, options: Sequence[str], default: Sequence[str] = (), help: str = "") -> Any:
    return Parameter(Kind.CHOICE, label, help, tuple(default) or None, several=True, options=tuple(options))


def text(label: str, default: str | None = None, lines: bool = False, help: str = "") -> Any:
    return Parameter(Kind.TEXT, label, help, default, lines=lines)


def switch(label: str, default: bool = False, help: str = "") -> Any:
    return Parameter(Kind.SWITCH, label, help, default)


def crs(label: str) -> Any:
    return Parameter(Kind.CRS, label)


def extent() -> Any:
    return Parameter(Kind.EXTENT, "Extent")


def raster_output(label: str, required: bool = False, usual: bool = False, style: str = "") -> Any:
    return Parameter(Kind.RASTER_OUTPUT, label, required=required, usual=usual, style=style)


def vector_output(label: str, holds: Holds, required: bool = False, usual: bool = False, style: str = "") -> Any:
    return Parameter(Kind.VECTOR_OUTPUT, label, required=required, usual=usual, holds=holds, style=style)


def file_output(label: str, filters: str, required: bool = False, usual: bool = False) -> Any:
    return Parameter(Kind.FILE_OUTPUT, label, required=required, usual=usual, filters=filters)


def folder_output(label: str, required: bool = True) -> Any:
    return Parameter(Kind.FOLDER_OUTPUT, label, required=required)
