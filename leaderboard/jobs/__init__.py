"""The work of each command. A job takes the current folder as the board's root, and never prints."""
