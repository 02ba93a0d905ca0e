"""Made fixtures/133feb6 from fixtures/written, at the released commit 133feb6.

    python -m tests.release.make_fixtures_133feb6

It records where the fixtures came from. Run on later code, it would store the changes that the tests are there to
catch, so it refuses.
"""

import contextlib
import gzip
import json
import os
import shutil
import subprocess
import sys
import tempfile
import threading
from pathlib import Path

from tests import chat_server
from tests.release import test_133feb6
from tests.release.make_fixtures import run
from tests.release.support import FIXTURES, WRITTEN
from tests.release.test_133feb6 import STORED

RELEASE = "133feb6"


def store(*patterns):
    for pattern in patterns:
        for path in filter(Path.is_file, Path().glob(pattern)):
            (STORED / path).parent.mkdir(parents=True, exist_ok=True)
            shutil.copyfile(path, STORED / path)


def make_own_filter(features):
    """The model is packed, and its scores are kept, for the pairs that it was trained on and for unseen ones."""
    model = Path(f"own-{features}.json")
    run(f"train-filter ratings.jsonl -o {model} --features {features} --folds 2 --resamples 20 --jobs 1")
    (STORED / f"{model}.gz").write_bytes(gzip.compress(model.read_bytes(), mtime=0))
    for ratings, name in (("ratings.jsonl", "scores"), ("unseen-ratings.jsonl", "unseen-scores")):
        rows = run(f"score {ratings} -m filter --filter-model {model} --segments - --jobs 1").rows
        by_pair = {(row["source"], row["prediction"]): round(row["filter"], 4) for row in rows}
        rated = map(json.loads, Path(ratings).read_text(encoding="utf-8").splitlines())
        scores = [by_pair[row["source"], row["prediction"]] for row in rated]
        (STORED / f"own-{features}.{name}.json").write_text(f"{json.dumps(scores)}\n")


def make_board():
    Path("board").mkdir()
    with contextlib.chdir("board"):
        run("leaderboard add-suite learned -s ../src.txt -m filter,meaning,self-bleu")
        entry = Path("submissions/learned-1/by-hand")
        entry.mkdir(parents=True)
        shutil.copyfile("../preds.txt", entry / "predictions.txt")
        shutil.copyfile("../metadata.toml", entry / "metadata.toml")
        run("leaderboard build")
    store("board/suites/**/*", "board/submissions/**/*", "board/results/**/*", "board/site/leaderboard.json")


def reply(call):
    if "Grade a rewrite" in call.prompt:
        return f"Grade: {2 + len(call.prompt) % 4}"
    return f"This is rewrite {call.number} of a prompt with {len(call.prompt)} characters."


def make_replies():
    """A reply's key holds its endpoint, so that is stored too."""
    os.environ.update(OPENAI_API_KEY=chat_server.KEY, NO_PROXY="127.0.0.1")
    with chat_server.MockServer() as server:
        server.reply = reply
        threading.Thread(target=server.serve_forever, daemon=True).start()
        printed = {name: run(f"{line} --endpoint {server.url}").out for name, line in test_133feb6.ASKING.items()}
        server.shutdown()
    record = json.dumps({"endpoint": server.url, "printed": printed}, indent=1)
    (STORED / "replies.json").write_text(f"{record}\n")
    store("cache/replies-*.sqlite")


def make_kept_rows():
    run("filter formulas.jsonl --by jaccard -o kept.csv")
    store("kept.csv")


def main():
    comparison = ["git", "diff", "--quiet", RELEASE, "--", ":/paraeval", ":/harness", ":/leaderboard"]
    if subprocess.run(comparison, cwd=FIXTURES).returncode:
        sys.exit(f"The code differs from {RELEASE}. Copy tests/release into a checkout of it, and run this there.")
    shutil.rmtree(STORED, ignore_errors=True)
    STORED.mkdir()
    with tempfile.TemporaryDirectory() as scratch, contextlib.chdir(scratch):
        shutil.copytree(WRITTEN, scratch, dirs_exist_ok=True)
        os.environ["PARAEVAL_CACHE"] = str(Path(scratch, "cache"))
        make_kept_rows()
        make_replies()
        for features in test_133feb6.FEATURES:
            make_own_filter(features)
        make_board()


if __name__ == "__main__":
    main()
