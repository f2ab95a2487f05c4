"""A magnetic grid as it would be at greater heights."""

from typing import Any

from ...specs import defaults
from ...specs.layer import Source
from . import magneticfilters


def run(input: Source, output: str, heights: str = defaults.HEIGHTS, **options: Any) -> None:
    magneticfilters.run(input, output, heights=heights, **options)
