"""`paraeval amr`."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

import click

from harness.cli import common
from harness.paraphrasing.config import CRITERIA
from harness.training.config import GENERATOR, PARSER, PARSER_DECODING, PARSER_TRAINING, DecodingConfig, TrainingConfig
from paraeval.cli import console, flags
from paraeval.core.declarations import setting
from paraeval.core.errors import InputError, counted
from paraeval.core.settings import Settings
from paraeval.core.storage import check_outputs

if TYPE_CHECKING:
    from harness.amr.corpus import GraphReader
    from harness.training.model import ModelCard


@dataclass(frozen=True)
class _CorpusFlags:
    """How to read a corpus, and how a model reads its graphs. Each command takes those that it has a use for."""

    field: str = setting("", "The metadata with the sentence, if not snt or tok.", metavar="KEY")
    skip_broken: bool = setting(False, "Go on without the graphs that cannot be read.")
    encoding: str | None = setting(None, "Encoding of the files that are not UTF-8, such as cp1252.")
    lang: str = setting("pt", "The corpus's language.", metavar="CODE")
    prefix: str | None = setting(None, "What the model reads first; by default the language's.", metavar="TEXT")
    no_variables: bool = setting(False, "Graphs in lower case without variables: (ir-01 :arg0 (ele)).")

    @property
    def read(self) -> GraphReader:
        from harness.amr.corpus import GraphReader

        return GraphReader(self.encoding, self.field, self.skip_broken)

    def card(self, task: str) -> ModelCard:
        from harness.amr import systems

        return systems.card(task, self.lang, self.prefix, no_variables=self.no_variables)


@dataclass(frozen=True)
class _AugmentFlags:
    paraphrases: str = setting("", "Rows with a source or a graph's id, or as many lines for each.", metavar="FILE")
    oversample: bool = setting(False, "Repeat each graph's own sentence instead, as a control.")
    count: int = setting(5, "How many to add.", least=1, most=1000, flags=["-n", "--count"])
    all: bool = setting(False, "Add all the paraphrases, not the best N.")
    min: float | None = setting(None, "Only those that score this much; for the Filter, 3.", least=-math.inf)
    keep_concepts: bool = setting(False, "Only those with every concept of the graph that the sentence has.")
    by: str = setting(CRITERIA[0], "What ranks the paraphrases, against the sentence.", choices=CRITERIA)
    worst_of: int = setting(0, "Take the worst N of the best M.", least=1, metavar="M")

    def check(self, settings: Settings) -> None:
        if self.oversample == bool(self.paraphrases):
            raise InputError("Give either --paraphrases FILE or --oversample.")
        if self.oversample and (self.all or self.keep_concepts or self.min is not None):
            raise InputError("--all, --min and --keep-concepts choose paraphrases. Leave them out with --oversample.")
        if self.all and self.worst_of:
            raise InputError("--all leaves no worst to take. Give either --all or --worst-of.")
        if self.min is not None and self.by == "ter":
            raise InputError("--min takes a criterion where higher is better. Try --by filter --min 3.")
        if 0 < self.worst_of < self.count:
            raise InputError(f"The best {self.worst_of} have no worst {self.count}. Raise --worst-of, or lower -n.")
        if stray := [key for key in settings.options if self.oversample or key.partition(".")[0] != self.by]:
            raise InputError(f"--set {stray[0]} has no part in this. Name its metric with --by, or leave it out.")


def _corpus(*without: str) -> flags.Decorator:
    return flags.record("corpus", _CorpusFlags(), without=without)


_output = flags.once("-o", "--output", help="Write here, not to standard output.")
_test = flags.once("--test", help="Leave out every text that these graphs have.")


@click.group()
def amr() -> None:
    """Train and test AMR-to-text systems."""


@amr.command()
@flags.together(click.argument("path", metavar="GRAPHS"), _output, _corpus())
def linearize(path: str, output: str | None, corpus: _CorpusFlags) -> None:
    """Print each graph as a model reads it."""
    from harness.amr.systems import linearised

    check_outputs([output], [path])
    card = corpus.card(GENERATOR)
    lines = linearised(card, corpus.read(path, need_sentences=False))
    console.emit((f"{card.input(line)}\n" for line in lines), output)


@amr.command()
@click.option("--detok", is_flag=True, help="Undo tokenisation, as suits a paraphraser.")
@flags.together(click.argument("path", metavar="GRAPHS"), _output, _corpus("lang", "prefix", "no_variables"))
def sentences(path: str, detok: bool, output: str | None, corpus: _CorpusFlags) -> None:
    """Print each graph's sentence."""
    from harness.amr.augment import plain_sentences

    check_outputs([output], [path])
    graphs = corpus.read(path)
    texts = plain_sentences(graphs) if detok else [graph.sentence for graph in graphs]
    console.emit((f"{text}\n" for text in texts), output)


