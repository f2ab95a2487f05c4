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
    "xarray",
    "rioxarray",
}
OWN_FOLDERS = ("core_models", "plugin", "processing_provider")
# What this imports must run on a GPU machine that has only the numerical libraries.
GPU_CHECK = Path("benchmarks", "gpu_check.py")
# The only method that is a wrapper around PyKrige.
EXEMPT = {("drift.py", "pykrige")}


def imports_of(path: Path, root: Path) -> Iterator[str | Path]:
    """Other packages by name, and the plugin's own modules by file."""
    for node in ast.walk(ast.parse(path.read_text(encoding="utf-8"))):
        if isinstance(node, ast.Import):
            yield from (alias.name.partition(".")[0] for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            parts = (node.module or "").split(".")
            if not node.level and (parts[0] != "gossan" or path.parts[len(root.parts)] in OWN_FOLDERS):
                yield parts[0]
                continue
            base = path.parents[node.level - 1].joinpath(*parts) if node.level else root.joinpath(*parts[1:])
            names = [base / f"{alias.name}.py" for alias in node.names]
            yield from filter(Path.is_file, [base.with_suffix(".py"), base / "__init__.py", *names])


def reach(path: Path, root: Path, seen: set[Path]) -> set[str]:
    """The packages outside the standard library that a module needs. `seen` collects its own modules."""
    seen.add(path)
    packages = set()
    # The root's own imports wait until QGIS or a script calls for them.
    for item in imports_of(path, root) if path != root / "__init__.py" else ():
        if isinstance(item, Path):
            packages |= set() if item in seen else reach(item, root, seen)
        elif item not in sys.stdlib_module_names and (path.name, item) not in EXEMPT:
            packages.add(item)
    return packages


def violations(root: Path) -> Iterator[str]:
    engine, paths = root / "core_models", [path for own in OWN_FOLDERS for path in sorted((root / own).rglob("*.py"))]
    for path in [*paths, *filter(Path.is_file, [root / GPU_CHECK])]:
        seen: set[Path] = set()
        packages = reach(path, root, seen)
        if path == root / GPU_CHECK:
            wrong = packages & FILE_LIBRARIES
        elif path.is_relative_to(engine / "specs"):
            wrong = packages
        elif path.is_relative_to(engine):
            wrong = packages & {*QGIS, "gossan"}
            if path.parent.name != "tasks" and any(module.parent.name == "tasks" for module in seen):
                wrong.add("a task")
        else:
            wrong = packages - QGIS
        yield from (f"{path.relative_to(root).as_posix()} must not import {name}" for name in sorted(wrong))


def loaded_by_qgis(root: Path) -> set[Path]:
    """The plugin's modules that run in QGIS's own Python, with the packages that hold them."""
    seen: set[Path] = set()
    for path in (path for folder in ("plugin", "processing_provider") for path in (root / folder).rglob("*.py")):
        reach(path, root, seen)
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
