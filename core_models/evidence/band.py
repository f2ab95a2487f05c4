"""What a raster band holds."""

from dataclasses import dataclass

import numpy as np

MAX_CATEGORIES = 1000


@dataclass(frozen=True)
class Band:
    """`kind` is `number`, `category`, or blank when the file does not say. `labels` name category codes."""

    name: str
    kind: str = "number"
    labels: tuple[str, ...] = ()
    fit: str = ""  # tells one fit of principal components from another

    @property
    def is_category(self) -> bool:
        return self.kind == "category"

    def label(self, code: float) -> str:
        """Named codes count from 1."""
        return self.labels[int(code) - 1] if 1 <= code <= len(self.labels) else f"{code:.9g}"


def looks_categorical(values: np.ndarray) -> bool:
    """Whether a (row, column) sample is patches of whole numbers whose order means nothing.

    A rounded or classed surface also lies in patches, but nearly always steps to the next value.
    """
    finite = values[np.isfinite(values)]
    if not finite.size or (finite != np.round(finite)).any():
        return False
    codes = np.unique(finite)
    if not 2 <= len(codes) <= MAX_CATEGORIES:
        return False
    order = np.where(np.isfinite(values), np.searchsorted(codes, values), np.nan)
    steps = np.abs(np.concatenate([np.diff(order, axis=0).ravel(), np.diff(order, axis=1).ravel()]))
    steps = steps[np.isfinite(steps)]
    changes = steps[steps > 0]
    if len(codes) == 2 or not changes.size:
        return True
    if len(codes) > 32:
        # Smooth surfaces with many levels may skip a few at a step, and sparse counts are mostly one value.
        commonest = np.unique(finite, return_counts=True)[1].max() / finite.size
        return bool(changes.size < 0.5 * steps.size and np.median(changes) > len(codes) / 16 and commonest < 0.8)
    return bool(changes.size < 0.5 * steps.size and (changes > 1).mean() > 0.15)
