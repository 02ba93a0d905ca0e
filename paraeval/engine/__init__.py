"""Turns corpora into statistics: shards, the result cache, and where shards run."""
