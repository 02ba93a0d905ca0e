"""Times paraeval beside its peers: `python -m benchmarks --help`. Run nothing else meanwhile."""
