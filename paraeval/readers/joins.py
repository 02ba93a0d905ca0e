"""Matches rows by the source or id that two files both name, or by position where nothing speaks against that."""

from __future__ import annotations

import operator
import re
import unicodedata
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import replace
from typing import Any

from paraeval.core.errors import InputError, counted, warn
from paraeval.core.store import Store, in_batches
from paraeval.readers.rows import PredictionRows, TextRows, filled_length, taken

Keys = Mapping[str, Sequence[str]]
Matches = list[list[int]]
"""For each row of one file, the rows of another that have its key."""

_ALIKE = 80  # Of 100, by the characters that two sources share
_SOURCES_SEARCHED = 200
_DIGITS = re.compile(r"\d{1,18}")
_MARKS = re.compile(r"""[\s.,;:!?'"`\u2018\u2019\u201c\u201d\u3002]+""")


def join(
    predicted: PredictionRows, source: TextRows | None, references: Sequence[TextRows], step: int
) -> tuple[TextRows | None, list[TextRows]]:
    """The sides, with their rows in the order of the predictions wherever a shared key gives it.

    `step` is the number of rows of predictions for each item, as `--candidates` gives it.
    """
    sides = [source, *references] if source else references
    origins = [predicted.origin, *[side.origin for side in sides]]
    if all(origin.kind == "list" and origin.index is None for origin in origins):
        return source, list(references)
    for side in sides:
        _warn_of_row_numbers(predicted, side)
    if source is None:
        return None, [_join_references(predicted, None, side, step) for side in references]
    if source.origin.kind != "list" and predicted.keys and _can_join(predicted.keys, _keys_of_source(source)):
        matches = _match_source(predicted, source, step)
        placed = _moved(source, matches) if matches else source
        joined = [_follow_source(predicted, source, matches, side, step) for side in references]
        return placed, joined
    placed = _by_position(predicted, source, step)
    return placed, [_join_references(predicted, placed, side, step) for side in references]


def by_own_source(side: TextRows) -> TextRows | None:
    """A table of references with one row for each of its sources, in order of first appearance."""
    if "source" not in side.keys:
        return None
    return side.merging(list(_rows_by_key(side.keys["source"], _spaced).values()))


def _can_join(one: Keys, other: Keys) -> bool:
    return ("source" in one and "source" in other) or _matches(one, other) is not None


def _keys_of_source(source: TextRows) -> Keys:
    texts = Store(in_batches(map("".join, source.rows[: filled_length(source.rows)])))
    return {"source": texts, **source.keys}


def _moved(source: TextRows, matches: Matches) -> TextRows:
    """It keeps its ids, by which references may yet be joined to it."""
    firsts = [rows[0] for rows in matches]
    return replace(source.merging(matches), keys={name: taken(ids, firsts) for name, ids in source.keys.items()})


def _match_source(predicted: PredictionRows, source: TextRows, step: int) -> Matches | None:
    """None where the rows are in the same order already."""
    keys = _keys_of_source(source)
    of_items = {name: values[::step] for name, values in predicted.keys.items()}
    if _line_up(predicted.keys, keys) or _line_up(of_items, keys):
        return None
    matches = _matches(predicted.keys, keys)
    texts = list(source.rows)
    if matches and any(len({texts[row] for row in rows}) > 1 for rows in matches):
        matches = None  # An id that several sources share names none of them.
        _by_position(predicted, source, step)
    _check_sources(predicted, replace(source, keys=keys), matches, overrides=True)
    return matches


def _follow_source(
    predicted: PredictionRows, source: TextRows, matches: Matches | None, side: TextRows, step: int
) -> TextRows:
    """References beside a source that `matches` joins to the predictions. With no key, a file follows its lines."""
    has_key = side.keys and (_can_join(predicted.keys, side.keys) or _can_join(_keys_of_source(source), side.keys))
    has_as_many = filled_length(side.rows) <= filled_length(source.rows) <= len(side.rows)
    if not matches or has_key or not (side.origin.is_file and has_as_many):
        return _join_references(predicted, _moved(source, matches) if matches else source, side, step)
    _check_columns(source, side)
    if matches != sorted(matches):
        warn(f"{predicted.name} is in another order than {source.name}, and {side.name} follows the latter.")
    return side.merging(matches)


def _join_references(predicted: PredictionRows, source: TextRows | None, side: TextRows, step: int) -> TextRows:
    if matches := _matches(predicted.keys, side.keys):
        _check_sources(predicted, side, matches)
        merged = side.merging(matches)
        if not _line_up(predicted.keys, side.keys):
            return merged
        if merged.rows != list(side.rows):
            warn(f"{side.name} has several rows for some sources, whose predictions are scored against all of them.")
        return replace(merged, groups=side.groups)
    if source and side.keys and _can_join(keys := _keys_of_source(source), side.keys):
        # Here the predictions only follow the sources, so two files that already agree row by row are left so.
        if _line_up(keys, side.keys):
            return side
        matches = _matches(keys, side.keys)
        _check_sources(replace(source, keys=keys), side, matches)
        return side.merging(matches) if matches else side
    if "source" in predicted.keys and "source" in side.keys:
        _check_sources(predicted, side, None)
        return side
    if source:
        _check_columns(source, side)
    return _by_position(predicted, side, step)


