"""The slope of a magnetic grid in chosen directions."""

from typing import Any

from ...specs import defaults
from ...specs.layer import Source
from . import magneticfilters


def run(input: Source, output: str, azimuths: str = defaults.AZIMUTHS, **options: Any) -> None:
    magneticfilters.run(input, output, azimuths=azimuths, **options)
