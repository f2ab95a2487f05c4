"""The chain without learning: Fourier band-pass, even contrast, threshold, skeleton and pruning."""

import numpy as np
from skimage.filters import apply_hysteresis_threshold

from .field import Field, band_pass, local_mean
from .lines import Line
from .tracing import trace

PERIODS = (0.28, 2.0)  # nm
EVEN_OVER = 0.5  # nm
THRESHOLDS = (0.4, 1.3)


def classical_fringes(field: Field) -> list[Line]:
    ridges = band_pass(field.values, *PERIODS)
    ridges /= np.sqrt((local_mean(ridges**2, EVEN_OVER) + 1) / 2)
    return trace(ridges, apply_hysteresis_threshold(ridges * field.material, *THRESHOLDS))
