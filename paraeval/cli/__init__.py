"""The command line. Its modules import the library inside functions, so that `--help` loads click alone."""
