"""Runs a plan: first the added examples and any pre-training, then a generator for each arm and seed.

Each step fills a run folder, on any node, and is skipped once that is finished.
"""

from __future__ import annotations

import contextlib
import dataclasses
import functools
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from harness.amr import augment, systems
from harness.amr.corpus import AmrGraph, GraphReader, as_penman
from harness.amr.grid import inputs
from harness.amr.grid.config import ALL, TRAIN_AND_DEV, Arm, GridPlan, ParaphraseFile, Strategy, Treebank
from harness.amr.grid.inputs import Splits
from harness.paraphrasing.config import ParaphraseConfig
from harness.paraphrasing.paraphraser import Paraphraser, ParaphrasingStep
from harness.training import model
from harness.training.config import GENERATOR, PARSER, PARSER_DECODING, DecodingConfig
from harness.training.finetune import FineTuneSpec, fine_tune
from harness.training.leakage import split_key, split_keys
from harness.training.runs import Run, Scheduler, digest, log, slug
from paraeval.core.corpus import Corpus
from paraeval.core.items import Item
from paraeval.core.storage import make_folder, write_text
from paraeval.jobs.configuration import Setup, configure
from paraeval.jobs.selector import Selector
from paraeval.output.scores import as_json
from paraeval.readers.text import read_lines

_VERSION = 1

_SCORES = "scores.json"
_FILES = (_SCORES, "dev.txt", "test.txt")


@dataclass(frozen=True)
class PretrainingStep:
    """The model that all of a grid's generators start from. It is always kept, since they are known by its weights."""

    root: Path
    spec: FineTuneSpec

    @functools.cached_property
    def run(self) -> Run:
        return Run.under(self.root, "pretrained", self.spec.identity)

    def do(self, device: str) -> None:
        fine_tune(self.spec, self.run, device)


@dataclass(frozen=True)
class _ModelStep:
    """A model that is trained, used once, and then removed unless it is to be kept."""

    root: Path
    spec: FineTuneSpec
    decoding: DecodingConfig
    graphs: Mapping[str, Sequence[AmrGraph]]
    keep_model: bool

    @functools.cached_property
    def training(self) -> Run:
        return Run.under(self.root, self.spec.card.task, self.spec.identity)

    def _run(self, task: str, data: object) -> Run:
        identity = {
            "task": task,
            "version": _VERSION,
            "model": self.training.folder.name,
            "settings": dataclasses.asdict(self.decoding),
            "data": digest(data),
        }
        return Run.under(self.root, task, identity)

    def _system(self, device: str) -> systems.AmrModel:
        fine_tune(self.spec, self.training, device)
        return systems.AmrModel(str(self.training.folder), self.spec.card, self.decoding, device)

    def tidy(self) -> None:
        if not self.keep_model:
            self.training.discard_files()


@dataclass(frozen=True)
class GenerationStep(_ModelStep):
    @functools.cached_property
    def run(self) -> Run:
        return self._run("outputs", {split: [graph.node for graph in graphs] for split, graphs in self.graphs.items()})

    def do(self, device: str) -> None:
        generator = self._system(device)
        with self.run.working() as results:
            for split, graphs in self.graphs.items():
                write_text(self.run.folder / f"{split}.txt", (f"{text}\n" for text in generator.generate(graphs)))
            results |= self.training.results
        del generator  # Windows cannot remove weights that are still mapped.
        self.tidy()

    def read(self, split: str) -> list[str]:
        return read_lines(str(self.run.folder / f"{split}.txt"))

    def corpus(self, name: str, split: str, graphs: Sequence[AmrGraph]) -> Corpus:
        """A split's outputs, with these graphs' references."""
        rows = zip(self.read(split), graphs, strict=True)
        return Corpus(name, [Item((text,), None, graph.references) for text, graph in rows])


