"""Turns corpora into reports.

`evaluation` is the way in. It checks what the metrics need, and takes each corpus a batch at a time. `compute` asks the
`cache` for a batch's statistics, and has the rest scored in this process, in workers or on a Ray `cluster`.
"""
