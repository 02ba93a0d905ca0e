"""Telling which sources got fewer paraphrases than were asked for."""

from __future__ import annotations

import collections
from collections.abc import Sequence

from harness.paraphrasing.generators import Rewrites
from paraeval.core.errors import ModelError, counted, warn

_MOST_NAMED = 10
_LONGEST_QUOTE = 60


def report_failures(sources: Sequence[str], made: Sequence[Rewrites]) -> int:
    """Warns once for each cause, and gives the number of sources that failed.

    Raises:
        ModelError: If most sources got no paraphrase. What is left must not pass for the whole.
    """
    items_by_cause = collections.defaultdict(list)
    for item, rewrites in enumerate(made):
        if rewrites.failure:
            items_by_cause[rewrites.failure].append(item)
    causes = sorted(items_by_cause, key=lambda cause: -len(items_by_cause[cause]))
    lost = sum(bool(rewrites.failure) and not any(rewrites.texts) for rewrites in made)
    wanted = sum(map(bool, sources))
    if 2 * lost > wanted:
        which = "Every source" if lost == wanted else f"{lost} of {wanted} sources"
        example = named(sources, items_by_cause[causes[0]][:1])
        raise ModelError(f"{which} failed: {causes[0]}, as for {example}. Check the model and its settings.")
    failed = sum(map(len, items_by_cause.values()))
    if failed:
        warn(
            f"{counted(failed, 'source')} of {len(sources)} failed, in whole or in part. "
            "A second run asks only for the replies that are not in the cache."
        )
    for cause in causes[:_MOST_NAMED]:
        warn(f"{cause[0].upper()}{cause[1:]}: {named(sources, items_by_cause[cause])}.")
    return failed


def named(sources: Sequence[str], items: Sequence[int]) -> str:
    """The first of these items with their texts, and the number of the rest."""
    quoted = [f"item {item} ({sources[item][:_LONGEST_QUOTE]!r})" for item in items[:_MOST_NAMED]]
    rest = len(items) - len(quoted)
    return ", ".join(quoted) + (f" and {rest} more" if rest else "")
