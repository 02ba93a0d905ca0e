"""The commands whose output is stored, and what it means for a later release to keep that output."""

import csv
import gzip
import json
import shutil
from dataclasses import dataclass
from pathlib import Path

# No command prints feature vectors, so these imports are internal.
from paraeval.filter.pairs import Pairs, has_words
from paraeval.models.model_cache import ModelCache

FIXTURES = Path(__file__).parent / "fixtures"
WRITTEN = FIXTURES / "written"
"""Inputs. Their texts are model-written, and their ratings model-labelled."""
STORED = FIXTURES / "stored"
"""Files that the release wrote."""
EXPECTED = FIXTURES / "expected"
"""What the release printed and offered."""

EXACT = 1e-5
NEURAL = 0.01
TREES = 0.03  # On another CPU, a feature can fall on the other side of a split.
ANY_NUMBER = float("inf")  # Training does not repeat across CPUs.

_OF_THE_MACHINE = ("versions", "path", "bytes", "downloaded", "seconds")
_UNORDERED = ("choices", "files", "spellings")


@dataclass(frozen=True)
class Command:
    """A command line that prints JSON, or JSON Lines if `prints_rows`. The keys in `ignored` may change."""

    line: str
    tolerance: float = EXACT
    ignored: tuple[str, ...] = ()
    prints_rows: bool = False

    def output(self, run):
        if self.prints_rows:
            return run(self.line).rows
        return run(f"{self.line} --format json").json


_FILES = "-s src.txt -r refs.txt"
_LEXICAL = (
    "bleu,self-bleu,ibleu,chrf++,ter,meteor,rouge-1,rouge-2,rouge-l,self-rouge-1,self-rouge-2,self-rouge-l,"
    "edit-distance,jaccard,copy-rate"
)
_GROUPS = "group-bleu,mbleu,pairwise-bleu,dist-1,dist-2,dist-3,dist-4"
_PARSES = "--trees parsed.trees --ref-trees parsed-refs.trees --exemplar-trees parsed-refs.trees"
_OWN_FILTER = "score preds.txt -s src.txt -m filter --filter-model"
_OF_THE_FILTER = ("filter.signature",)  # Its version rose with the columns of its cached statistics.

COMMANDS = {
    "score-lexical": Command(f"score preds.txt {_FILES} -m {_LEXICAL} --ci", ignored=("copy-rate.signature",)),
    "score-groups": Command(f"score candidates.jsonl -m {_GROUPS}"),
    "score-syntax": Command(
        f"score parsed.txt -r parsed-refs.txt --candidates 2 {_PARSES} -m ted-e,ted-r,st-edit,parse-similarity "
        "--set ted.words=true"
    ),
    "score-baselines": Command(f"score preds.txt {_FILES} -m bleu,self-bleu --baselines"),
    "score-segments": Command(f"score preds.txt {_FILES} -m bleu,ter --segments -", prints_rows=True),
    "score-neural": Command("score short.jsonl -m relevance --fast", NEURAL),
    "compare": Command(f"compare src.txt preds.txt {_FILES} -m bleu,chrf++"),
    "compare-runs": Command(
        "compare src.txt preds.txt refs.txt -r refs.txt --name copy --name runs --name runs -m bleu "
        "--test randomisation"
    ),
    "filter-rejected": Command(
        "filter candidates.jsonl --by bleu --top 2 --keep slots --keep placeholders -o kept.csv --rejected -",
        prints_rows=True,
    ),
    "correlate": Command("correlate pairs-en.jsonl -m self-bleu,jaccard --resamples 50"),
    "correlate-merged-ratings": Command("correlate rubric/ratings.csv -m self-bleu --resamples 50"),
    "train-filter": Command("train-filter pairs-en.jsonl -o new.json --features paper --folds 2", ANY_NUMBER),
    "own-filter-full": Command(f"{_OWN_FILTER} filter-full.json", TREES, _OF_THE_FILTER),
    "own-filter-paper": Command(f"{_OWN_FILTER} filter-paper.json", TREES, _OF_THE_FILTER),
    "rate-rubric": Command("rate merge rubric rubric/filled.csv rubric/export.jsonl"),
    "rate-categories": Command("rate merge categories/key.json categories/filled.csv categories/export.jsonl"),
    "metrics": Command("metrics", ignored=("definition", "help")),
    "models": Command("models list"),
    "cache": Command("cache show"),
    "downstream": Command(
        "downstream labelled.jsonl --classifier linear --size 12 --seeds 2 --arms base,repeated,all,random "
        "--paraphrases pool-paraphrases.txt -o downstream"
    ),
}
CACHED = COMMANDS["score-neural"]
SCHEMES = ("rubric", "categories")
LANGUAGES = ("en", "pt", "zh")


