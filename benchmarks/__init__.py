"""Measurements of speed and skill. They print figures for docs/benchmarks.md."""
