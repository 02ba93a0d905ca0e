"""Subcommands of `paraeval`, which finds them through entry points. They read flags, call one job, and print.

`paraeval --help` imports them all, so anything heavy is imported inside the command that needs it.
"""
