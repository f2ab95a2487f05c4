"""What the library's image models have in common."""

import os
from typing import Any, Self

from sklearn.base import BaseEstimator

from ..engine.errors import InputError
from .model_file import save_model


class ImageEstimator(BaseEstimator):
    """A subclass is a dataclass of parameters, among them `method` and `device`. Fitting gives it `model_`."""

    model_: Any

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write a model file, which the Processing algorithms can use too. A failure leaves an older file as it was."""
        save_model(path, self._fitted())

    @classmethod
    def _holding(cls, model: Any, device: str) -> Self:
        estimator = cls(method=model.method, device=device)
        estimator.model_ = model
        return estimator

    def _fitted(self) -> Any:
        if not hasattr(self, "model_"):
            raise InputError(f"This {type(self).__name__} is not trained. Call fit, or load a model.")
        return self.model_
