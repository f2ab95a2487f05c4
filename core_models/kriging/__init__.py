"""Variograms and kriging. Coordinates are metres east and north."""
