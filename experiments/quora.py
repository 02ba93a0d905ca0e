"""Published systems and baselines on Quora: `python -m experiments.quora systems|table2 [FLAG...]`.

Each prints the `paraeval` commands that it runs. Further flags, such as --html FILE, are passed on.
"""

from __future__ import annotations

import json
import shlex
import subprocess
import sys
import tempfile
from pathlib import Path

from paraeval.core.datasets import fetch
from paraeval.readers.text import read_lines

_QQP_POS = {"src.txt": "quora/qqp-pos/test_src.txt", "ref.txt": "quora/qqp-pos/test_trg.txt"}
SYSTEMS = {
    "aesop-exemplar.txt": "quora/outputs/tab1-qqppos-h4.txt",
    "aesop-picked.txt": "quora/outputs/tab2-qqppos-h2.txt",
    "siscp-exemplar.txt": "quora/outputs/SISCP-tgt-pgs.txt",
    "siscp.txt": "quora/outputs/SISCP-qstr-top10-pgs.txt",
    "vicuna.txt": "quora/outputs/Vicuna-10-pgs.txt",
}
_ITEMS = 3000
_COMMON = "--format markdown --digits 2"


def lay_out(folder: Path, items: int) -> None:
    for name, pinned in (_QQP_POS | SYSTEMS).items():
        lines = read_lines(str(fetch(pinned)))
        (folder / name).write_text("\n".join(lines[: items * len(lines) // _ITEMS]) + "\n", encoding="utf-8")
    (folder / "copy.txt").write_bytes((folder / "src.txt").read_bytes())


def run(folder: Path, line: str) -> None:
    print(f"    paraeval {line}\n", flush=True)
    subprocess.run([sys.executable, "-m", "paraeval", *shlex.split(line), *sys.argv[2:]], cwd=folder, check=True)
    print(flush=True)


def systems(folder: Path) -> None:
    lay_out(folder, 500)
    files = f"{' '.join(SYSTEMS)} copy.txt --candidates 1,1,1,10,10,1 --pick first --source src.txt --ref ref.txt"
    metrics = "bleu,relevance,self-bleu,group-bleu,filter"
    run(folder, f"score {files} --normalize lower,detok,quotes -m {metrics} {_COMMON}")


def table2(folder: Path) -> None:
    lay_out(folder, _ITEMS)
    rows = map(json.loads, read_lines(str(fetch("quora/diffuseq/test.jsonl"))))
    copies = (json.dumps({**row, "prediction": row["src"]}) + "\n" for row in rows)
    (folder / "source.jsonl").write_text("".join(copies), encoding="utf-8")
    flags = f"-m bleu,rouge-l,self-bleu --baselines --ci --normalize lower {_COMMON}"
    run(folder, f"score source.jsonl {flags}")
    run(folder, f"score vicuna.txt --candidates 10 --pick first --source src.txt --ref ref.txt {flags}")


def main() -> None:
    if (experiment := {"systems": systems, "table2": table2}.get("".join(sys.argv[1:2]))) is None:
        sys.exit(__doc__)
    with tempfile.TemporaryDirectory() as folder:
        experiment(Path(folder))


if __name__ == "__main__":
    main()
