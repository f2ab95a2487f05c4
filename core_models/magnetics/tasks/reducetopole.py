"""A magnetic grid as it would be at the pole."""

from typing import Any

from ...specs.layer import Source
from . import magneticfilters


def run(input: Source, output: str, **options: Any) -> None:
    magneticfilters.run(input, output, filters=["reduced_to_pole"], **options)
