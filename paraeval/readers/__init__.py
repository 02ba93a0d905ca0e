"""From files as people keep them, or from Python lists, to a `Corpus`."""
