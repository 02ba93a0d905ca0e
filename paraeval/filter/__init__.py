"""The Filter: its features, its trees, training them, and selecting candidates."""
