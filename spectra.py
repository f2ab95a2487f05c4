"""Minerals from reflectance spectra and hyperspectral cubes. Wavelengths are in nanometres."""

from .core_models.spectra.classifier import Classifier, Validation
from .core_models.spectra.reflectance import absorption_feature, read

__all__ = ["Classifier", "Validation", "absorption_feature", "read"]