def sample_line(scheme, folder):
    return f"rate sample preds.txt src.txt {_FILES} -n 6 --scheme {scheme} -o {folder}"


def merge_line(scheme, output):
    return f"rate merge {scheme} {scheme}/filled.csv {scheme}/export.jsonl -o {output}"


def read_json(path):
    return json.loads(Path(path).read_text(encoding="utf-8"))


def read_table(path):
    with open(path, encoding="utf-8-sig", newline="") as file:
        return list(csv.DictReader(file))


def expected(name):
    return read_json(EXPECTED / f"{name}.json")


def feature_vectors(feature_set, lang):
    """The features by name, for each pair that has words."""
    rows = map(json.loads, (WRITTEN / f"pairs-{lang}.jsonl").read_text(encoding="utf-8").splitlines())
    pairs = [(row["source"], row["prediction"]) for row in rows if has_words(row["prediction"])]
    matrix = feature_set.matrix(feature_set.extract(Pairs(pairs, lang, ModelCache("cpu"))))
    return {
        " -> ".join(pair): dict(zip(feature_set.names, vector, strict=True))
        for pair, vector in zip(pairs, matrix.tolist(), strict=True)
    }


def unpack(folder, stored=STORED):
    """Copies the inputs and the stored files into one folder, where commands are free to change them."""
    shutil.copytree(WRITTEN, folder, dirs_exist_ok=True)
    shutil.copytree(stored, folder, dirs_exist_ok=True)
    for packed in folder.glob("*.gz"):
        packed.with_suffix("").write_bytes(gzip.decompress(packed.read_bytes()))


def losses(released, current, tolerance=EXACT, ignored=()):
    """Says what `current` has lost or changed of `released`. What it has added is no loss.

    An entry of `ignored` is a key, or the end of a path of keys. Its value may change, but it must be there.

    >>> losses({"a": 1.0, "choices": ["x"]}, {"a": 1.0, "b": 2, "choices": ["y", "x"]})
    []
    >>> losses({"a": [1.0], "b": 2, "choices": ["x"]}, {"a": [1.1], "choices": ["y"]})
    ['.a.0 was 1.0 and is 1.1', '.b is gone', ".choices has lost 'x'"]
    >>> losses([{"name": "a", "n": 1}], [{"name": "new"}, {"name": "a", "n": True}])
    ['.a.n was 1 and is True']
    """
    endings = tuple(f".{key}" for key in (*_OF_THE_MACHINE, *ignored))

    def compare(old, new, path):
        if path.endswith(endings):
            return
        if _has_names(old) and _has_names(new):
            old = {each["name"]: each for each in old}
            new = {each["name"]: each for each in new}
        if isinstance(old, dict) and isinstance(new, dict):
            for key, value in old.items():
                if key in new:
                    yield from compare(value, new[key], f"{path}.{key}")
                else:
                    yield f"{path}.{key} is gone"
        elif isinstance(old, list) and isinstance(new, list) and path.endswith(_UNORDERED):
            yield from (f"{path} has lost {value!r}" for value in old if value not in new)
        elif isinstance(old, list) and isinstance(new, list) and len(old) == len(new):
            for index, value in enumerate(old):
                yield from compare(value, new[index], f"{path}.{index}")
        elif not _is_same(old, new, tolerance):
            yield f"{path} was {old!r} and is {new!r}"

    return list(compare(released, current, ""))


def lost_of_the_board():
    """What the site in `again` has lost of the stored one. Its suite on an old Filter is to be closed."""
    stored = read_json("site/leaderboard.json")
    for suite in stored["suites"]:
        if "filter" in suite["signatures"]:
            suite.update(closed=True, current=False)
    return losses(stored, read_json("again/leaderboard.json"), tolerance=0)


def _has_names(value):
    """Whether this is a list of records, each with a name of its own."""
    if not isinstance(value, list) or not all(isinstance(each, dict) and "name" in each for each in value):
        return False
    return len({each["name"] for each in value}) == len(value) > 0


def _is_same(old, new, tolerance):
    if type(old) is float and type(new) in (int, float):
        return abs(old - new) <= tolerance
    return old == new and isinstance(old, bool) == isinstance(new, bool)
