"""Layers of evidence on one grid, and their principal components."""

from .core_models.evidence.library import loadings, principal_components, stack

__all__ = ["loadings", "principal_components", "stack"]
