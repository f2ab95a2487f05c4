"""Minerals from reflectance spectra. Wavelengths are in nanometres."""
