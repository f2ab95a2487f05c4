"""The files that an input reads. Standard library only, so that QGIS and the API guard them by one rule."""

import os
import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from functools import cache
from html import unescape
from pathlib import Path

# Parameters that are text, but may hold a path.
PATH_TEXTS = ("ENCODER",)
# Sidecars that add to a file's whole name, and those that replace its ending.
ATTACHED = (".aux.xml", ".ovr", ".msk", ".hdr", ".xml", ".gi", "-wal", "-shm", "-journal")
BESIDE = (".hdr", ".dfn", ".des", ".met", ".tab", ".wld", ".tfw", ".pgw", ".jgw", ".aux", ".rrd", ".csvt", ".prj")
SHAPEFILE_PARTS = (".shp", ".shx", ".dbf", ".prj", ".qpj", ".cpg", ".qix", ".sbn", ".sbx")
HEADED_DATA = ("", ".dat", ".img", ".sli", ".lib", ".slb", ".bil", ".bip", ".bsq")
OTHER_PARTS = {
    ".shp": SHAPEFILE_PARTS,
    ".dbf": SHAPEFILE_PARTS,
    ".tab": (".dat", ".dbf", ".map", ".id", ".ind"),
    ".mif": (".mid",),
    **dict.fromkeys((".hdr", ".ers", ".dfn"), HEADED_DATA),
}
# These have no other place for their CRS, so they share the .prj of a shapefile with the same name.
PRJ_READERS = (".asc", ".bil", ".bip", ".bsq", ".flt", ".sdat")

VRT_START = re.compile(rb"<(VRTDataset|OGRVRTDataSource)")
VRT_SOURCE = re.compile(r"<(?:SourceFilename|SourceDataset|SrcDataSource)\b([^>]*)>([^<]+)", re.IGNORECASE)
IS_RELATIVE = re.compile(r"""relativeToVRT\s*=\s*["'](1|true|yes|on)""", re.IGNORECASE)
# What may stand before and after a path in GDAL's names: NETCDF:"a.nc":z, /vsizip/a.zip/b.tif, vrt://a.tif?bands=1.
BEFORE_PATH = re.compile(r'^(?!/vsi)|/vsi\w+/|://|[:"{,]')
AFTER_PATH = re.compile(r'[:"}|?!/\\]|$')

Identity = tuple[int, int] | str


def identity(file: Path) -> Identity:
    """The same for every link to a file. Some network drives number all their files 0."""
    status = file.stat()
    return (status.st_dev, status.st_ino) if status.st_ino else os.path.normcase(file.resolve())


def files_read(sources: Iterable[str]) -> dict[Identity, Path]:
    """Each file that the sources read, with the file or folder that was given."""
    found: dict[Identity, Path] = {}
    listing, seen = cache(_listing), set()
    waiting = [(path, path) for source in sources for path in _named_in(source, Path())]
    while waiting:
        path, given = waiting.pop()
        if (place := (os.path.realpath(path.parent), path.name)) in seen:
            continue
        seen.add(place)
        if os.path.isdir(path):
            for part in (part for parts in listing(path).values() for part in parts if not _is_passed_over(part)):
                # A folder may hold many thousands, and only these lead anywhere else.
                if part.is_symlink() or part.is_dir() or part.suffix.lower() == ".vrt":
                    waiting.append((part, given))
                elif part.is_file():
                    found.setdefault(identity(part), given)
        elif os.path.isfile(path):
            for file in (path, *_sidecars(path, listing(path.parent))):
                found.setdefault(identity(file), given)
            waiting += [(source, given) for source in _vrt_sources(path)]
            # A link's sidecars may lie beside it or beside its file.
            waiting += [(path.resolve(), given)] if path.is_symlink() else []
    return found


def _named_in(source: str, folder: Path) -> set[Path]:
    """Every driver has its own syntax, so each part of the source that could be a path is tried."""
    if source.lstrip().startswith("<"):
        return set(_listed_in(source, folder))
    for whole in filter(None, (source, source.partition("|")[0], *re.findall('"(.+?)"', source))):
        if os.path.exists(folder / whole):
            return {folder / whole}
    starts, ends = BEFORE_PATH.finditer(source), [end.start() for end in AFTER_PATH.finditer(source)]
    parts = {source[start.end() : end] for start in starts for end in ends}
    return {folder / part for part in parts if os.path.isfile(folder / part)}


def _vrt_sources(file: Path) -> Iterator[Path]:
    """GDAL knows a VRT by its first kilobyte, whatever its name."""
    if _matches(VRT_START, file):
        yield from _listed_in(file.read_text("utf-8", "surrogateescape"), file.parent)


def _listed_in(vrt: str, folder: Path) -> Iterator[Path]:
    for attributes, source in set(VRT_SOURCE.findall(vrt)):
        yield from _named_in(unescape(source.strip()), folder if IS_RELATIVE.search(attributes) else Path())


def _sidecars(file: Path, neighbours: dict[str, list[Path]]) -> list[Path]:
    stem, ending = file.stem.lower(), file.suffix.lower()
    names = {stem + ending + more for more in ATTACHED} | {stem + other for other in BESIDE}
    if f"{stem}.shp" in neighbours and not any(stem + other in neighbours for other in PRJ_READERS):
        names.remove(f"{stem}.prj")
    names |= {stem + other for other in OTHER_PARTS.get(ending, ())}
    return [path for name in names for path in neighbours.get(name, ()) if os.path.isfile(path)]


def _listing(folder: Path) -> dict[str, list[Path]]:
    """By name in lower case, because GDAL finds a sidecar in any case."""
    entries: dict[str, list[Path]] = {}
    with suppress(OSError):
        for path in folder.iterdir():
            entries.setdefault(path.name.lower(), []).append(path)
    return entries


def _is_passed_over(path: Path) -> bool:
    """Nothing reads hidden files, styles, reports or Gossan's models from a folder, so they may be made again."""
    if path.suffix.lower() == ".safetensors":
        return _matches(re.compile(b'"gossan":'), path)
    return path.name.startswith(".") or path.suffix.lower() in (".qml", ".html")


def _matches(pattern: re.Pattern[bytes], file: Path) -> bool:
    try:
        with file.open("rb") as stream:
            return bool(pattern.search(stream.read(1024)))
    except OSError:
        return False
