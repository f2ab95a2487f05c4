"""The `gossan` command."""

import argparse
import json
import logging
import sys
import textwrap
import traceback
from pathlib import Path

from ..specs.catalogue import TASKS, declaration_of
from ..specs.demo import demo_file, demo_parameters
from . import api, journal
from .errors import InputError
from .runtime import explain, prepare_libraries


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser("gossan", description="Gossan's algorithms, without QGIS.")
    commands = parser.add_subparsers(dest="command", required=True)
    commands.add_parser("list", help="name the algorithms")
    commands.add_parser("help", help="describe an algorithm and its parameters").add_argument("algorithm")
    running = commands.add_parser("run", help="run an algorithm, and print its results as JSON")
    running.add_argument("algorithm")
    running.add_argument("parameters", nargs="*", metavar="NAME=value", help="repeat a name to give a list")
    commands.add_parser("demo", help="simulate a survey and map its prospectivity").add_argument("folder", type=Path)
    return parser


def _describe(algorithm: str) -> str:
    declared = declaration_of(algorithm)
    lines = [declared.about.title, *(f"\n{textwrap.fill(paragraph, 100)}" for paragraph in declared.about.help), ""]
    for name, own in declared.parameters.items():
        notes = [own.kind, *["required"] * own.required, *own.options]
        notes += [] if own.default is None else [f"default {'all' if own.several else own.default}"]
        meaning = f"{name} ({', '.join(notes)}): {own.label}. {own.help}"
        lines.append(textwrap.fill(meaning, 100, subsequent_indent="    "))
    return "\n".join(lines)


def _run(algorithm: str, pairs: list[str]) -> str:
    parameters: dict[str, list[str]] = {}
    for name, equals, value in (pair.partition("=") for pair in pairs):
        if not equals:
            raise InputError(f"Give each parameter as NAME=value, not '{name}'.")
        parameters.setdefault(name.upper(), []).append(value)
    results = api.run(algorithm, **{name: values if values[1:] else values[0] for name, values in parameters.items()})
    return json.dumps(results, indent=1, default=lambda value: value.tolist())


def _demo(folder: Path) -> str:
    survey = folder / "survey"
    api.run("demosurvey", output=survey)
    mapped = api.run("mapprospectivity", **demo_parameters(survey, folder))
    tested = api.run(
        "validateprospectivity",
        input=mapped["output"],
        deposits=demo_file(survey, "withheld_deposits"),
        output=folder / "withheld.html",
    )
    return f"The best 5% of the ground holds {tested['found_5']:.0%} of the withheld deposits. See {mapped['report']}"


def main(arguments: list[str] | None = None) -> None:
    asked = _parser().parse_args(arguments)
    journal.log.addHandler(logging.StreamHandler())
    journal.log.setLevel(logging.INFO)
    prepare_libraries()
    try:
        if asked.command == "list":
            print("\n".join(f"{name:24}{declared.about.title}" for name, declared in TASKS.items()))
        elif asked.command == "help":
            print(_describe(asked.algorithm))
        else:
            print(_demo(asked.folder) if asked.command == "demo" else _run(asked.algorithm, asked.parameters))
    except KeyboardInterrupt:
        sys.exit("Cancelled. No output was written.")
    except Exception as error:
        if not isinstance(error, InputError):
            traceback.print_exc()
        sys.exit(explain(error))
