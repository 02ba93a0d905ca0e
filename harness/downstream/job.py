"""The downstream check as a whole: what `paraeval downstream` and `harness.check_downstream` both do."""

from __future__ import annotations

import tempfile
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

from harness.downstream import experiment, paraphrases, report
from harness.downstream.classifiers import EmbeddingClassifier, FineTunedClassifier, LinearClassifier, SentenceVectors
from harness.downstream.config import (
    ARMS,
    BEAMS,
    BERT,
    EMBEDDINGS,
    FILTER,
    LEAST_UPDATES,
    LINEAR,
    PARAPHRASED,
    RANDOM,
    SEEDS,
    TUNING,
    DownstreamConfig,
    FilterRules,
)
from harness.downstream.experiment import Classifier, DownstreamPlan, DownstreamResult, FilterArm
from harness.downstream.report import arm_results, verdict
from harness.downstream.split import (
    LABELLED_ROLES,
    Size,
    Split,
    read_split,
)
from harness.paraphrasing.config import ParaphraseConfig
from harness.paraphrasing.paraphraser import Paraphraser
from harness.training.model import find
from harness.training.runs import Scheduler, log
from paraeval.core.corpus import Corpus
from paraeval.core.declarations import updated
from paraeval.core.errors import InputError, ModelError, SettingError, unknown, warn
from paraeval.core.items import Item
from paraeval.jobs.configuration import AnyPath, Setup, configure
from paraeval.output.text_table import FORMATS
from paraeval.readers.files import Columns
from paraeval.results.segments import Carried
from paraeval.results.training_set import TrainingSet

if TYPE_CHECKING:
    import pandas as pd


class DownstreamCheck:
    """What `check_downstream` found. It shows as a table, in a terminal and in a notebook.

    Attributes:
        results: One for each training size and arm, with the figures of `to_frame` and each seed's accuracy.
        signatures: They name the split, the paraphrases, the classifier and the Filter that the figures depend on.
        verdict: One sentence on which arm to train on and by how much it wins, or that no gain is beyond the noise.
    """

    def __init__(self, result: DownstreamResult) -> None:
        self._result = result
        self.results = arm_results(result)
        self.signatures = list(result.signatures)
        self.verdict = verdict(self.results)

    def to_frame(self) -> pd.DataFrame:
        """A row for each training size and arm.

        Returns:
            The columns `size`, `arm`, `train_size`, `accuracy` and its `sd` over seeds; the `gain` over the arm `base`,
            with `gain_low`, `gain_high` and `gain_p`; the same four for `control_gain`; `macro_f1`; and `shots`,
            if they were asked for. A figure that does not apply is NaN.
        """
        import pandas as pd

        frame = pd.DataFrame(list(map(report.flat_record, self.results)))
        figures = frame.columns.difference(["size", "arm", "train_size", "shots"])
        return frame.astype(dict.fromkeys(figures, float))

    def training_set(self, arm: str = FILTER) -> pd.DataFrame:
        """What an arm trained on, at the largest size and with the first seed. With `test`, that is all the data.

        Args:
            arm: One of the arms that were run.

        Returns:
            The columns `text` and `label`, both as text, and `is_paraphrase`. Each original is followed by what the
                arm added.

        Raises:
            InputError: If that arm was not run.
        """
        import pandas as pd

        plan = self._result.plan
        if arm not in plan.arms:
            raise InputError(f"The arm {arm!r} was not run. Choose from {', '.join(plan.arms)}.")
        families = self._result.trials[plan.sizes[-1], arm].families
        return pd.DataFrame(TrainingSet(families, "text", Carried({"label": "label"})).table().rows)

    def render(self, format: str = "table", digits: int = 2) -> str:
        """The table as the command prints it.

        Args:
            format: `table`, `json`, `markdown`, `latex` or `csv`.
            digits: Decimals in a table.

        Raises:
            InputError: If the format is unknown.
        """
        if format not in FORMATS:
            raise unknown("format", format, FORMATS)
        return report.render(self._result, self.results, format, digits)

    def __repr__(self) -> str:
        return self.render()

    def _repr_markdown_(self) -> str:
        return self.render("markdown")


@dataclass(frozen=True)
class DownstreamRequest:
    """`tuning` has the classifier's settings that were given. `asking` counts if there are no `paraphrases`."""

    config: DownstreamConfig
    tuning: Mapping[str, object]
    paraphrases: Any
    asking: ParaphraseConfig
    columns: Columns
    encoding: str | None


