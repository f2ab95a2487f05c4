"""The names of a raster's codes, from its attribute table or its list of categories."""

import html
import re
from contextlib import suppress
from typing import NamedTuple

import rasterio.shutil
from rasterio.io import DatasetReader, MemoryFile

# GDAL's numbers for a column's type and usage.
TEXT, NAME_USAGE, VALUE_USAGE, RANGE_USAGES = "2", "2", "5", ("3", "4")
VALUE_COLUMN = re.compile(r"value|code|id|gridcode", re.IGNORECASE)
NAME_COLUMNS = ("name", "unit|formation|lith|rock|geol|class|label|categ", "desc")


class Column(NamedTuple):
    name: str
    kind: str
    usage: str
    cells: tuple[str, ...]


def code_names(dataset: DatasetReader) -> dict[int, dict[int, str]]:
    """For each band that names two codes or more, the name of each code.

    rasterio has no call for these tables. But GDAL reads them from an .aux.xml, a .vat.dbf or the file itself, and
    spells them out in a VRT.
    """
    with MemoryFile(ext=".vrt") as copy:
        rasterio.shutil.copy(dataset, copy.name, driver="VRT")
        text = copy.read().decode(errors="replace")
    found = {}
    for index, band in re.findall(r'<VRTRasterBand [^>]*\bband="(\d+)"(.*?)</VRTRasterBand>', text, re.DOTALL):
        names = _from_table(band) or dict(enumerate(_texts("Category", band)))
        if len(names := {code: name for code, name in sorted(names.items()) if name}) > 1:
            found[int(index)] = names
    return found


def _from_table(band: str) -> dict[int, str]:
    rows = [_texts("F", row) for row in _elements("Row", band)]
    columns = [
        Column(_texts("Name", field)[0], _texts("Type", field)[0], _texts("Usage", field)[0], cells)
        for field, cells in zip(_elements("FieldDefn", band), zip(*rows, strict=True), strict=False)
    ]
    values = [column for column in columns if column.usage == VALUE_USAGE]
    values += [column for column in columns if VALUE_COLUMN.fullmatch(column.name)]
    texts = [column for column in columns if column.kind == TEXT and any(column.cells) and column not in values[:1]]
    texts = [column for column in texts if not re.search("colou?r", column.name, re.IGNORECASE)]
    # A table of ranges only classes a band of measurements for display.
    if not texts or any(column.usage in RANGE_USAGES for column in columns):
        return {}
    binning = re.search(r'Row0Min="([^"]+)" BinSize="([^"]+)"', band)
    first, step = map(float, binning.groups()) if binning else (0.0, 1.0)
    with suppress(ValueError):
        codes = list(map(float, values[0].cells)) if values else [first + step * row for row in range(len(rows))]
        if all(code.is_integer() for code in codes):
            return dict(zip(map(int, codes), max(texts, key=_fitness_as_names).cells, strict=True))
    return {}


def _fitness_as_names(column: Column) -> tuple[int, ...]:
    headings = [bool(re.search(words, column.name, re.IGNORECASE)) for words in NAME_COLUMNS]
    variety = len(set(column.cells))
    return variety > 1, column.usage == NAME_USAGE, *headings, variety


def _elements(tag: str, xml: str) -> list[str]:
    """What is inside each such element. GDAL wrote the XML, so its form is fixed."""
    return re.findall(rf"<{tag}(?: [^>]*?)?(?:/>|>(.*?)</{tag}>)", xml, re.DOTALL)


def _texts(tag: str, xml: str) -> tuple[str, ...]:
    return tuple(html.unescape(text).strip() for text in _elements(tag, xml))
