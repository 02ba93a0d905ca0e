"""Finds a generator for each stage of a strategy, passes texts through them, and tells which texts failed."""

from __future__ import annotations

import collections
import dataclasses
import functools
import json
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from harness.paraphrasing import strategies
from harness.paraphrasing.config import (
    CHAT_SETTINGS,
    MODEL_SETTINGS,
    ONE_TO_MANY,
    ONE_TO_ONE,
    USUAL_LENGTH,
    ParaphraseConfig,
)
from harness.paraphrasing.generators import (
    PARAPHRASE,
    TRANSLATE,
    ChatGenerator,
    LocalChat,
    Prompt,
    Seq2SeqGenerator,
    is_chat_model,
)
from harness.paraphrasing.strategies import OTHER_TRANSLATORS, Generator, Rewrites, Stage
from harness.training import model, vocabulary
from harness.training.runs import Run, digest, log
from paraeval.core.errors import InputError, ModelError, counted, warn
from paraeval.core.storage import write_text
from paraeval.models.chat import Backend, Chat
from paraeval.models.chat_server import Server
from paraeval.models.checkpoints import Checkpoint
from paraeval.readers.text import read_lines

_VERSION = 1

_MOST_NAMED = 10
_LONGEST_QUOTE = 60

_FILE = "paraphrases.jsonl"


@dataclass(frozen=True)
class Link:
    """A stage with its model, which has no checkpoint if it is on a server."""

    stage: Stage
    checkpoint: Checkpoint | None

    @property
    def is_chat(self) -> bool:
        return self.checkpoint is None or is_chat_model(self.checkpoint)


@dataclass(frozen=True)
class Paraphraser:
    """All that decides the paraphrases. It holds no loaded model, so it can be sent to another machine."""

    config: ParaphraseConfig
    lang: str
    count: int
    links: Sequence[Link]
    prompt: Prompt
    seed: int = 0
    cache: bool = True

    @classmethod
    def of(cls, config: ParaphraseConfig, lang: str, count: int, *, seed: int = 0, cache: bool = True) -> Paraphraser:
        """Checks the config and finds every model, before any of them runs."""
        if config.strategy == ONE_TO_ONE and count > 1:
            raise InputError(f"{ONE_TO_ONE} gives one paraphrase of each text. For several, use {ONE_TO_MANY}.")
        if not config.model:
            _check_beams(config, count)
        prompt = Prompt.read(config.prompt) if config.prompt else PARAPHRASE
        chat = bool(config.endpoint or (config.model and is_chat_model(model.find(config.model))))
        links = [_link(config, stage) for stage in strategies.stages(config, lang, chat=chat)]
        (varying,) = (link for link in links if link.stage.varies)
        if varying.is_chat and config.prefix:
            raise InputError(f"{varying.stage.model} is a chat model, which has no use for --prefix. Give --prompt.")
        if not varying.is_chat:
            _check_beams(config, count)
            if config.prompt or config.temperature != ParaphraseConfig.temperature:
                raise InputError(f"{varying.stage.model} is no chat model. Leave --prompt and --temperature out.")
        return cls(config, lang, int(count), links, prompt, int(seed), cache)

    @property
    def uses_chat(self) -> bool:
        return any(link.is_chat for link in self.links)

    @property
    def identity(self) -> dict[str, Any]:
        """Stored runs are known by its digest, so a setting enters it only where it has an effect."""
        config = self.config
        settings = dataclasses.asdict(config) | {"max_length": config.max_length or USUAL_LENGTH}
        for key in (*MODEL_SETTINGS, *CHAT_SETTINGS):
            del settings[key]
        if self.uses_chat:
            templates = [self.prompt.template, TRANSLATE.template]
            settings |= {
                "prompts": digest(templates),
                "temperature": config.temperature,
                "max_length": config.max_length,
            }
        return {
            "task": "paraphrases",
            "version": _VERSION,
            "lang": self.lang,
            "models": [(link.checkpoint or self._server(link)).label for link in self.links],
            "settings": settings,
            "count": self.count,
            "seed": self.seed if config.sample or self.uses_chat else None,
        }

    def start(self, device: str = "auto", *, skips_unwritable: bool = False) -> Chain:
        """Stages that share a model share its generator, which loads it when it is first needed."""
        generators = {link.stage.model: self._generator(link, device) for link in self.links}
        return Chain([(link.stage, generators[link.stage.model]) for link in self.links], self.count, skips_unwritable)

    def _generator(self, link: Link, device: str) -> Generator:
        backend: Backend
        if link.checkpoint is None:
            backend = self._server(link)
        elif link.is_chat:
            backend = LocalChat(link.checkpoint, device, self.config.batch_size)
        else:
            return Seq2SeqGenerator(link.checkpoint, self.config, self.seed, device)
        return ChatGenerator(Chat(backend, cache=self.cache), self.config, self.prompt, self.seed)

    def _server(self, link: Link) -> Server:
        config = self.config
        return Server(
            config.endpoint,
            link.stage.model,
            concurrency=config.concurrency,
            timeout=config.timeout,
            extra_body=config.extra_body,
        )


