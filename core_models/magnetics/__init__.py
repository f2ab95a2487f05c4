"""Wavenumber-domain filters for magnetic grids."""
