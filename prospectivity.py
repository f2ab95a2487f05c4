"""Prospectivity maps from evidence and known deposits, their validation, and ranked targets."""

from .core_models.prospectivity.library import Prospector, find_targets, fuzzy_overlay, validate_map

__all__ = ["Prospector", "find_targets", "fuzzy_overlay", "validate_map"]
