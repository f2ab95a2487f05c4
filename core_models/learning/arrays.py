"""Named arrays in named groups, as a model file stores them."""

import numpy as np

Arrays = dict[str, np.ndarray]


def grouped(**groups: Arrays) -> Arrays:
    return {f"{group}.{name}": array for group, arrays in groups.items() for name, array in arrays.items()}


def group(arrays: Arrays, name: str) -> Arrays:
    return {key.removeprefix(f"{name}."): array for key, array in arrays.items() if key.startswith(f"{name}.")}