def _line_up(one: Keys, other: Keys) -> bool:
    if "source" not in one or "source" not in other:
        return False
    are_alike = map(operator.eq, map(_spaced, one["source"]), map(_spaced, other["source"]))
    return len(one["source"]) == len(other["source"]) and all(are_alike)


def _spaced(key: str) -> str:
    return " ".join(key.split())


def _loose(source: str) -> str:
    """What is left of a source after lower-casing, tokenising or a change of quotes."""
    return _MARKS.sub("", unicodedata.normalize("NFKC", source).casefold())


def _rows_by_key(keys: Sequence[str], spelling: Callable[[str], str]) -> dict[str, list[int]]:
    rows: dict[str, list[int]] = {}
    for row, key in enumerate(map(spelling, keys)):
        rows.setdefault(key, []).append(row)
    return rows


def _matches(anchor: Keys, other: Keys) -> Matches | None:
    """By the first key of which both files hold the same set."""
    for name, other_name, spelling in _ways_to_match(anchor, other):
        wanted = list(map(spelling, anchor[name]))
        rows = _rows_by_key(other[other_name], spelling)
        if "" in rows or set(wanted) != set(rows):
            continue
        if name == "source":
            is_sure = all(len(set(map(_spaced, keys["source"]))) == len(rows) for keys in (anchor, other))
        else:  # An id that repeats in both files, such as a document's, does not say which rows belong together.
            is_sure = len(rows) in (len(wanted), len(other[other_name]))
        if is_sure:
            return [rows[key] for key in wanted]
    return None


def _ways_to_match(anchor: Keys, other: Keys) -> Iterator[tuple[str, str, Callable[[str], str]]]:
    if "source" in anchor and "source" in other:
        yield "source", "source", _spaced
        yield "source", "source", _loose
    yield from ((name, name, _spaced) for name in anchor if name in other and name != "source")
    if "custom_id" in anchor:  # A batch API's name for any id of the user's
        yield from (("custom_id", name, _spaced) for name in other if name not in ("source", "custom_id"))


def _check_sources(
    anchor: PredictionRows | TextRows, side: TextRows, matches: Matches | None, *, overrides: bool = False
) -> None:
    """Refuses to pair rows, by `matches` or else by position, whose sources are not the same but for small changes.

    A side that `overrides` the anchor's sources may hold other texts altogether, such as those behind its prompts.
    """
    if "source" not in anchor.keys or "source" not in side.keys:
        return
    ours = list(map(_loose, anchor.keys["source"]))
    theirs = list(map(_loose, side.keys["source"]))
    partners = [rows[0] for rows in matches] if matches else _in_step(len(ours), len(theirs))
    if partners is None:
        _refuse_lacking(anchor, ours, side, theirs)
        _refuse_lacking(side, theirs, anchor, ours)
        return
    differing = {row: partner for row, partner in enumerate(partners) if ours[row] != theirs[partner]}
    if not differing:
        return
    misfit = _first_misfit(ours, theirs, differing)
    if misfit is not None and not (overrides and _are_unrelated(ours, theirs)):
        _refuse_lacking(anchor, ours, side, theirs)
        _refuse_lacking(side, theirs, anchor, ours)
        raise InputError(
            f"{anchor.place(misfit)}: its source is not that of {side.place(differing[misfit])}. "
            "Spell each source alike in both files, or put both in one order."
        )
    warn(
        f"{anchor.name} and {side.name} are paired by {'id' if matches else 'position'}. Their sources differ in "
        f"{counted(len(differing), 'row')}; the first is at {side.place(next(iter(differing.values())))}."
    )


