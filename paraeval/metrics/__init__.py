"""The metrics, with one file for each family.

`base` says what a metric is, `batch` what it is given, and `rows` what it gives back. `registry` finds and builds them
by name, including those of other packages.
"""
