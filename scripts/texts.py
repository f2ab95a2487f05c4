"""Every text of the interface that a catalogue should translate."""

import ast
import sys

from .package import ROOT


def interface_texts() -> list[str]:
    """It needs the plugin to be loaded in English."""
    texts = []
    for kind in sys.modules["gossan.processing_provider.algorithms"].ALGORITHMS:
        algorithm = kind()
        texts += [kind.section, kind.title, *algorithm.paragraphs(), *kind.figures.values(), *kind.remarks.values()]
        texts += [text for parameter in algorithm.parameters() for text in (parameter.description(), parameter.help())]
    for path in (
        path for folder in ("plugin", "processing_provider") for path in sorted((ROOT / folder).rglob("*.py"))
    ):
        for node in ast.walk(ast.parse(path.read_text(encoding="utf-8"))):
            if isinstance(node, ast.Call) and ast.unparse(node.func) == "tr" and isinstance(node.args[0], ast.Constant):
                texts.append(node.args[0].value)
    return list(dict.fromkeys(filter(None, texts)))