def _in_step(ours: int, theirs: int) -> Sequence[int] | None:
    """For each of our rows, the one of theirs in its position. Each of theirs may stand for several candidates."""
    if not theirs or ours % theirs:
        return None
    return [row * theirs // ours for row in range(ours)]


def _first_misfit(ours: Sequence[str], theirs: Sequence[str], differing: Mapping[int, int]) -> int | None:
    """A row whose source is neither within nor around its partner's, nor more like that than like any other."""
    from rapidfuzz import fuzz, process

    our_set = set(ours)
    their_set = set(theirs)
    rivals = [theirs[partner] for partner in differing.values()]
    stride = len(differing) // _SOURCES_SEARCHED + 1
    for number, (row, partner) in enumerate(differing.items()):
        one = ours[row]
        other = theirs[partner]
        if one in their_set or other in our_set:
            return row
        if one in other or other in one:
            continue
        likeness = fuzz.ratio(one, other)
        if likeness < _ALIKE:
            return row
        if number % stride == 0 and process.extractOne(one, rivals, scorer=fuzz.ratio, score_cutoff=likeness + 0.01):
            return row
    return None


def _are_unrelated(ours: Sequence[str], theirs: Sequence[str]) -> bool:
    from rapidfuzz import fuzz, process

    for one in ours[:: len(ours) // _SOURCES_SEARCHED + 1]:
        is_part = any(other and other in one for other in theirs)
        if is_part or process.extractOne(one, theirs, scorer=fuzz.ratio, score_cutoff=_ALIKE):
            return False
    return set(ours).isdisjoint(theirs)


def _refuse_lacking(
    one: PredictionRows | TextRows, sources: Sequence[str], other: PredictionRows | TextRows, others: Sequence[str]
) -> None:
    known = set(others)
    for row, source in enumerate(sources):
        if source not in known:
            raise InputError(
                f"{one.place(row)}: {other.name} has no row with the source {one.keys['source'][row][:60]!r}. "
                "Give both files the same sources, in any order. To pair their rows by position, rename that column."
            )


def _by_position(predicted: PredictionRows, side: TextRows, step: int) -> TextRows:
    """A side that shares no key with the predictions."""
    _check_columns(predicted, side)
    if "custom_id" in predicted.keys:
        return _by_request(predicted, side, step)
    return side


def _check_columns(anchor: PredictionRows | TextRows, side: TextRows) -> None:
    """Refuses to pair rows by position against a pandas index, or any column that both have and that names rows."""
    if _reordered(anchor.origin.row_labels, side.origin.row_labels):
        raise InputError(
            f"{anchor.name} and {side.name} have one pandas index in two orders. To match them by index, put both in "
            "one order, as with .loc; to match them by position, use .reset_index(drop=True)."
        )
    if not (anchor.columns and side.columns):
        return
    for name in [name for name in anchor.columns[0] if name in side.columns[0]]:
        ours = [str(cells.get(name)) for cells in anchor.columns]
        theirs = [str(cells.get(name)) for cells in side.columns]
        if _contradict(ours, theirs):
            row = next(row for row, value in enumerate(ours) if value != theirs[row * len(theirs) // len(ours)])
            raise InputError(
                f"{anchor.place(row)}: the values of {name!r} do not line up with those of {side.name}. "
                "Put both in one order, or give both a column called id or source with the same set of values."
            )


def _reordered(labels: Any, others: Any) -> bool:
    if labels is None or others is None or len(labels) != len(others):
        return False
    return any(map(operator.ne, labels, others)) and set(labels) == set(others)


def _contradict(ours: Sequence[str], theirs: Sequence[str]) -> bool:
    """Whether both mostly name the same rows, but not in the same places."""
    partners = _in_step(len(ours), len(theirs))
    if partners is None or not len(set(ours)) == len(set(theirs)) == len(theirs):
        return False
    if _counts_rows(ours) and _counts_rows(theirs):
        return False
    is_out_of_line = any(value != theirs[partner] for value, partner in zip(ours, partners, strict=True))
    return is_out_of_line and len(set(ours) & set(theirs)) > len(theirs) / 2


def _counts_rows(ids: Sequence[str]) -> bool:
    return any(all(value == str(row) for row, value in enumerate(ids, start)) for start in (0, 1))


def _by_request(predicted: PredictionRows, side: TextRows, step: int) -> TextRows:
    """A batch API returns its replies in any order. Their ids place them, if they count the requests."""
    ids = predicted.keys["custom_id"]
    numbers = [list(map(int, _DIGITS.findall(label))) for label in ids]
    have_one_pattern = len({_DIGITS.sub("0", label) for label in ids}) == 1
    order = sorted(range(len(ids)), key=numbers.__getitem__)
    counters = [numbers[row][-1] for row in order if numbers[row]]
    spelled = list(map(str, counters))
    # The numbers may as well be the side's own ids as the places of its rows.
    has_rival_ids = any(list(own) != spelled and set(own) == set(spelled) for own in side.keys.values())
    if have_one_pattern and not has_rival_ids:
        if numbers == sorted(numbers):
            return side
        are_consecutive = counters == list(range(counters[0], counters[0] + len(ids)))
        if step == 1 and are_consecutive and filled_length(side.rows) <= len(ids) <= len(side.rows):
            places = {row: place for place, row in enumerate(order)}
            return side.merging([[places[row]] for row in range(len(ids))])
    raise InputError(
        f"{predicted.name} may not be in the order of {side.name}, and its custom_id does not place the rows. Give "
        f"{side.name} as a table with the same custom_id column, or if the order is right, remove that column."
    )


def _warn_of_row_numbers(predicted: PredictionRows, side: TextRows) -> None:
    """Ids that only count the rows of the predictions may have nothing to do with the other file's ids."""
    if "source" in predicted.keys and "source" in side.keys:
        return
    for name in predicted.keys.keys() & side.keys.keys():
        ids = predicted.keys[name]
        if _counts_rows(ids) and list(ids) != list(side.keys[name]) and sorted(ids) == sorted(side.keys[name]):
            warn(
                f"{predicted.name} and {side.name} are matched by {name}, not by position. "
                f"If {name} only numbers the rows of {predicted.name}, remove that column."
            )
