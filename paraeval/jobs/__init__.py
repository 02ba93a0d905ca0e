"""The work of each command, which Python's users call too.

`systems` scores and compares, `selection` keeps candidates, `correlating` and `training` read ratings, `rating`
runs a human evaluation, and `reward` serves training loops. `configuration` says how any of them scores.
A public function stands beside the work that it does, or in `scoring` and `comparison`.
"""