def run(request: DownstreamRequest, split: Split, setup: Setup, folder: Path) -> DownstreamCheck:
    """`setup` is how the Filter scores, and where. Every mistake is found before anything is trained."""
    config = request.config
    setup = replace(setup, settings=replace(setup.settings, precision=config.filter_precision))
    setup = setup.in_language_of([Corpus("the pool", [Item((text,)) for text in split.sources])])
    if config.shots and config.size:
        raise InputError("--shots and --size both say how many texts to train on. Give one.")
    vectors = _vectors(config, setup)
    plan = DownstreamPlan(
        split=split,
        sizes=split.sizes_by_shots(config.shots) if config.shots else list(map(Size, split.sizes(config.size))),
        arms=config.arms,
        seeds=list(range(1, config.seeds + 1)),
        classifier=classifier_named(config.classifier, request.tuning, vectors),
        filter_arm=_filter_arm(config, setup, vectors),
        source=_source(request, split, setup),
        normalize=setup.settings.normalize,
    )
    dev = f", dev {len(split.dev)}" if split.dev else ""
    log.info(f"The pool has {len(split.pool)} texts{dev} and test {len(split.test)}.")
    return DownstreamCheck(experiment.run(plan, Scheduler(folder, setup.settings.ray, setup.settings.device)))


def check_downstream(
    data: Any = None,
    *,
    test: Any = None,
    paraphrases: Any = None,
    paraphraser: AnyPath | None = None,
    endpoint: str | None = None,
    extra_body: str | Mapping[str, object] | None = None,
    prompt: AnyPath | None = None,
    concurrency: int | None = None,
    classifier: AnyPath = BERT,
    encoder: AnyPath | None = None,
    arms: str | Iterable[str] = ARMS,
    size: int | Sequence[int] = (),
    shots: int | Sequence[int] = (),
    seeds: int = SEEDS,
    split: Sequence[int] = (),
    lang: str | None = None,
    filter_by: str | None = None,
    filter_min: float | None = None,
    filter_top: int | None = None,
    filter_margin: float | None = None,
    filter_max_overlap: float | None = None,
    normalize: str | Iterable[str] = (),
    options: Mapping[str, object] | None = None,
    filter_model: AnyPath | None = None,
    filter_precision: str = "auto",
    text_column: str | int | None = None,
    label_column: str | int | None = None,
    source_column: str | int | None = None,
    prediction_column: str | int | None = None,
    encoding: str | None = None,
    output: AnyPath | None = None,
    device: str = "auto",
    jobs: int | None = None,
    cache: bool = True,
    ray: str | None = None,
    **tuning: object,
) -> DownstreamCheck:
    """Find out whether training on paraphrases helps a classifier.

    The data is split into a pool, a dev set and a test set, unless `test` is given. A classifier is trained for each
    size, arm and seed.

    Args:
        data: A path, DataFrame or Dataset with a `text` and a `label` column; by default, StackOverflow titles.
        test: A test set with the same columns. All of `data` is then the pool, and classifiers use fixed settings.
        paraphrases: Rows with a `source` and a `prediction`, such as the result of `paraphrase` or the `kept` rows
            of `paraeval.select`. A text with no row has no paraphrase. Those of dev and test texts are left out.
        paraphraser: The model that makes five paraphrases of each text, if `paraphrases` is not given.
        endpoint: The OpenAI-compatible server that has the `paraphraser`.
        extra_body: Further fields for each request to that server.
        prompt: A file with the prompt for a chat model.
        concurrency: How many requests the server gets at once.
        classifier: `linear` for TF-IDF and a linear SVM, `embeddings` for a frozen sentence encoder and logistic
            regression, or the hub name or folder of an encoder to fine-tune.
        encoder: The sentence encoder for `embeddings` and `filter_margin`; by default a MiniLM for the language.
        arms: Any of `base`, `repeated`, `all`, `random` and `filter`.
        size: How many of the pool's texts to train on; by default 500, 1,000 and all, or with `test` all.
        shots: In place of `size`, how many texts of each class to train on.
        seeds: How many times to draw the training texts and train.
        split: The sizes of the pool, dev and test; by default 3,000, 1,000 and 2,000, or that proportion.
        lang: The language's code; by default, that of the texts.
        filter_by: The metric that the arm `filter` chooses by, as `by` in `paraeval.select`.
        filter_min: It keeps scores of at least this. Under the shipped Filter it is 3 unless given.
        filter_top: It keeps at most this many for each text; three, if no limit at all is given.
        filter_margin: It keeps paraphrases that are nearer their own class than any other by this much, in cosine.
        filter_max_overlap: It skips a paraphrase whose ROUGE-L with a kept one is over this, on a scale of 100.
        normalize: Steps such as `special`, applied to the paraphrases before they are graded and trained on.
        options: The Filter's options, as `--set` gives them: `{"filter.strict": True}`.
        filter_model: A model from `train_filter`, in place of the shipped Filter.
        filter_precision: That of the Filter's models: `auto`, `fp32`, `int8` or `fp16`.
        text_column: The data's column of texts, if its name is unusual.
        label_column: Its column of labels.
        source_column: The paraphrases' column of sources, if its name is unusual.
        prediction_column: Their column of paraphrases.
        encoding: The encoding of files that are not UTF-8.
        output: A folder for the runs, from which a second call resumes. Without it, none are kept.
        device: Where models run: `auto`, `cpu` or `cuda`.
        jobs: How many cores the Filter scores with.
        cache: Whether to keep chat replies and the Filter's scores on disk.
        ray: The address of a Ray cluster. Its nodes must all see `output`.
        **tuning: An encoder's training flags, such as `learning_rate`, `epochs` and `max_length`.

    Returns:
        Each arm's accuracy and macro-F1, its gains with their 95% intervals, and a verdict.

    Raises:
        InputError: If the data, the paraphrases or a setting cannot be used.
        ModelError: If a model cannot be had, or is unfit for its job.

    Example:
        >>> import harness
        >>> data = [{"text": f"{word} {number}", "label": word} for word in ("dog", "soup") for number in range(12)]
        >>> check = harness.check_downstream(data, classifier="linear", arms=["base", "repeated"], seeds=2)
        >>> check.to_frame()[["arm", "train_size", "accuracy"]].values.tolist()
        [['base', 12, 100.0], ['repeated', 72, 100.0]]
    """
    given = {
        "paraphraser": paraphraser,
        "arms": arms,
        "size": size,
        "shots": shots,
        "seeds": seeds,
        "split": split,
        "classifier": classifier,
        "encoder": encoder,
        "filter_by": filter_by,
        "filter_min": filter_min,
        "filter_top": filter_top,
        "filter_margin": filter_margin,
        "filter_max_overlap": filter_max_overlap,
        "filter_precision": filter_precision,
    }
    config = updated(DownstreamConfig(), given)
    asking = {"endpoint": endpoint, "extra_body": extra_body, "prompt": prompt, "concurrency": concurrency}
    columns = {"text": text_column, "label": label_column, "source": source_column, "prediction": prediction_column}
    request = DownstreamRequest(config, tuning, paraphrases, updated(ParaphraseConfig(), asking), columns, encoding)
    setup = configure(
        lang=lang,
        normalize=normalize,
        options=options,
        filter_model=filter_model,
        device=device,
        jobs=jobs,
        cache=cache,
        ray=ray,
    )
    with tempfile.TemporaryDirectory() as scratch:
        return run(request, read_split(data, test, config.split, columns, encoding), setup, Path(output or scratch))