@dataclass(frozen=True)
class ParsingStep(_ModelStep):
    sentences: Sequence[str]

    @functools.cached_property
    def run(self) -> Run:
        gold = {split: [(graph.sentence, graph.node) for graph in graphs] for split, graphs in self.graphs.items()}
        return self._run("parses", [gold, self.sentences])

    def do(self, device: str) -> None:
        parser = self._system(device)
        with self.run.working() as results:
            for split, graphs in self.graphs.items():
                parses = parser.parse([graph.sentence for graph in graphs])
                score = parses.smatch(graphs)
                results[split] = _counts(parses) | {"smatch": score.f1, "smatch_unsolved": score.unsolved}
            parses = parser.parse(self.sentences)
            results["annotated"] = _counts(parses)
            write_text(self.run.folder / "graphs.txt", as_penman(parses.graphs()))
        del parser
        self.tidy()

    def read(self) -> list[AmrGraph]:
        counts = self.run.results["annotated"]
        return GraphReader()(str(self.run.folder / "graphs.txt")) if counts["dropped"] < counts["sentences"] else []


def record(step: PretrainingStep | GenerationStep) -> dict[str, Any]:
    """How a model was trained, and how that went."""
    return {"folder": step.run.folder.name, **step.spec.identity, **step.run.results}


def _counts(parses: systems.ParsedSentences) -> dict[str, float]:
    return {"sentences": len(parses.sentences), "repaired": parses.repaired, "dropped": parses.dropped}


class EarlyResults:
    """A folder for each finished run of this plan. What an earlier plan left there goes, so the two never mix."""

    def __init__(self, folder: Path, plan: GridPlan, setup: Setup, corpus: Splits) -> None:
        self._folder = folder
        self._plan = plan
        self._corpus = corpus
        self._evaluator = setup.evaluator(plan.scoring.metrics)
        for name in _FILES:
            for path in folder.glob(f"*.seed-*/{name}"):
                path.unlink()
                with contextlib.suppress(OSError):
                    path.parent.rmdir()

    def add(self, arm: Arm, step: GenerationStep, filter_signature: str | None) -> None:
        """The test set is scored only for an arm with no rivals, since the choice among them is still to come."""
        seed = step.spec.seed
        folder = self._folder / f"{slug(arm.label)}.seed-{seed}"
        make_folder(folder)
        is_chosen = not arm.worst_of and self._plan.rivals(arm) == [arm]
        scores = {}
        for split, graphs in (("dev", self._corpus.dev), ("test", self._corpus.test)):
            write_text(folder / f"{split}.txt", (f"{text}\n" for text in step.read(split)))
            if split == "dev" or is_chosen:
                (report,) = self._evaluator.evaluate([step.corpus(arm.label, split, graphs)])
                scores[split] = {
                    name: {"score": each.score, "signature": each.signature} for name, each in report.items()
                }
        document = {
            "name": arm.label,
            "filter": filter_signature if arm.criterion == "filter" else None,
            "scores": scores,
            "decoding": step.run.identity["settings"],
            "run": record(step),
        }
        write_text(folder / _SCORES, [as_json(document)])
        log.info(f"The outputs and scores of {arm.label}, seed {seed} are in {folder}.")


@dataclass(frozen=True)
class ArmRuns:
    """An arm's data, and its runs by seed."""

    train: Sequence[AmrGraph]
    dev: Sequence[AmrGraph]
    runs: Mapping[int, GenerationStep]


@dataclass(frozen=True)
class GridResult:
    """`filter_signature` is None unless the Filter ranked some paraphrases."""

    plan: GridPlan
    setup: Setup
    corpus: inputs.Splits
    trials: Mapping[Arm, ArmRuns]
    multi_reference: Sequence[AmrGraph] | None
    parsers: Mapping[str, Mapping[str, Any]]
    filter_signature: str | None
    pretrained: PretrainingStep | None


def run(plan: GridPlan, scheduler: Scheduler) -> GridResult:
    return _Experiment(plan, scheduler).result()


