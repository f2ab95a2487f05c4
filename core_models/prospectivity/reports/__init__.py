"""The reports about prospectivity."""
