"""`paraeval leaderboard`, and the site that it writes. Installed packages name this module as their entry point."""

from leaderboard.cli.commands import leaderboard

__all__ = ["leaderboard"]
