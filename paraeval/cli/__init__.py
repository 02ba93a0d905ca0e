"""The command line: typed flags in, one call to `jobs`, one to `output`.

Its modules import the library inside functions, so that `--help` loads click alone. Another package's command takes
shared flags from `flags`, and writes through `console`.
"""
