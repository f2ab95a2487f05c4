"""Numbers that people type and read."""

import math
import re
from collections.abc import Mapping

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


def parse_range(what: str, text: str, named: Mapping[str, tuple[float, float]]) -> tuple[float, float]:
    """Wavelengths such as `2000-2450`, in nanometres or micrometres, or one of the names."""
    if text.strip().lower() in named:
        return named[text.strip().lower()]
    limits = sorted(map(float, re.findall(r"\d+\.?\d*", text)))
    if len(limits) != 2:
        raise InputError(
            f"{what} must be two wavelengths such as 2000-2450, or one of {', '.join(named)}; not '{text}'."
        )
    factor = 1000 if limits[1] < 100 else 1
    return limits[0] * factor, limits[1] * factor


def round_size(size: float, upwards: bool = False) -> float:
    """The nearest of 1, 2, 2.5 and 5 times a power of ten."""
    power = 10.0 ** math.floor(math.log10(size))
    sizes = [step * power for step in (1, 2, 2.5, 5, 10) if not upwards or step * power >= size]
    return min(sizes, key=lambda candidate: abs(math.log(candidate / size)))


def number_text(value: float) -> str:
    """To three figures, or whole if it is larger, and blank for NaN."""
    return "" if math.isnan(value) else f"{value:,.0f}" if abs(value) >= 999.5 else f"{value:.3g}"
