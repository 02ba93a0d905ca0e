"""A board's files: suites, entries and results. Paths are from the board's root. Nothing here needs a model."""
