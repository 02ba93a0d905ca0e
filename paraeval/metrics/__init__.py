"""The metrics: one file for each family, listed in `registry`."""
