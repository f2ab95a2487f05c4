"""AdamW for networks that train in a second or two."""

from collections.abc import Sequence
from typing import Any

import torch
from torch.optim.adamw import adamw


class LightAdamW:
    """Takes the steps of `torch.optim.AdamW`, whose constructor spends two seconds on importing torch's compiler."""

    def __init__(self, rates: Sequence[tuple[Sequence[torch.Tensor], float]], weight_decay: float) -> None:
        """`rates` pairs each group of parameters with its learning rate."""
        self.weight_decay = weight_decay
        self.param_groups: list[dict[str, Any]] = [
            {
                "params": list(parameters),
                "lr": rate,
                "means": [torch.zeros_like(parameter) for parameter in parameters],
                "squares": [torch.zeros_like(parameter) for parameter in parameters],
                "steps": [torch.tensor(0.0) for _ in parameters],
            }
            for parameters, rate in rates
        ]

    @torch.no_grad()
    def step(self) -> None:
        for group in self.param_groups:
            adamw(
                group["params"],
                [parameter.grad for parameter in group["params"]],
                group["means"],
                group["squares"],
                [],
                group["steps"],
                amsgrad=False,
                beta1=0.9,
                beta2=0.999,
                lr=group["lr"],
                weight_decay=self.weight_decay,
                eps=1e-8,
                maximize=False,
            )

    def zero_grad(self) -> None:
        for group in self.param_groups:
            for parameter in group["params"]:
                parameter.grad = None