@dataclass(frozen=True)
class Chain:
    """A strategy's generators, ready to run.

    With `skips_unwritable`, a text fails if the last model cannot write one of its characters. An experiment
    measures the model as it is, and only warns.
    """

    generators: Sequence[tuple[Stage, Generator]]
    count: int
    skips_unwritable: bool = False

    def __call__(self, texts: Sequence[str], attempt: int = 0) -> list[Rewrites]:
        """Up to `count` paraphrases of each text. Copies and duplicates stay, for `paraeval filter` to count."""
        made = self._writable(texts)
        for stage, generator in self.generators:
            inputs = [text for rewrites in made for text in rewrites.texts]
            outputs = iter(generator.generate(stage, inputs, self.count if stage.varies else 1, attempt))
            task = f"{stage.reads} to {stage.writes}" if stage.translates else "paraphrased"
            log.info(f"{stage.model}: {counted(len(inputs), 'text')}, {task}")
            made = [_joined([next(outputs) for _ in earlier.texts], earlier.failure) for earlier in made]
        return made

    def _writable(self, texts: Sequence[str]) -> list[Rewrites]:
        stage, last = self.generators[-1]
        lost = last.unwritable(texts) if isinstance(last, Seq2SeqGenerator) else []
        failure = f"the model {stage.model} cannot write {vocabulary.shown(lost)}"
        if lost and not self.skips_unwritable:
            warn(f"{stage.model} cannot write {vocabulary.shown(lost)}, so no paraphrase will have them.")
        skipped = set(lost if self.skips_unwritable else ())
        return [Rewrites([text]) if skipped.isdisjoint(text) else Rewrites([], failure) for text in texts]

    def log_usage(self) -> None:
        by_model = {stage.model: generator for stage, generator in self.generators}
        for name, generator in by_model.items():
            if isinstance(generator, ChatGenerator):
                log.info(f"{name} used {generator.chat.usage}.")


def _joined(parts: Sequence[Rewrites], earlier_failure: str) -> Rewrites:
    failures = [earlier_failure, *(part.failure for part in parts)]
    return Rewrites([text for part in parts for text in part.texts], next(filter(None, failures), ""))


def _link(config: ParaphraseConfig, stage: Stage) -> Link:
    if config.endpoint:
        return Link(stage, None)
    try:
        return Link(stage, model.find(stage.model))
    except ModelError as error:
        if not stage.translates or stage.model in (config.to_pivot, config.from_pivot):
            raise
        raise ModelError(
            f"The default translator {stage.model} cannot be had: this machine is offline, or OPUS-MT has no such "
            f"pair. {OTHER_TRANSLATORS}"
        ) from error


def _check_beams(config: ParaphraseConfig, count: int) -> None:
    if count > config.beams and not config.sample:
        raise InputError(f"{config.beams} beams cannot give {count} paraphrases. Raise --beams.")


def report_failures(sources: Sequence[str], made: Sequence[Rewrites]) -> int:
    """Warns once for each cause, and gives the number of sources that failed.

    Raises:
        ModelError: If most sources got no paraphrase. What is left must not pass for the whole.
    """
    items_by_cause = collections.defaultdict(list)
    for item, rewrites in enumerate(made):
        if rewrites.failure:
            items_by_cause[rewrites.failure].append(item)
    causes = sorted(items_by_cause, key=lambda cause: -len(items_by_cause[cause]))
    lost = sum(bool(rewrites.failure) and not any(rewrites.texts) for rewrites in made)
    wanted = sum(map(bool, sources))
    if 2 * lost > wanted:
        which = "Every source" if lost == wanted else f"{lost} of {wanted} sources"
        example = named(sources, items_by_cause[causes[0]][:1])
        raise ModelError(f"{which} failed: {causes[0]}, as for {example}. Check the model and its settings.")
    failed = sum(map(len, items_by_cause.values()))
    if failed:
        warn(
            f"{counted(failed, 'source')} of {len(sources)} failed, in whole or in part. "
            "A second run asks only for the replies that are not in the cache."
        )
    for cause in causes[:_MOST_NAMED]:
        warn(f"{cause[0].upper()}{cause[1:]}: {named(sources, items_by_cause[cause])}.")
    return failed


def named(sources: Sequence[str], items: Sequence[int]) -> str:
    """The first of these items with their texts, and the number of the rest."""
    quoted = [f"item {item} ({sources[item][:_LONGEST_QUOTE]!r})" for item in items[:_MOST_NAMED]]
    rest = len(items) - len(quoted)
    return ", ".join(quoted) + (f" and {rest} more" if rest else "")


@dataclass(frozen=True)
class ParaphrasingStep:
    root: Path
    paraphraser: Paraphraser
    sentences: Sequence[str]

    @functools.cached_property
    def run(self) -> Run:
        return Run.under(self.root, "paraphrases", self.paraphraser.identity | {"data": digest(self.sentences)})

    def do(self, device: str) -> None:
        chain = self.paraphraser.start(device)
        with self.run.working() as results:
            made = chain(self.sentences)
            chain.log_usage()
            failed = report_failures(self.sentences, made)
            if failed and self.paraphraser.uses_chat:  # An encoder-decoder would only fail in the same way again.
                results["failed"] = failed
            rows = (
                {"source": source, "predictions": rewrites.texts}
                for source, rewrites in zip(self.sentences, made, strict=True)
            )
            write_text(self.run.folder / _FILE, (json.dumps(row) + "\n" for row in rows))

    def read(self) -> list[list[str]]:
        return [json.loads(line)["predictions"] for line in read_lines(str(self.run.folder / _FILE))]
