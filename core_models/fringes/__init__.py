"""Lattice fringes in HRTEM images. A line is an (n, 2) array of rows and columns, 0 at the first pixel centre."""
