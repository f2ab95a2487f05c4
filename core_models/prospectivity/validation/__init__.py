"""Measuring skill on deposits that a model never saw."""
