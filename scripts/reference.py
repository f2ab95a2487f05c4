"""Writes docs/algorithms.md from the declarations."""

from gossan.core_models.specs.catalogue import ALGORITHMS
from gossan.core_models.specs.declaration import Algorithm
from gossan.core_models.specs.parameters import Parameter

from .package import ROOT

INTRODUCTION = """# Algorithm reference

Generated from the code by `make reference`. Run an algorithm as `qgis_process run gossan:ID -- NAME=value`, and
repeat a name to give a list. **Bold** parameters are required, and outputs are marked →. Choices go by name.
"""


def _row(name: str, parameter: Parameter) -> str:
    shown = f"**`{name}`**" if parameter.required else f"`{name}`"
    options = ": " + ", ".join(f"`{option}`" for option in parameter.options) if parameter.options else ""
    default = "" if parameter.default is None else "all" if parameter.several else f"`{parameter.default}`"
    meaning = f"{parameter.label}{options}. {parameter.help}".strip()
    return f"| {'→ ' * parameter.is_output}{shown} | {meaning} | {default} |"


def _section(declared: type[Algorithm]) -> str:
    about = declared.about
    lines = [f"## {about.name}", "", f"**{about.title}.** " + "\n\n".join(about.help).replace("<", "\\<")]
    if declared.parameters:
        lines += ["", "| Parameter | Meaning | Default |", "|---|---|---|"]
        lines += [_row(name, parameter) for name, parameter in declared.parameters.items()]
    if results := [*about.figures, *about.remarks, *about.truths]:
        lines += ["", "Also returns " + ", ".join(f"`{name}`" for name in results) + "."]
    return "\n".join(lines) + "\n"


def reference() -> str:
    groups: dict[str, list[str]] = {}
    for name, declared in ALGORITHMS.items():
        groups.setdefault(declared.about.section, []).append(f"[{name}](#{name})")
    contents = "".join(f"- {group}: {', '.join(links)}\n" for group, links in groups.items())
    return "\n".join([INTRODUCTION, contents, *map(_section, ALGORITHMS.values())])


if __name__ == "__main__":
    (ROOT / "docs" / "algorithms.md").write_text(reference(), encoding="utf-8")
