"""Geosoft binary grids (GRD version 2), which GDAL does not read."""

import html
import re
import struct
import zlib
from contextlib import suppress
from pathlib import Path

import numpy as np
from affine import Affine

from ..engine.errors import InputError
from ..geo import crs as systems
from ..geo.grid import Grid
from ..geo.raster_fills import FillSearch, blank, may_hold_fills, report_fills
from ..specs import defaults

HEADER = struct.Struct("<5i7d")
HEADER_BYTES, BLOCK_HEADER_BYTES, COMPRESSED = 512, 16, 1024
KINDS = {0: "u", 1: "i", 2: "f"}
COLOUR = 3


def is_geosoft(path: Path) -> bool:
    """Surfer and GMT use the same extension, so go by the header."""
    with path.open("rb") as file:
        start = file.read(HEADER.size)
    if len(start) < HEADER.size:
        return False
    size, kind, elements, vectors, order = HEADER.unpack(start)[:5]
    return size & ~COMPRESSED in (1, 2, 4, 8) and 0 <= kind <= COLOUR and min(elements, vectors) > 0 and abs(order) == 1


def read_geosoft(path: Path) -> tuple[np.ndarray, Grid]:
    """Values with the top row first, and NaN for dummies."""
    content = path.read_bytes()
    size, kind, elements, vectors, order, along, between, x, y, rotation, base, factor = HEADER.unpack_from(content)
    if kind == COLOUR:
        raise InputError(f"'{path.name}' is a colour grid: a picture, not data. Ask for the grid of values.")
    if elements * vectors > defaults.MAX_CELLS:
        raise InputError(f"'{path.name}' has more than {defaults.MAX_CELLS:.0g} cells, which is the limit.")
    try:
        dtype = np.dtype(f"<{KINDS[kind]}{size & ~COMPRESSED}")
        data = _decompress(content) if size & COMPRESSED else memoryview(content)[HEADER_BYTES:]
        raw = np.frombuffer(data, dtype, elements * vectors).reshape(vectors, elements)
    except (TypeError, ValueError, zlib.error, struct.error) as error:
        raise InputError(f"'{path.name}' is a truncated or damaged Geosoft grid ({error}).") from error
    if dtype.kind == "f":
        dummies = raw <= -1e31
    else:
        dummies = raw <= -np.iinfo(dtype).max if dtype.kind == "i" else raw == np.iinfo(dtype).max
    with np.errstate(over="ignore"):
        values = np.where(dummies, np.nan, raw / factor + base).astype(np.float32)
    if may_hold_fills(values):
        (search := FillSearch()).add(values)
        blank(values, fills := search.fills())
        report_fills(path.name, fills)
    if order == -1:
        values, along, between = values.T, between, along
    # The header places the centre of the first cell, at the bottom left, and turns anticlockwise about it.
    corner = Affine.translation(-0.5, len(values) - 0.5) @ Affine.scale(1, -1)
    transform = Affine.translation(x, y) @ Affine.rotation(rotation) @ Affine.scale(along, between) @ corner
    return values[::-1], Grid(transform, values.shape, sidecar_crs(path))


def _decompress(content: bytes) -> bytes:
    (blocks,) = struct.unpack_from("<i", content, HEADER_BYTES + 8)
    table = struct.unpack_from(f"<{blocks}q{blocks}i", content, HEADER_BYTES + 16)
    spans = zip(table[:blocks], table[blocks:], strict=True)
    return b"".join(zlib.decompress(content[start + BLOCK_HEADER_BYTES : start + length]) for start, length in spans)


def sidecar_crs(path: Path) -> str | None:
    """From the .xml beside a Geosoft file: its EPSG code, else its WKT, else its name."""
    sidecar = next((other for other in path.parent.iterdir() if other.name.lower() == f"{path.name.lower()}.xml"), None)
    if sidecar is None:
        return None
    text = sidecar.read_text(encoding="utf-8", errors="replace")
    projection = "".join(re.findall(r"<(?:\w+:)?projection\s[^>]*>", text)[:1])
    codes = [f"EPSG:{code}" for code in re.findall(r'wellknown_epsg="(\d+)"', projection)]
    described = re.findall(r">((?:PROJCS|GEOGCS)\[[^<]+)<", text) + re.findall(r'\sname="([^"]+ / [^"]+)"', projection)
    for candidate in map(html.unescape, codes + described):
        with suppress(InputError):
            code = systems.parse(candidate).to_epsg()
            return f"EPSG:{code}" if code else systems.parse(candidate).to_wkt()
    return None
