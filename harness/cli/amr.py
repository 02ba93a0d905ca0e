"""`paraeval amr`."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

import click

from harness.cli import flags
from harness.paraphrasing.config import CRITERIA
from harness.training.config import GENERATOR, PARSER, PARSER_DECODING, PARSER_TRAINING, DecodingConfig, TrainingConfig
from paraeval.cli import console, options, typed
from paraeval.core.errors import InputError, counted
from paraeval.core.storage import check_outputs

if TYPE_CHECKING:
    from harness.amr.corpus import GraphReader


@dataclass(frozen=True)
class _ReadingFlags:
    field: str
    skip_broken: bool
    encoding: str | None

    def reader(self) -> GraphReader:
        from harness.amr.corpus import GraphReader

        return GraphReader(self.encoding, self.field, self.skip_broken)

    def test_keys(self, path: str | None) -> frozenset[str]:
        from harness.amr.augment import text_keys

        return text_keys(self.reader()(path) if path else [])


_reading = options.together(
    click.option("--field", metavar="KEY", default="", help="The metadata with the sentence, if not snt or tok."),
    click.option("--skip-broken", is_flag=True, help="Go on without the graphs that cannot be read."),
    options.encoding,
    typed.gather(reading=_ReadingFlags),
)
_language = click.option("--lang", metavar="CODE", default="pt", show_default=True, help="The corpus's language.")
_prefix = click.option("--prefix", metavar="TEXT", help="What the model reads first; by default the language's.")
_no_variables = click.option(
    "--no-variables", is_flag=True, help="Graphs in lower case without variables: (ir-01 :arg0 (ele))."
)
_output = options.once("-o", "--output", help="Write here, not to standard output.")
_test = options.once("--test", help="Leave out every text that these graphs have.")


@click.group()
def amr() -> None:
    """Train and test AMR-to-text systems."""


@amr.command()
@click.argument("graphs")
@options.together(_output, _language, _prefix, _no_variables, _reading)
def linearize(
    *, graphs: str, output: str | None, lang: str, prefix: str | None, no_variables: bool, reading: _ReadingFlags
) -> None:
    """Print each graph as a model reads it."""
    from harness.amr import systems

    check_outputs([output], [graphs])
    card = systems.card(GENERATOR, lang, prefix, no_variables=no_variables)
    corpus = reading.reader()(graphs, need_sentences=False)
    console.emit((f"{card.input(line)}\n" for line in systems.linearised(card, corpus)), output)


@amr.command()
@click.argument("graphs")
@click.option("--detok", is_flag=True, help="Undo tokenisation, as suits a paraphraser.")
@options.together(_output, _reading)
def sentences(*, graphs: str, detok: bool, output: str | None, reading: _ReadingFlags) -> None:
    """Print each graph's sentence."""
    from harness.amr.augment import plain_sentences

    check_outputs([output], [graphs])
    corpus = reading.reader()(graphs)
    texts = plain_sentences(corpus) if detok else [graph.sentence for graph in corpus]
    console.emit((f"{text}\n" for text in texts), output)


