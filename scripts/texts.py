"""Every text of the interface that a catalogue should translate."""

import ast

from gossan.core_models.specs.catalogue import ALGORITHMS

from .package import ROOT


def interface_texts() -> list[str]:
    texts = []
    for declared in ALGORITHMS.values():
        about = declared.about
        texts += [about.section, about.title, *about.help]
        texts += [*about.figures.values(), *about.remarks.values(), *about.truths.values()]
        texts += [text for parameter in declared.parameters.values() for text in (parameter.label, parameter.help)]
    for path in (
        path for folder in ("plugin", "processing_provider") for path in sorted((ROOT / folder).rglob("*.py"))
    ):
        for node in ast.walk(ast.parse(path.read_text(encoding="utf-8"))):
            if isinstance(node, ast.Call) and ast.unparse(node.func) == "tr" and isinstance(node.args[0], ast.Constant):
                texts.append(str(node.args[0].value))
    return list(dict.fromkeys(filter(None, texts)))
