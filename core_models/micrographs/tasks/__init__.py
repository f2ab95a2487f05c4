"""A module for each algorithm, whose `run` takes its filled-in declaration."""
