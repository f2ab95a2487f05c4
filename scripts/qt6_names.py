"""Finds names on the QGIS side that Qt 6 or QGIS 4 no longer has.

Each dotted name is looked up in the QGIS that runs this, and must not be an enum's member without its enum.
Where PyQt6 is installed and QGIS is not, each Qt name is looked up in PyQt6 instead.
"""

import ast
import importlib
import sys
from collections.abc import Iterator
from enum import Enum
from functools import reduce
from importlib.util import find_spec
from pathlib import Path

from .package import ROOT

GONE = {
    "exec_",
    "print_",
    "QRegExp",
    "QVariant",
    "QDesktopWidget",
    "QgsWkbTypes",
    "QgsUnitTypes",
    "QgsMapLayerProxyModel",
}
# qgis.PyQt offers these under their Qt 5 modules.
MOVED = {"PyQt6.QtWidgets.QAction": "PyQt6.QtGui"}


def _imports(tree: ast.AST) -> Iterator[tuple[str, str]]:
    for node in ast.walk(tree):
        if isinstance(node, ast.ImportFrom) and (module := node.module or "").startswith(("qgis", "PyQt")):
            yield from ((alias.name, module) for alias in node.names)


def problems(path: Path) -> Iterator[str]:
    tree, has_qgis = ast.parse(path.read_text(encoding="utf-8")), bool(find_spec("qgis"))
    known = {}
    for name, module in _imports(tree):
        if module.startswith("PyQt") or name in GONE:
            yield f"{module}.{name}"
        elif name != "sip" and (has_qgis or module.startswith("qgis.PyQt.")):
            module = module if has_qgis else module.replace("qgis.PyQt", "PyQt6")
            known[name] = getattr(importlib.import_module(MOVED.get(f"{module}.{name}", module)), name)
    for node in (node for node in ast.walk(tree) if isinstance(node, ast.Attribute)):
        root, *parts = (text := ast.unparse(node)).split(".")
        if node.attr in GONE:
            yield text
        elif root in known and all(part.isidentifier() for part in parts):
            owner = reduce(lambda found, part: getattr(found, part, None), parts[:-1], known[root])
            value = getattr(owner, node.attr, None)
            is_member = isinstance(value, Enum) or type(type(value)).__name__ == "enumtype"
            if value is None or (is_member and type(value) is not owner):
                yield text


if __name__ == "__main__":
    paths = [path for folder in ("plugin", "processing_provider") for path in sorted((ROOT / folder).rglob("*.py"))]
    found = [f"{path.relative_to(ROOT)}: {problem}" for path in paths for problem in problems(path)]
    sys.exit("\n".join(found) or print("The names suit Qt 6 and QGIS 4."))