class _Experiment:
    def __init__(self, plan: GridPlan, scheduler: Scheduler) -> None:
        self._plan = plan
        self._scheduler = scheduler
        # Selection and scoring stay off the cluster, perhaps on a node with no GPU.
        self._own_device = "auto" if scheduler.ray else scheduler.device
        self._card = systems.card(GENERATOR, plan.lang, plan.prefix, no_variables=plan.no_variables)
        self._base = inputs.model_name(plan, plan.training.model)
        self._corpus = inputs.splits(plan)
        self._splits = {"train": self._corpus.train, "dev": self._corpus.dev, "test": self._corpus.test}
        self._supplied = {
            (name, "train"): inputs.supplied(plan, strategy.source, self._corpus)
            for name, strategy in plan.strategies.items()
            if isinstance(strategy.source, ParaphraseFile)
        }
        if (references := plan.multi_reference) and references.path:  # Its strategy's name is blank.
            self._supplied[references.strategy, "test"] = inputs.supplied_references(
                plan, references.path, self._corpus
            )
        self._ranked = functools.cache(self._rank)
        self._selector = functools.cache(self._new_selector)
        self._filter_signature: str | None = None

    def result(self) -> GridResult:
        plan = self._plan
        model.find(self._base)  # A model that cannot be found is told before any work, and so are bad texts.
        pretrained = self._pretrained()
        sources: dict[str, ParaphrasingStep | ParsingStep] = {
            **{f"{name}: paraphrasing {split}": step for (name, split), step in self._paraphrases.items()},
            **{f"{name}: training a parser and annotating": step for name, step in self._parses.items()},
        }
        self._finish(sources)
        data = {arm: (self._extended(arm, "train"), self._extended(arm, "dev")) for arm in plan.arms}
        multi_reference = self._multi_reference()
        self._selector.cache_clear()  # Frees their models.
        if pretrained:
            self._scheduler.complete({"pre-training": pretrained})
        start = str(pretrained.run.folder) if pretrained else self._base
        trials = {arm: self._trial(start, train, dev) for arm, (train, dev) in data.items()}
        setup = configure(lang=plan.lang, normalize=plan.scoring.normalize, device=self._own_device, cache=True)
        self._generate(trials, EarlyResults(self._scheduler.folder / "finished", plan, setup, self._corpus))
        parsers = {name: step.run.results for name, step in self._parses.items()}
        return GridResult(
            plan, setup, self._corpus, trials, multi_reference, parsers, self._filter_signature, pretrained
        )

    def _finish(self, work: Mapping[str, ParaphrasingStep | ParsingStep]) -> None:
        for step in self._scheduler.complete(work):
            if isinstance(step, ParsingStep):
                step.tidy()

    def _generate(self, trials: Mapping[Arm, ArmRuns], finished: EarlyResults) -> None:
        """Every arm gets one seed before any gets the next. Arms with the same examples share their runs."""

        def publish(step: GenerationStep) -> None:
            step.tidy()
            for arm, trial in trials.items():
                if trial.runs[step.spec.seed].run.folder == step.run.folder:
                    finished.add(arm, step, self._filter_signature)

        work = {f"{arm.label}, seed {seed}": trials[arm].runs[seed] for seed in self._plan.seeds for arm in trials}
        self._scheduler.complete(work, publish)

    def _pretrained(self) -> PretrainingStep | None:
        plan = self._plan
        if not plan.pretraining:
            return None
        train, dev = inputs.to_pretrain(plan, plan.pretraining.source, self._corpus)
        spec = FineTuneSpec(self._card, model.find(self._base), plan.pretraining.config, train, dev, seed=0)
        return PretrainingStep(self._scheduler.steps, spec)

    @functools.cached_property
    def _paraphrases(self) -> dict[tuple[str, str], ParaphrasingStep]:
        """By the strategy's name and the split."""
        work = {}
        for name, strategy in self._plan.strategies.items():
            if isinstance(strategy.source, ParaphraseConfig):
                config = inputs.located(self._plan, strategy.source)
                paraphraser = Paraphraser.of(config, self._plan.lang, config.pool)
                for split in self._paraphrased_splits(strategy):
                    sentences = augment.plain_sentences(self._splits[split])[: strategy.axes.limit or None]
                    work[name, split] = ParaphrasingStep(self._scheduler.steps, paraphraser, sentences)
        return work

    def _paraphrased_splits(self, strategy: Strategy) -> list[str]:
        splits = ["train"]
        if TRAIN_AND_DEV in strategy.axes.settings:
            splits.append("dev")
        if self._plan.multi_reference and self._plan.multi_reference.strategy == strategy.name:
            splits.append("test")
        return splits

    @functools.cached_property
    def _parses(self) -> dict[str, ParsingStep]:
        strategies = self._plan.strategies.items()
        return {name: self._parsing(strategy) for name, strategy in strategies if isinstance(strategy.source, Treebank)}

    def _parsing(self, strategy: Strategy) -> ParsingStep:
        plan = self._plan
        corpus = self._corpus
        config = replace(plan.parser, model=inputs.model_name(plan, plan.parser.model))
        spell = augment.spelling_of(corpus.train)
        return ParsingStep(
            root=self._scheduler.steps,
            spec=systems.fine_tune_spec(
                systems.card(PARSER, plan.lang), config, corpus.train, corpus.dev, plan.seeds[0]
            ),
            decoding=replace(PARSER_DECODING, beams=plan.decoding.beams, max_length=config.max_target),
            graphs={"test": corpus.test},
            keep_model=plan.keep_models,
            sentences=list(map(spell, inputs.to_annotate(plan, strategy, corpus))),
        )

    def _rank(self, name: str, split: str, criterion: str, least: float | None) -> list[list[str]]:
        graphs = self._splits[split]
        banned = self._trained_on() if split == "test" else self._corpus.tested
        candidates = [[text for text in texts if split_key(text) not in banned] for texts in self._offered(name, split)]
        candidates += [[]] * (len(graphs) - len(candidates))  # Those past the strategy's limit.
        strategy = self._plan.strategies.get(name)
        if strategy and strategy.axes.keep_concepts:
            candidates = augment.keeping_concepts(graphs, candidates, self._plan.lang)
        selector = self._selector("bleu" if criterion in ("", ALL) else criterion, least)
        best_first = augment.ranked(selector, graphs, candidates)
        if criterion == "filter":
            self._filter_signature = selector.signature or self._filter_signature
        return best_first

    def _offered(self, name: str, split: str) -> Sequence[Sequence[str]]:
        return self._supplied[name, split] if (name, split) in self._supplied else self._paraphrases[name, split].read()

    def _new_selector(self, criterion: str, least: float | None) -> Selector:
        options = inputs.filter_options(self._plan) if criterion == "filter" else {}
        return augment.selector_by(criterion, least, options, self._plan.lang, self._own_device)

    def _trained_on(self) -> frozenset[str]:
        """What a paraphrase of a test sentence must not be, since a model may have learnt it."""
        names = [name for name, split in (*self._supplied, *self._paraphrases) if split == "train"]
        paraphrases = (text for name in names for texts in self._offered(name, "train") for text in texts)
        return augment.text_keys(self._corpus.train) | split_keys(paraphrases)

    def _extended(self, arm: Arm, split: str) -> list[AmrGraph]:
        graphs = self._splits[split]
        strategy = self._plan.strategies.get(arm.strategy)
        if strategy is None or (split == "dev" and arm.setting != TRAIN_AND_DEV):
            return graphs
        if strategy.source is None:
            return augment.oversampled(graphs, arm.count)
        if isinstance(strategy.source, Treebank):
            return graphs + self._parses[arm.strategy].read()
        best_first = self._ranked(arm.strategy, split, arm.criterion, arm.least)
        return augment.with_paraphrases(graphs, best_first, arm.count, arm.worst_of)

    def _trial(self, start: str, train: Sequence[AmrGraph], dev: Sequence[AmrGraph]) -> ArmRuns:
        plan = self._plan
        config = replace(plan.training, model=start)
        spec = systems.fine_tune_spec(self._card, config, train, dev, seed=0)
        graphs = {"dev": self._corpus.dev, "test": self._corpus.test}
        root = self._scheduler.steps
        runs = {
            seed: GenerationStep(root, replace(spec, seed=seed), plan.decoding, graphs, plan.keep_models)
            for seed in plan.seeds
        }
        return ArmRuns(train, dev, runs)

    def _multi_reference(self) -> list[AmrGraph] | None:
        chosen = self._plan.multi_reference
        if not chosen:
            return None
        best_first = self._ranked(chosen.strategy, "test", chosen.criterion, None)
        return augment.with_paraphrases(self._corpus.test, best_first, chosen.count)
