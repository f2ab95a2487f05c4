"""Scaling, encoding and principal components of evidence layers."""
