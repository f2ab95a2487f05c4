"""What a model remembers of the place where it was trained."""

from dataclasses import dataclass

import numpy as np

from ..learning.arrays import Arrays

PROBES = 300


@dataclass
class TrainingGround:
    """The deposits, so that they are never used as a test; and the stack at a few places, to know it again."""

    crs: str | None
    deposits: np.ndarray  # (n, 2): x and y of their cells
    probes: np.ndarray  # (n, 2)
    values: np.ndarray  # (band, probe)

    def arrays(self) -> Arrays:
        return {"deposits": self.deposits, "probes": self.probes, "values": self.values}