def _vectors(config: DownstreamConfig, setup: Setup) -> SentenceVectors | None:
    if config.classifier == EMBEDDINGS or config.filter_margin is not None:
        return SentenceVectors(config.encoder, setup.settings.lang, cache=setup.settings.cache)
    if config.encoder:
        raise InputError("--encoder serves --classifier embeddings and --filter-margin. Give one, or leave it out.")
    return None


def classifier_named(name: str, given: Mapping[str, object], vectors: SentenceVectors | None) -> Classifier:
    """A cheap classifier, or an encoder to fine-tune with the `given` settings in place of the defaults."""
    tuning = updated(TUNING, given)
    if name not in (LINEAR, EMBEDDINGS):
        length_is_given = given.get("epochs") or given.get("updates")
        return FineTunedClassifier(find(name), tuning, 0 if length_is_given else LEAST_UPDATES)
    if given:
        raise InputError(f"The {name} classifier has no use for --{next(iter(given)).replace('_', '-')}. Leave it out.")
    return EmbeddingClassifier(vectors) if vectors and name == EMBEDDINGS else LinearClassifier()


def _filter_arm(config: DownstreamConfig, setup: Setup, vectors: SentenceVectors | None) -> FilterArm | None:
    """With no flag, `random` takes three of each text's paraphrases, and needs no score to know that."""
    flagged = config.rules != FilterRules()
    if FILTER in config.arms or (flagged and RANDOM in config.arms):
        return FilterArm(config.rules, setup, vectors)
    if flagged:
        warn("The --filter flags set the arms filter and random, and --arms has neither.")
    return None


def _source(request: DownstreamRequest, split: Split, setup: Setup) -> Sequence[Sequence[str]] | Paraphraser | None:
    asking = replace(request.asking, model=request.config.paraphraser)
    if request.paraphrases is not None:
        if asking != ParaphraseConfig():
            raise InputError("--paraphrases and --paraphraser, with its flags, both supply paraphrases. Give one.")
        columns = {role: name for role, name in request.columns.items() if role not in LABELLED_ROLES}
        return paraphrases.read(request.paraphrases, split, columns, request.encoding, setup.settings.normalize)
    if set(request.config.arms).isdisjoint(PARAPHRASED):
        return None
    if asking.endpoint and not asking.model:
        raise InputError("--endpoint needs a model. Name the server's with --paraphraser.")
    try:
        return Paraphraser.of(replace(asking, beams=BEAMS), setup.settings.lang, BEAMS, cache=setup.settings.cache)
    except (ModelError, SettingError) as error:
        if asking.model:
            raise
        raise ModelError(
            f"No default paraphraser can be had for {setup.settings.lang}. Give --paraphrases FILE or "
            "--paraphraser MODEL, or run only --arms base,repeated."
        ) from error
