"""A corpus of four graphs, and grids that are small enough for tiny models."""

import json

from tests.support import EXAMPLES

GRAPHS = EXAMPLES / "graphs.txt"
SENTENCES = ["A menina não quer sair .", "O gato dormiu .", "Ana comprou 3 pães .", "O rio secou ?"]


def corpus(*sentences):
    return "".join(
        f"# ::id {at}\n# ::snt {text}\n(v / {text.split()[1]}-01 :ARG0 (x / {text.split()[0]}))\n\n"
        for at, text in enumerate(sentences)
    )


def small_grid(folder, model, more="", top="seeds = [1]"):
    """One training sentence is also in the test set."""
    (folder / "dev.txt").write_text(corpus("gato saiu .", "rio dormiu .", "menina secou ."), encoding="utf-8")
    (folder / "test.txt").write_text(corpus("gato comprou .", "O RIO secou", "Ana saiu ."), encoding="utf-8")
    (folder / "grid.toml").write_text(
        f"""{top}
[data]
train = {json.dumps(str(GRAPHS))}
dev = "dev.txt"
test = "test.txt"
[training]
model = {json.dumps(str(model))}
epochs = 1
updates = 12
learning_rate = 0.02
[decoding]
beams = 1
max_length = 12
[scoring]
metrics = ["chrf++", "bleu"]
{more}""",
        encoding="utf-8",
    )
    return folder / "grid.toml"


def manifest(folder):
    return json.loads((folder / "manifest.json").read_text(encoding="utf-8"))
