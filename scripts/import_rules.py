"""Checks what each part of the plugin imports, directly or through the plugin's other modules."""

import ast
import sys
import tomllib
from collections.abc import Iterator
from pathlib import Path

from .package import ROOT

QGIS = {"qgis", "osgeo"}
FILE_LIBRARIES = {
    "rasterio",
    "pyogrio",
    "pyproj",
    "shapely",
    "geopandas",
    "affine",
    "safetensors",
    "openpyxl",
    "pykrige",
}
OWN_PACKAGES = {"gossan", "core_models", "processing_provider", "plugin"}
# The only method that is a wrapper around PyKrige.
EXEMPT = {("drift.py", "pykrige")}


def imports_of(path: Path) -> Iterator[str | Path]:
    """Other packages by name, and the plugin's own modules by file."""
    for node in ast.walk(ast.parse(path.read_text(encoding="utf-8"))):
        if isinstance(node, ast.Import):
            yield from (alias.name.partition(".")[0] for alias in node.names)
        elif isinstance(node, ast.ImportFrom) and not node.level:
            yield (node.module or "").partition(".")[0]
        elif isinstance(node, ast.ImportFrom):
            base = path.parents[node.level - 1].joinpath(*(node.module or "").split("."))
            candidates = [
                base.with_suffix(".py"),
                base / "__init__.py",
                *(base / f"{alias.name}.py" for alias in node.names),
            ]
            yield from filter(Path.is_file, candidates)


def reach(path: Path, seen: set[Path]) -> set[str]:
    """The packages outside the standard library that a module needs. `seen` collects its own modules."""
    seen.add(path)
    packages = set()
    for item in imports_of(path):
        if isinstance(item, Path):
            packages |= set() if item in seen else reach(item, seen)
        elif item not in sys.stdlib_module_names and (path.name, item) not in EXEMPT:
            packages.add(item)
    return packages


def violations(root: Path) -> Iterator[str]:
    engine = root / "core_models"
    for path in (path for folder in sorted(OWN_PACKAGES) for path in sorted((root / folder).rglob("*.py"))):
        seen: set[Path] = set()
        packages = reach(path, seen)
        if not path.is_relative_to(engine):
            wrong = packages - QGIS
        else:
            wrong = packages & (QGIS | OWN_PACKAGES)
            part = path.relative_to(engine).parts[0]
            if part not in ("files", "tasks"):
                wrong |= packages & FILE_LIBRARIES
            if part != "tasks" and any(module.is_relative_to(engine / "tasks") for module in seen):
                wrong.add("a task")
        yield from (f"{path.relative_to(root).as_posix()} must not import {name}" for name in sorted(wrong))


def loaded_by_qgis(root: Path) -> set[Path]:
    """The plugin's modules that run in QGIS's own Python, with the packages that hold them."""
    seen: set[Path] = set()
    for path in (path for folder in ("plugin", "processing_provider") for path in (root / folder).rglob("*.py")):
        reach(path, seen)
    packages = {folder / "__init__.py" for path in seen for folder in path.parents if folder.is_relative_to(root)}
    return seen | set(filter(Path.is_file, packages))


def linted_for_the_wrong_python(root: Path) -> Iterator[str]:
    settings = tomllib.loads((root / "pyproject.toml").read_text(encoding="utf-8"))
    patterns = settings["tool"]["ruff"]["per-file-target-version"]
    for path in sorted(loaded_by_qgis(root)):
        if not any(path.full_match(root / pattern) for pattern in patterns):
            yield f"QGIS imports {path.relative_to(root)}, so list it under per-file-target-version in pyproject.toml"


if __name__ == "__main__":
    sys.exit("\n".join([*violations(ROOT), *linted_for_the_wrong_python(ROOT)]) or print("The import rules hold."))
