"""Grids, coordinate systems, and access to rasters and vectors."""
