from harness.training.leakage import split_key as key  # Moved.

__all__ = ["key"]
