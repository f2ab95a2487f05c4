"""Assay values: what they mean, and how surveys are levelled."""
