"""Fine-tunes a paraphraser into runs/paraphrasers/: `python -m experiments.paraphrasers NAME [FLAG...]`.

quora          t5-small on Quora's duplicate questions, none of them from a test set
tapaco FILE    PTT5 on TaPaCo's pt.txt, as in the AMR paper

Further flags, such as --precision bf16, go to `paraeval train-paraphraser`.
"""

from __future__ import annotations

import itertools
import json
import subprocess
import sys
from collections.abc import Iterator, Sequence
from pathlib import Path

from experiments.filter import corpora
from paraeval.readers.text import read_lines

_FOLDER = Path("runs/paraphrasers")
_SMALL = "--model google-t5/t5-small --max-source 48 --max-target 48"


def tapaco(path: str) -> Iterator[tuple[str, str]]:
    """Each sentence of a set with the next. A row has the set's id, the sentence's id and the sentence."""
    rows = [line.split("\t") for line in read_lines(path) if line]
    return ((one[2], other[2]) for one, other in itertools.pairwise(rows) if one[0] == other[0])


def main() -> None:
    pairs: Sequence[Sequence[object]]
    match sys.argv[1:]:
        case ["quora", *flags]:
            pairs, usual = corpora.quora_training(), f"{_SMALL} --epochs 1"
        case ["tapaco", path, *flags]:
            pairs, usual = list(tapaco(path)), "--both-ways --lang pt"
        case _:
            sys.exit(__doc__)
    _FOLDER.mkdir(parents=True, exist_ok=True)
    table, folder = _FOLDER / f"{sys.argv[1]}.jsonl", _FOLDER / sys.argv[1]
    table.write_text("".join(json.dumps({"source": pair[0], "target": pair[1]}) + "\n" for pair in pairs))
    command = ["train-paraphraser", str(table), "-o", str(folder), *usual.split(), *flags]
    sys.exit(subprocess.run([sys.executable, "-m", "paraeval", *command]).returncode)


if __name__ == "__main__":
    main()
