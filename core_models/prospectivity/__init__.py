"""Models that score ground from evidence layers, and measures of their skill."""
