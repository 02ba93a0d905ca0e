"""The command seldom looks for cycles, so whatever a shard leaves in one piles up over a large file."""

import gc

import paraeval
from paraeval.metrics.batch import Workspace

LEXICAL = ["bleu", "self-bleu", "ibleu", "group-bleu", "chrf++", "ter", "jaccard", "copy-rate"]


def count_workspaces():
    return sum(type(each) is Workspace for each in gc.get_objects())


def test_a_workspace_is_freed_without_the_cycle_collector():
    gc.disable()
    try:
        before = count_workspaces()
        paraeval.score(
            [["shut the door", "close it"]], sources=["close the door"], references=["shut it"], metrics=LEXICAL
        )
        assert count_workspaces() == before
    finally:
        gc.enable()
