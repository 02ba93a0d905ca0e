"""Times paraeval beside its peers: `python -m benchmarks [NAME...]`. Run nothing else meanwhile."""