@amr.command()
@flags.together(click.argument("path", metavar="GRAPHS"), flags.record("adding", _AugmentFlags()))
@flags.once("--references", metavar="PREFIX", help="Also write PREFIX0.txt, PREFIX1.txt, ... for `score --ref`.")
@flags.once("--dev", help="Leave out the paraphrases of these graphs' sentences.")
@flags.together(_test, _output, _corpus("prefix", "no_variables"))
@flags.record("settings", Settings(), "options", "device")
def augment(
    path: str,
    adding: _AugmentFlags,
    references: str | None,
    dev: str | None,
    test: str | None,
    output: str | None,
    corpus: _CorpusFlags,
    settings: Settings,
) -> None:
    """Add paraphrases to a corpus."""
    from harness.amr import augment as augmenting
    from harness.amr.corpus import as_penman, reference_files

    adding.check(settings)
    inputs = [path, adding.paraphrases, dev, test, *settings.paths]
    check_outputs([output], inputs)
    graphs = corpus.read(path)
    test_graphs = corpus.read(test) if test else []
    count = 0 if adding.all else adding.count
    if adding.paraphrases:
        held_out = test_graphs + (corpus.read(dev) if dev else [])
        candidates = augmenting.read_paraphrases(adding.paraphrases, corpus.encoding, graphs, held_out)
        if adding.keep_concepts:
            candidates = augmenting.keeping_concepts(graphs, candidates, corpus.lang)
        selector = augmenting.selector_by(adding.by, adding.min, settings.options, corpus.lang, settings.device)
        best_first = augmenting.ranked(selector, graphs, candidates)
        if adding.by == "filter" and selector.signature:
            console.say(f"Ranked by {selector.signature}")
        extended = augmenting.with_paraphrases(graphs, best_first, count, adding.worst_of)
    else:
        extended = augmenting.oversampled(graphs, count)
    extended = augmenting.without_test_text(extended, path, augmenting.text_keys(test_graphs))

    if references:
        files = {f"{references}{number}.txt": text for number, text in enumerate(reference_files(extended))}
        check_outputs([output, *files], inputs)
        for name, text in files.items():
            console.emit(text, name)
    console.emit(as_penman(extended), output)
    sizes = [len(graph.paraphrases) for graph in extended]
    short = f"{sum(size < count for size in sizes)} with under {count}" if count else f"{sizes.count(0)} with none"
    console.say(f"{counted(sum(sizes), 'paraphrase')} for {counted(len(sizes), 'graph')}; {short}.")


