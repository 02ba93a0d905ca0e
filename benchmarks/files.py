"""The files that the commands read, each made from a sample."""

from __future__ import annotations

import itertools
import json
from collections.abc import Callable, Iterable
from pathlib import Path

import pandas

from benchmarks import texts
from benchmarks.peers import Sample

ENTRY = ("submissions/timed-1/system/predictions.txt", "submissions/timed-1/system/metadata.toml")
SYSTEMS = tuple(f"system-{number}.txt" for number in range(10))
SAVERS: dict[str, Callable[[pandas.DataFrame, Path], object]] = {
    "csv": lambda frame, path: frame.to_csv(path, index=False),
    "jsonl": lambda frame, path: frame.to_json(path, orient="records", lines=True),
    "json": lambda frame, path: frame.to_json(path, orient="records"),
    "parquet": lambda frame, path: frame.to_parquet(path, index=False),
    "arrow": lambda frame, path: frame.reset_index(drop=True).to_feather(path),
    "xlsx": lambda frame, path: frame.to_excel(path, index=False),
}
_METADATA = Path(__file__).parent.parent / "examples/metadata.toml"


def _graphs(sample: Sample) -> Iterable[str]:
    """The graphs do not say what their sentences do, which no command minds."""
    for number, (source, graph) in enumerate(zip(sample.sources, itertools.cycle(texts.graphs()))):
        yield f"# ::id {number}\n# ::snt {source}\n{graph}\n"


def _lines(name: str, sample: Sample) -> Iterable[str] | None:
    match name:
        case "sample.json":
            return [json.dumps(sample)]
        case "src.txt":
            return sample.sources
        case "preds.txt" | "predictions.txt":
            return sample.predictions
        case "groups.txt":
            return sample.candidates["prediction"]
        case "graphs.txt":
            return _graphs(sample)
        case "metadata.toml":
            return [_METADATA.read_text(encoding="utf-8")]
    return sample.systems[name.removesuffix(".txt")] if name in SYSTEMS else None


def _table(path: Path, sample: Sample) -> pandas.DataFrame | None:
    match path.stem:
        case "rows":  # Shuffled, so that the rows of one source lie far apart.
            return pandas.DataFrame(sample.candidates).sample(frac=1, random_state=0)
        case "rivals":
            return pandas.DataFrame({"source": sample.sources[0], "prediction": sample.predictions})
        case "ratings":
            return pandas.DataFrame(sample.rated)
        case "labelled":
            return pandas.DataFrame({"text": sample.sources, "label": [len(text) % 3 for text in sample.sources]})
        case "rater-1" | "rater-2":
            sheet = pandas.read_csv(path.with_name("study") / "sheet.csv", keep_default_na=False)
            return sheet.assign(rating=[(len(text) // int(path.stem[-1])) % 6 for text in sheet.prediction])
    return None


def lay_out(folder: Path, names: Iterable[str], sample: Sample) -> None:
    """Write those of the names that are input files."""
    for path in (folder / name for name in names):
        if (lines := _lines(path.name, sample)) is not None:
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_text("".join(f"{line}\n" for line in lines), encoding="utf-8")
        elif (table := _table(path, sample)) is not None:
            SAVERS[path.suffix[1:]](table, path)
