"""Variogram models, and their text form."""

import math
import re
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from ..engine.errors import InputError
from .lanes import LANES
from .solver import COINCIDENT, covariances

MODELS = ("spherical", "exponential", "gaussian", "cauchy")  # in the solver's order
EXAMPLE = "exponential sill=500 range=3000 nugget=0"


class Structure(NamedTuple):
    model: str
    sill: float  # partial
    range: float  # practical, in metres, along the major axis


@dataclass(frozen=True)
class Variogram:
    """A nugget and nested structures. The major axis lies `azimuth` degrees clockwise from north."""

    structures: tuple[Structure, ...]
    nugget: float = 0.0
    azimuth: float = 0.0
    ratio: float = 1.0

    @property
    def sill(self) -> float:
        return self.nugget + sum(structure.sill for structure in self.structures)

    @property
    def stretch(self) -> np.ndarray:
        return stretches(np.array(self.azimuth), np.array(self.ratio))

    def table(self, rows: int = 0) -> np.ndarray:
        """The structures as the solver takes them, padded to `rows` with empty ones."""
        table = [(MODELS.index(model), sill, reach) for model, sill, reach in self.structures]
        return np.array(table + [(0, 0, 1)] * (rows - len(table)), float)

    def covariance(self, distances: np.ndarray) -> np.ndarray:
        """At distances along the major axis. The nugget counts only at distance zero."""
        count = np.size(distances)
        rows = np.zeros((count // LANES + 1, LANES))
        rows.reshape(-1)[:count] = np.ravel(distances)
        out = covariances(rows, self.table())
        out[rows < COINCIDENT] = self.sill
        return out.reshape(-1)[:count].reshape(np.shape(distances))

    def semivariance(self, distances: np.ndarray) -> np.ndarray:
        return self.sill - self.covariance(distances)

    def scaled(self, sill_factor: float = 1, range_factor: float = 1) -> Variogram:
        structures = tuple(Structure(m, sill * sill_factor, reach * range_factor) for m, sill, reach in self.structures)
        return replace(self, structures=structures, nugget=self.nugget * sill_factor)

    def __str__(self) -> str:
        text = " + ".join(f"{model} sill={sill:.4g} range={reach:.5g}" for model, sill, reach in self.structures)
        text += f" nugget={self.nugget:.4g}"
        return text if self.ratio == 1 else f"{text} azimuth={self.azimuth:.1f} ratio={self.ratio:.3g}"


def stretches(azimuths: np.ndarray, ratios: np.ndarray) -> np.ndarray:
    """(..., 2, 2) matrices from (east, north) to (along the major axis, across it and stretched)."""
    sine, cosine = np.sin(np.radians(azimuths)), np.cos(np.radians(azimuths))
    return np.stack([sine, cosine, cosine / ratios, -sine / ratios], axis=-1).reshape(*sine.shape, 2, 2)


def parse_variogram(text: str) -> Variogram:
    """A variogram from text. It has no structures if only `azimuth` and `ratio` are given."""

    def wrong(reason: str) -> InputError:
        return InputError(f"The variogram '{text}' {reason}. Write it like '{EXAMPLE}'.")

    parts: list[tuple[str, dict[str, float]]] = []
    shared: dict[str, float] = {}
    for word in re.findall(r"[^\s;]+", re.sub(r"\s*=\s*", "=", re.sub(r",(?!\d)|\+(?!\d)", " ", text.lower()))):
        key, _, value = word.partition("=")
        if word in MODELS:
            parts.append((word, {}))
        elif value and (key in ("nugget", "azimuth", "ratio") or (key in ("sill", "range") and parts)):
            try:
                number = float(value)
            except ValueError:
                number = math.nan
            if not math.isfinite(number) or (number < 0 and key != "azimuth"):
                raise wrong(f"has '{value}' where {key} needs a number of zero or more")
            (parts[-1][1] if key in ("sill", "range") else shared)[key] = number
        else:
            raise wrong(f"has '{word}' where a model ({', '.join(MODELS)}) or its setting belongs")
    if any(len(settings) < 2 or settings["range"] == 0 for _, settings in parts):
        raise wrong("needs a sill and a range above zero for each model")
    if not 0 < shared.get("ratio", 1) <= 1:
        raise wrong("needs a ratio (minor over major range) above 0 and at most 1")
    if not parts and ("nugget" in shared or "ratio" not in shared):
        raise wrong("names no model")
    variogram = Variogram(tuple(Structure(model, **settings) for model, settings in parts), **shared)
    if parts and variogram.sill == 0:
        raise wrong("has no variance at all")
    return variogram
