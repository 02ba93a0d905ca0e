"""Times paraeval beside its peers, and prints each row of one Markdown table as it ends.

A ratio is the peer's time over ours, so above 1 we are ahead. The exit status is 1 if two sides' scores disagree.
"""

from __future__ import annotations

import argparse
import fnmatch
import functools
import math
import os
import platform
import sys
import time
from collections.abc import Iterator, Sequence
from pathlib import Path

from benchmarks.cases import COMPILING, LEFT_OUT, Case, brief_cases, cases
from benchmarks.peers import PEERS
from benchmarks.texts import KINDS
from benchmarks.timing import Call, Load, Process, Timing

_HEADER = ("Work", "Way", "Texts", "Items", "Seconds", "Peak MB", "Peer", "Its seconds", "Ratio", "Scores")
_DISAGREE = "**differ**"


@functools.cache
def _time(side: Process | Call, load: Load) -> Timing:
    """Cases that share a peer time it once."""
    return side.time(load)


def _timings(side: Process | Call, loads: Sequence[Load], budget: float, deadline: float) -> Iterator[Timing | str]:
    """Each load's timing, or why it was skipped. A load's time is projected from the last two."""
    done: list[tuple[int, float]] = []
    for load in loads:
        if time.monotonic() > deadline:
            yield "skipped: out of time"
            continue
        if len(done) > 1:
            (smaller, less), (larger, more) = done[-2:]
            projected = more + (more - less) * (load.size - larger) / (larger - smaller)
            if projected > budget:
                yield f"skipped: about {projected:,.0f}"
                continue
        timing = _time(side, load)
        done.append((load.size, timing.seconds))
        yield timing


def _figure(number: float) -> str:
    """Three digits, with no exponent."""
    return f"{float(f'{number:.3g}'):,.7f}".rstrip("0").rstrip(".")


def _seconds(timing: Timing | str) -> str:
    return timing if isinstance(timing, str) else _figure(timing.seconds)


def _agreement(ours: Timing, theirs: Timing, tolerance: float | None) -> str:
    if tolerance is None:
        return ""
    gap = max(abs(one - other) for one, other in zip(ours.scores, theirs.scores, strict=True))
    if not gap <= tolerance:
        return f"{_DISAGREE} by {gap:.2g}"
    return "equal" if gap < 1e-9 else f"within {gap:.1g}"


def rows(case: Case, kind: str, sizes: Sequence[int], budget: float, deadline: float) -> Iterator[list[str]]:
    loads = [Load(kind, size, case.variants) for size in sorted(set(sizes))]
    peer = PEERS.get(case.against or "")
    peer_timings = _timings(case.peer, loads, budget, deadline) if case.peer else [""] * len(loads)
    for load, ours, theirs in zip(loads, _timings(case.ours, loads, budget, deadline), peer_timings, strict=True):
        peak = f"{ours.peak / 1e6:,.0f}" if isinstance(ours, Timing) and ours.peak else ""
        items = f"{load.size:,} × {load.variants}" if load.variants else f"{load.size:,}"
        row = [case.name, case.way, kind, items, _seconds(ours), peak, peer.title if peer else "", _seconds(theirs)]
        if peer and isinstance(ours, Timing) and isinstance(theirs, Timing):
            yield [*row, _figure(theirs.seconds / ours.seconds), _agreement(ours, theirs, peer.tolerance)]
        else:
            yield [*row, "", ""]


def _matches(case: Case, pattern: str) -> bool:
    return pattern == case.group or fnmatch.fnmatchcase(case.name, pattern)


def _parser(known: Sequence[Case]) -> argparse.ArgumentParser:
    groups = dict.fromkeys(case.group for case in known)
    names = {group: dict.fromkeys(case.name for case in known if case.group == group) for group in groups}
    parser = argparse.ArgumentParser("python -m benchmarks", description=__doc__)
    parser.epilog = " ".join(f"{group}: {', '.join(names[group])}." for group in groups)
    parser.epilog += "".join(f" Left out, since {reason}: {', '.join(names)}." for reason, names in LEFT_OUT.items())
    parser.add_argument("names", nargs="*", default=["*"], metavar="NAME", help="rows, groups or globs; all by default")
    parser.add_argument("--sizes", nargs="+", type=int, metavar="N", help="numbers of items, in place of a row's own")
    parser.add_argument("--texts", nargs="+", choices=KINDS, default=KINDS, help="short is sentences, long paragraphs")
    parser.add_argument("--way", choices=("command", "python"), help="only whole processes, or only warm calls")
    parser.add_argument("--budget", type=float, default=60, help="skip a run projected to take more seconds (60)")
    parser.add_argument(
        "--brief", action="store_true", help="one or two rows for each kind of work, in about 12 minutes"
    )
    parser.add_argument("--minutes", type=float, default=math.inf, help="skip the work that has not begun by then")
    return parser


def _print_row(cells: Sequence[str]) -> None:
    print(f"| {' | '.join(cells)} |", flush=True)


def main() -> None:
    parser = _parser(cases())
    asked = parser.parse_args()
    deadline = time.monotonic() + 60 * asked.minutes
    known = brief_cases() if asked.brief else cases()
    for pattern in asked.names:
        if not any(_matches(case, pattern) for case in known):
            parser.error(f"No row is named {pattern}. --help lists them.")
    chosen = [case for case in known if any(_matches(case, pattern) for pattern in asked.names)]

    # The processes run in other folders, and must time this checkout.
    os.environ["PYTHONPATH"] = str(Path(__file__).parent.parent)
    # An ordinary installation has bytecode. Where this one lacks it, each side's warm-up writes it.
    os.environ.pop("PYTHONDONTWRITEBYTECODE", None)

    if any(case.against != "nli" for case in chosen):
        COMPILING.time(Load("short", 3000, variants=2))

    print(f"{platform.platform()}, {os.cpu_count()} cores, Python {platform.python_version()}\n")
    _print_row(_HEADER)
    print("|:--|:--|:--|--:|--:|--:|:--|--:|--:|:--|")
    disagreed = False
    for case in [case for case in chosen if asked.way in (None, case.way)]:
        for kind in [kind for kind in case.kinds if kind in asked.texts]:
            for row in rows(case, kind, asked.sizes or case.sizes, asked.budget, deadline):
                _print_row(row)
                disagreed |= _DISAGREE in row[-1]
    sys.exit(disagreed)


if __name__ == "__main__":
    main()
