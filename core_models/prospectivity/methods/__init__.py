"""The ways of scoring ground."""
