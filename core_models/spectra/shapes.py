"""A spectrum's shape, with its brightness and the strength of its absorptions set aside."""

import numpy as np
import torch
from torch import nn

from .bands import Bands

DARKEST = 0.004
CHANNELS = 5
SLOPE_SIGMA, BROAD_SIGMA, FEATURE_SIGMA, LOCAL_SIGMA = 5, 25, 35, 150
# Variation below these, in log reflectance, is not magnified.
SLOPE_FLOOR, FEATURE_FLOOR = 0.001, 0.0015


def smoother(centres: np.ndarray, sigma: float | np.ndarray) -> np.ndarray:
    """A matrix that takes rows to their Gaussian means."""
    weights = np.exp(-(((centres[:, None] - centres) / sigma) ** 2) / 2) * np.gradient(centres)[:, None]
    # Smaller weights would only slow the processor, as denormal numbers.
    return np.where(weights > 1e-6, weights / weights.sum(axis=0), 0)


class Shapes(nn.Module):
    """Takes (n, band) reflectance with NaN gaps to (n, channel, band), and gives the log brightness too.

    Everything comes from the steps between neighbouring bands, so a gap contributes nothing.
    """

    def __init__(self, bands: Bands) -> None:
        super().__init__()
        centres = bands.centres
        steps = np.diff(centres, prepend=2 * centres[0] - centres[1]).clip(2)
        slopes, sums = np.diag(10 / steps), np.triu(np.ones((len(centres),) * 2))
        sharp = smoother(centres, SLOPE_SIGMA)
        # Subtracting the smooth slope first keeps a tilted continuum from curling at the ends.
        level = np.eye(len(centres)) - slopes @ smoother(centres, 2 * FEATURE_SIGMA) * steps / 10
        dips = level @ sums @ (sharp - smoother(centres, np.maximum(FEATURE_SIGMA, 2 * bands.widths)))
        filters = np.hstack([slopes @ sharp, slopes @ smoother(centres, BROAD_SIGMA), dips])
        self.filters = nn.Buffer(torch.tensor(filters * (np.abs(filters) > 1e-7), dtype=torch.float32))
        self.local = nn.Buffer(torch.tensor(smoother(centres, LOCAL_SIGMA), dtype=torch.float32))

    def forward(self, reflectance: torch.Tensor) -> tuple[torch.Tensor, torch.Tensor]:
        logs = reflectance.clamp(min=DARKEST).log()
        rises = logs.diff(prepend=logs[:, :1])
        present = (rises == rises).float()
        slope, broad, dips = ((rises.nan_to_num_() @ self.filters).unflatten(1, (3, -1)) * present[:, None]).unbind(1)
        count = present.sum(1, keepdim=True).clamp(min=1)

        def equalised(values: torch.Tensor, floor: float) -> torch.Tensor:
            """Weak absorptions far from strong ones are raised part of the way."""
            size = values.abs()
            return values / (size @ self.local + size.sum(1, keepdim=True) / count + floor)

        channels = [
            equalised(slope, SLOPE_FLOOR),
            equalised(broad, SLOPE_FLOOR),
            equalised(dips, FEATURE_FLOOR),
            20 * dips,
        ]
        stacked = torch.stack([*channels, 1 - present], 1)
        return stacked * (1 + stacked.abs()).rsqrt(), logs.nan_to_num().sum(1, keepdim=True) / count


def signature(shapes: torch.Tensor) -> torch.Tensor:
    """Unit vectors whose dot product says how alike two spectra are."""
    return nn.functional.normalize(shapes[:, 1:3].flatten(1), dim=1)


def outline(shapes: torch.Tensor) -> torch.Tensor:
    """The same for the broad form alone."""
    return nn.functional.normalize(shapes[:, 1], dim=1)
