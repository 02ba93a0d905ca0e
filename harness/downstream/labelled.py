from harness.downstream.split import one_line, read_table  # Moved.

__all__ = ["one_line", "read_table"]
