"""The first pass of selection: every source's candidates, with those rejected that need no score."""

from __future__ import annotations

import itertools
import json
from collections.abc import Iterator, Sequence

from paraeval.core.corpus import Corpus, Item
from paraeval.engine.compute import Progress
from paraeval.engine.journal import Journal
from paraeval.engine.streaming import blocks
from paraeval.jobs import slots
from paraeval.jobs.candidates import Candidate, Reason, screen

_VERSION = 2  # Raise it when a rule of `screen` changes, so that no run resumes from what the old rule found.
_Groups = Sequence[list[Candidate]]


def screened(
    corpus: Corpus, keep: Sequence[str], journal: Journal | None, progress: Progress | None
) -> Iterator[list[Candidate]]:
    """Under a lexical metric this is most of the work, so the journal keeps it too."""
    required = iter(slots.required(corpus, keep) or itertools.repeat(slots.NOTHING))
    indexes = itertools.count()
    for items in blocks(corpus.items):
        groups = [[Candidate(next(indexes), text) for text in item.predictions] for item in items]
        demands = [list(itertools.islice(required, len(group))) for group in groups]
        if journal is None:
            _screen(items, groups, demands)
        elif saved := journal.load(key := journal.key("screened", _VERSION, items, demands)):
            _restore(groups, saved)
        else:
            _screen(items, groups, demands)
            journal.save(key, _stored(groups))
        if progress:
            progress(groups[-1][-1].index + 1, corpus.size)
        yield from groups


def _screen(items: Sequence[Item], groups: _Groups, demands: Sequence[Sequence[slots.Required]]) -> None:
    for item, group, required in zip(items, groups, demands, strict=True):
        screen(group, item.source or "", required)


def _stored(groups: _Groups) -> bytes:
    return json.dumps([(candidate.reason, candidate.detail) for group in groups for candidate in group]).encode()


def _restore(groups: _Groups, saved: bytes) -> None:
    for candidate, (reason, detail) in zip(itertools.chain.from_iterable(groups), json.loads(saved), strict=True):
        if reason:
            candidate.reject(Reason(reason), detail)
