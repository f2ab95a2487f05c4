"""Numbers that people type and read."""

import math
import re

from .errors import InputError


def parse_numbers(what: str, text: str) -> list[float]:
    """A list such as `50, 100, 150`, without repeats."""
    try:
        numbers = [float(part) for part in re.split(r"[,;\s]+", str(text).strip()) if part]
    except ValueError:
        numbers = []
    if not numbers or not all(map(math.isfinite, numbers)):
        raise InputError(f"{what} must be numbers separated by commas, not '{text}'.")
    return list(dict.fromkeys(numbers))


def round_size(size: float, upwards: bool = False) -> float:
    """The nearest of 1, 2, 2.5 and 5 times a power of ten."""
    power = 10.0 ** math.floor(math.log10(size))
    sizes = [step * power for step in (1, 2, 2.5, 5, 10) if not upwards or step * power >= size]
    return min(sizes, key=lambda candidate: abs(math.log(candidate / size)))
