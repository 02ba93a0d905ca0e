"""Turns corpora into reports.

`evaluation` is the way in. It checks what the metrics need, cuts the work into shards, runs them in this process, in
workers or on Ray (`cluster`), and keeps what is slow to compute in the `cache`. `streaming` does that a block
at a time, and notes its progress in a `journal`.
"""