@amr.command()
@click.argument("graphs")
@options.once("--paraphrases", help="Rows with a source or a graph's id, or as many lines for each graph.")
@click.option("--oversample", is_flag=True, help="Repeat each graph's own sentence instead, as a control.")
@click.option("-n", "--count", type=click.IntRange(1, 1000), metavar="N", default=5, show_default=True, help="To add.")
@click.option("--all", "add_all", is_flag=True, help="Add all the paraphrases, not the best N.")
@click.option("--min", "least", type=float, metavar="X", help="Only those that score this much; for the Filter, 3.")
@options.choice("--by", CRITERIA, "What ranks the paraphrases, against the sentence.")
@click.option("--worst-of", type=click.IntRange(1), metavar="M", help="Take the worst N of the best M.")
@options.once("--references", metavar="PREFIX", help="Also write PREFIX0.txt, PREFIX1.txt, ... for `score --ref`.")
@options.once("--dev", help="Leave out the paraphrases of these graphs' sentences.")
@options.together(options.metric_settings, _test, _output, _language, _reading, options.device)
@typed.gather(scoring=typed.ScoringFlags)
def augment(
    *,
    graphs: str,
    paraphrases: str | None,
    oversample: bool,
    count: int,
    add_all: bool,
    least: float | None,
    by: str,
    worst_of: int | None,
    references: str | None,
    dev: str | None,
    test: str | None,
    output: str | None,
    reading: _ReadingFlags,
    scoring: typed.ScoringFlags,
) -> None:
    """Add paraphrases to a corpus."""
    from harness.amr import augment as augmenting
    from harness.amr.augment import read_paraphrases
    from harness.amr.corpus import as_penman, reference_files

    if oversample == bool(paraphrases):
        raise InputError("Give either --paraphrases FILE or --oversample.")
    if oversample and (add_all or least is not None):
        raise InputError("--all and --min choose among paraphrases. Leave them out with --oversample.")
    if add_all and worst_of:
        raise InputError("--all leaves no worst to take. Give either --all or --worst-of.")
    if least is not None and by == "ter":
        raise InputError("--min takes a criterion where higher is better. Try --by filter --min 3.")
    if worst_of and worst_of < count:
        raise InputError(f"The best {worst_of} have no worst {count}. Raise --worst-of, or lower -n.")
    if stray := [key for key in scoring.metric_options if oversample or key.partition(".")[0] != by]:
        raise InputError(f"--set {stray[0]} has no part in this. Name its metric with --by, or leave it out.")
    inputs = [graphs, paraphrases, dev, test, *scoring.paths]
    check_outputs([output], inputs)
    read = reading.reader()
    corpus = read(graphs)
    test_graphs = read(test) if test else []
    if paraphrases:
        candidates = read_paraphrases(paraphrases, reading.encoding, corpus, test_graphs + (read(dev) if dev else []))
        selector = augmenting.selector_by(by, least, scoring.metric_options, scoring.lang, scoring.device)
        best_first = augmenting.ranked(selector, corpus, candidates)
        if by == "filter" and selector.signature:
            console.say(f"Ranked by {selector.signature}")
        extended = augmenting.with_paraphrases(corpus, best_first, 0 if add_all else count, worst_of or 0)
    else:
        extended = augmenting.oversampled(corpus, count)
    extended = augmenting.without_test_text(extended, graphs, augmenting.text_keys(test_graphs))

    if references:
        files = {f"{references}{number}.txt": text for number, text in enumerate(reference_files(extended))}
        check_outputs([output, *files], inputs)
        for name, text in files.items():
            console.emit(text, name)
    console.emit(as_penman(extended), output)
    sizes = [len(graph.paraphrases) for graph in extended]
    short = f"{sizes.count(0)} with none" if add_all else f"{sum(size < count for size in sizes)} with under {count}"
    console.say(f"{counted(sum(sizes), 'paraphrase')} for {counted(len(sizes), 'graph')}; {short}.")


@amr.command()
@click.argument("graphs", nargs=-1, required=True)
@options.once("--dev", required=True, help="Graphs for early stopping, with or without paraphrases.")
@click.option("--parser", is_flag=True, help="Train from text to graphs; the two token limits change places.")
@options.together(
    _test, flags.model_folder, _language, _prefix, _no_variables, flags.settings("changes", TrainingConfig())
)
@options.together(_reading, flags.seed, options.device)
def train(
    *,
    graphs: Sequence[str],
    dev: str,
    parser: bool,
    test: str | None,
    output: str,
    lang: str,
    prefix: str | None,
    no_variables: bool,
    changes: flags.Changes,
    reading: _ReadingFlags,
    seed: int,
    device: str,
) -> None:
    """Fine-tune a generator or a parser.

    Every sentence and paraphrase of GRAPHS is an example. Run the same command again to resume.
    """
    from harness.amr import systems
    from harness.amr.augment import without_test_text
    from harness.cli.training import train_into

    card = systems.card(PARSER if parser else GENERATOR, lang, prefix, no_variables=no_variables)
    config = changes.applied_to(PARSER_TRAINING if parser else TrainingConfig())
    read = reading.reader()
    tested = reading.test_keys(test)
    train_graphs = without_test_text([graph for path in graphs for graph in read(path)], "the training set", tested)
    dev_graphs = without_test_text(read(dev), "the dev set", tested)
    train_into(output, systems.fine_tune_spec(card, config, train_graphs, dev_graphs, seed), device)


