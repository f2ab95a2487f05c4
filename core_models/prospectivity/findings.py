"""What training found out about a model. It is stored with the model."""

from dataclasses import asdict, dataclass, field
from typing import Any

import numpy as np

from .scorer import Curve
from .skill import Skill, verdict

MODEL = "this model"


@dataclass
class Findings:
    deposits: int
    importance: dict[str, float]
    curve: Curve
    skills: dict[str, Skill] = field(default_factory=dict)  # the model, then its baselines; empty if not validated
    folds: list[int] = field(default_factory=list)  # how many in each deal
    block_metres: float = 0
    buffer_metres: float = 0

    def verdict(self) -> tuple[str, bool]:
        """Plain words, and whether they are a warning."""
        if not self.skills:
            few = f" With only {self.deposits} deposit(s), validation could tell very little." * (self.deposits <= 3)
            return f"This model has not been validated, so its skill is unknown.{few}", True
        return verdict(self.skills[MODEL], {name: skill for name, skill in self.skills.items() if name != MODEL})

    def ranked_layers(self) -> list[tuple[str, float]]:
        return sorted(self.importance.items(), key=lambda item: -item[1])

    def pack(self) -> dict[str, Any]:
        return asdict(self)

    @classmethod
    def unpack(cls, stored: dict[str, Any]) -> Findings:
        skills = {
            name: Skill(
                np.array(skill["ranks"]), np.array(skill["deposits"]), np.array(skill["clusters"]), skill["redundancy"]
            )
            for name, skill in stored["skills"].items()
        }
        return cls(**{**stored, "skills": skills})
