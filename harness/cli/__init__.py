"""Subcommands of `paraeval`, which finds them through entry points."""