@amr.command()
@click.argument("graphs")
@options.once("--model", metavar="NAME_OR_DIR", required=True, help="A generator from `amr train`.")
@options.together(_output, flags.settings("changes", DecodingConfig()), _language, _prefix, _no_variables)
@options.together(_reading, options.device)
def generate(
    *,
    graphs: str,
    model: str,
    output: str | None,
    changes: flags.Changes,
    lang: str,
    prefix: str | None,
    no_variables: bool,
    reading: _ReadingFlags,
    device: str,
) -> None:
    """Write a sentence for each graph."""
    from harness.amr import systems

    check_outputs([output], [graphs])
    config = changes.applied_to(DecodingConfig())
    card = systems.card(GENERATOR, lang, prefix, no_variables=no_variables)
    corpus = reading.reader()(graphs, need_sentences=False)
    with flags.showing_progress():
        texts = systems.AmrModel(model, card, config, device).generate(corpus)
    console.emit((f"{text}\n" for text in texts), output)


@amr.command()
@click.argument("text")
@options.once("--model", metavar="NAME_OR_DIR", required=True, help="A parser from `amr train --parser`.")
@click.option("--ids", metavar="START", default="", help="Only a treebank's sentences whose id starts so, such as CF.")
@options.together(_output, flags.settings("changes", PARSER_DECODING), _language, _prefix, _reading, options.device)
def parse(
    *,
    text: str,
    model: str,
    ids: str,
    output: str | None,
    changes: flags.Changes,
    lang: str,
    prefix: str | None,
    reading: _ReadingFlags,
    device: str,
) -> None:
    """Write a graph for each sentence.

    TEXT has a sentence on each line, or is CoNLL-U. If it is PENMAN, its sentences are parsed and Smatch
    against its graphs is reported.
    """
    from harness.amr import systems, treebanks
    from harness.amr.corpus import as_penman

    check_outputs([output], [text])
    config = changes.applied_to(PARSER_DECODING)
    card = systems.card(PARSER, lang, prefix)
    texts, gold = treebanks.read_for_parsing(text, reading.reader(), ids)
    with flags.showing_progress():
        parses = systems.AmrModel(model, card, config, device).parse(texts)
    console.emit(as_penman(parses.graphs()), output)
    console.say(f"{counted(len(texts), 'sentence')}: {parses.repaired} repaired, {parses.dropped} dropped.")
    if gold:
        console.say(str(parses.smatch(gold)))


@amr.command()
@click.argument("grid")
@click.option("--dry-run", is_flag=True, help="Print the plan and its size, and stop.")
@options.once("-o", "--output", metavar="DIR", help="The folder for runs and tables; runs/NAME by default.")
@options.together(options.cluster, options.device)
def run(*, grid: str, dry_run: bool, output: str | None, ray: str | None, device: str) -> None:
    """Run a whole experiment from a TOML file.

    It first says how many models it will train. Run it again to resume: only what is missing or changed is done.
    """
    from harness.amr.grid import experiment, report
    from harness.amr.grid.config import read_plan
    from harness.amr.grid.inputs import describe, size
    from harness.training.runs import Scheduler

    plan = read_plan(grid)
    if dry_run:
        console.emit(describe(plan))
        return
    folder = Path(output) if output else Path("runs", Path(grid).stem)
    report.check_replaceable(folder / "report")
    console.say(f"{size(plan)} Each trains a model, unless it has finished before. --dry-run shows the plan.")
    with flags.showing_progress():
        outcome = experiment.run(plan, Scheduler(folder, ray, device))
        console.emit(report.write(outcome, folder / "report"))
    console.say(f"The tables, figures, corpora and outputs are in {folder / 'report'}.")
