"""A public leaderboard: suites, checks of submissions, ranks and the site.

`cli` imports `jobs`, which imports `store`.
"""