@amr.command()
@click.argument("paths", metavar="GRAPHS...", nargs=-1, required=True)
@flags.once("--dev", required=True, help="Graphs for early stopping, with or without paraphrases.")
@click.option("--parser", is_flag=True, help="Train from text to graphs; the two token limits change places.")
@flags.together(_test, common.model_folder, flags.changes("changes", TrainingConfig()))
@flags.together(_corpus(), common.seed, common.device)
def train(
    paths: Sequence[str],
    dev: str,
    parser: bool,
    test: str | None,
    output: str,
    changes: flags.Changes,
    corpus: _CorpusFlags,
    seed: int,
    device: str,
) -> None:
    """Fine-tune a generator or a parser.

    Every sentence and paraphrase of GRAPHS is an example. Run the same command again to resume.
    """
    from harness.amr.augment import text_keys, without_test_text
    from harness.amr.systems import fine_tune_spec

    card = corpus.card(PARSER if parser else GENERATOR)
    config = changes.applied_to(PARSER_TRAINING if parser else TrainingConfig())
    tested = text_keys(corpus.read(test) if test else [])
    graphs = [graph for path in paths for graph in corpus.read(path)]
    train_graphs = without_test_text(graphs, "the training set", tested)
    dev_graphs = without_test_text(corpus.read(dev), "the dev set", tested)
    common.train_into(output, fine_tune_spec(card, config, train_graphs, dev_graphs, seed), device)


@amr.command()
@click.argument("path", metavar="GRAPHS")
@flags.once("--model", metavar="NAME_OR_DIR", required=True, help="A generator from `amr train`.")
@flags.together(_output, flags.record("config", DecodingConfig()), _corpus(), common.device)
def generate(
    path: str, model: str, output: str | None, config: DecodingConfig, corpus: _CorpusFlags, device: str
) -> None:
    """Write a sentence for each graph."""
    from harness.amr.systems import AmrModel

    check_outputs([output], [path])
    card = corpus.card(GENERATOR)
    graphs = corpus.read(path, need_sentences=False)
    with common.showing_progress():
        texts = AmrModel(model, card, config, device).generate(graphs)
    console.emit((f"{text}\n" for text in texts), output)


@amr.command()
@click.argument("text")
@flags.once("--model", metavar="NAME_OR_DIR", required=True, help="A parser from `amr train --parser`.")
@click.option("--ids", metavar="START", default="", help="Only a treebank's sentences whose id starts so, such as CF.")
@flags.together(_output, flags.record("config", PARSER_DECODING), _corpus("no_variables"), common.device)
def parse(
    text: str, model: str, ids: str, output: str | None, config: DecodingConfig, corpus: _CorpusFlags, device: str
) -> None:
    """Write a graph for each sentence.

    TEXT has a sentence on each line, or is CoNLL-U. If it is PENMAN, its sentences are parsed and Smatch
    against its graphs is reported.
    """
    from harness.amr import systems, treebanks
    from harness.amr.corpus import as_penman

    check_outputs([output], [text])
    card = corpus.card(PARSER)
    texts, gold = treebanks.read_for_parsing(text, corpus.read, ids)
    with common.showing_progress():
        parses = systems.AmrModel(model, card, config, device).parse(texts)
    console.emit(as_penman(parses.graphs()), output)
    console.say(f"{counted(len(texts), 'sentence')}: {parses.repaired} repaired, {parses.dropped} dropped.")
    if gold:
        console.say(str(parses.smatch(gold)))


@amr.command()
@click.argument("grid")
@click.option("--dry-run", is_flag=True, help="Print the plan and its size, and stop.")
@flags.once("-o", "--output", metavar="DIR", help="The folder for runs and tables; runs/NAME by default.")
@flags.record("settings", Settings(), "ray", "device")
def run(grid: str, dry_run: bool, output: str | None, settings: Settings) -> None:
    """Run a whole experiment from a TOML file.

    It first says how many models it will train. Run it again to resume: only what is missing or changed is done.
    """
    from harness.amr.grid import config, experiment, inputs, report
    from harness.training.runs import Scheduler

    plan = config.read_plan(grid)
    if dry_run:
        console.emit(inputs.describe(plan))
        return
    folder = Path(output) if output else Path("runs", Path(grid).stem)
    report.check_replaceable(folder / "report")
    console.say(f"{inputs.size(plan)} Each trains a model, unless it has finished before. --dry-run shows the plan.")
    with common.showing_progress():
        result = experiment.run(plan, Scheduler(folder, settings.ray, settings.device))
        console.emit(report.write(result, folder / "report"))
    console.say(f"The tables, figures, corpora and outputs are in {folder / 'report'}.")
