"""What an entry says of itself in `metadata.toml`, and the file that it may name in `pinned.toml`."""

from __future__ import annotations

import unicodedata
from collections.abc import Mapping, Sequence
from typing import Annotated
from urllib.parse import urlsplit

from pydantic import AfterValidator, Field, ValidationInfo, field_validator, model_validator

from leaderboard.store.suites import fingerprint, toml_lines
from paraeval.core import datasets, records
from paraeval.core.errors import InputError, SettingError, unknown
from paraeval.core.records import Document, Record, Several
from paraeval.output.escaping import plain

FORMAT = 1
_LONGEST_NAME = 80
_LONGEST_TEXT = 500
_MOST_LISTED = 30


def name_key(name: str) -> str:
    """The same for names that differ only in case, spacing, width or unseen characters."""
    folded = unicodedata.normalize("NFKC", name).casefold()
    return "".join(character for character in folded if unicodedata.category(character)[0] not in "CZ")


def _one_line(longest: int) -> AfterValidator:
    def check(text: str, info: ValidationInfo) -> str:
        if len(text) > longest:
            raise SettingError(f"{info.field_name} is too long. Give at most {longest} characters.")
        if plain(text) != text:
            raise SettingError(f"{info.field_name} has a line break or a control character. Write it on one line.")
        return text

    return AfterValidator(check)


def _filled(given: str | tuple[str, ...], info: ValidationInfo) -> str | tuple[str, ...]:
    texts = [given] if isinstance(given, str) else given
    if not texts or not all(map(name_key, texts)):
        raise SettingError(f"{info.field_name} is empty. Fill it in.")
    return given


def _few(texts: tuple[str, ...], info: ValidationInfo) -> tuple[str, ...]:
    if len(texts) > _MOST_LISTED:
        raise SettingError(f"{info.field_name} is too long. Give a list of at most {_MOST_LISTED}.")
    return texts


def _web_address(link: str) -> str:
    if not is_web_address(link):
        raise SettingError(f"The link {link!r} is not a plain http(s) address. Give one that starts with https://.")
    return link


def is_web_address(link: str) -> bool:
    try:
        parts = urlsplit(link)
    except ValueError:
        return False
    misleads = "@" in parts.netloc or any(character.isspace() or character in '\\<>"' for character in link)
    return parts.scheme in ("http", "https") and bool(parts.hostname) and not misleads


_Name = Annotated[str, _one_line(_LONGEST_NAME)]
_Text = Annotated[str, _one_line(_LONGEST_TEXT)]
_Link = Annotated[_Text, AfterValidator(_web_address)]
_FILLED = AfterValidator(_filled)
_FEW = AfterValidator(_few)


class EntryMetadata(Record):
    """The keys of `metadata.toml`. Their descriptions are the comments of a new entry's file."""

    name: Annotated[_Name, _FILLED] = Field(description="As the board shows it.")
    authors: Annotated[Several[_Name], _FILLED, _FEW] = Field(description='Such as ["First Author", "Second Author"].')
    links: Annotated[Several[_Link], _FEW] = Field(
        description="The http(s) addresses of a paper, code or model, if any."
    )
    description: _Text = Field(default="", description="A sentence or two, if you like.")
    model: Annotated[_Text, _FILLED] = Field(description="The model that wrote the predictions.")
    training_data: Annotated[_Text, _FILLED] = Field(description="All that you trained or tuned it on.")
    licence: Annotated[_Text, _FILLED] = Field(description="The terms of the predictions.")
    candidates: int = Field(default=1, ge=1, le=20, description="Lines for each source in predictions.txt.")
    candidate_pool: int = Field(
        ge=1,
        le=10**9,
        description="How many candidates a reranker or a person chose from; 1 for the model's own order.",
    )
    reranker: _Text = Field(description="What chose among them, such as the Filter; empty if nothing did.")
    uses_references: bool = Field(description="Whether test references or labels played any part.")
    uses_exemplars: bool = Field(description="Whether the system got an exemplar or a parse for each source.")

    @field_validator("reranker")
    @classmethod
    def _goes_with_a_pool(cls, reranker: str, info: ValidationInfo) -> str:
        pool = info.data.get("candidate_pool")
        if pool is not None and (pool > 1) != bool(reranker.strip()):
            raise SettingError("A reranker and a candidate_pool above 1 go together. Give both, or neither.")
        return reranker


def unfilled(name: str = "", *, description: str = "", candidates: int = 1) -> EntryMetadata:
    """Metadata that no author has filled in, and so is not validated: a new entry's, a baseline's or a faulty one."""
    return EntryMetadata.model_construct(
        name=name,
        authors=(),
        links=(),
        description=description,
        model="",
        training_data="",
        licence="",
        candidates=candidates,
        candidate_pool=1,
        reranker="",
        uses_references=False,
        uses_exemplars=False,
    )


def as_toml(metadata: EntryMetadata) -> str:
    blocks = [toml_lines({"format": FORMAT})]
    for key, value in metadata.model_dump().items():
        blocks.append(f"# {EntryMetadata.model_fields[key].description}\n{toml_lines({key: value})}")
    return "\n".join(blocks)


def parse(path: str, lines: Sequence[str]) -> tuple[EntryMetadata, list[str]]:
    """The metadata and all its problems. Of faulty metadata, only what other checks need is kept, where it is sound.

    Raises:
        InputError: If the lines are not TOML.
    """
    document = Document.from_toml(path, lines)
    messages = []
    try:
        document.check_format(FORMAT)
    except InputError as error:
        messages.append(str(error))
    values = {key: value for key, value in document.content.items() if key != "format"}
    problems = records.problems(EntryMetadata, values)
    if not problems:
        return EntryMetadata.model_validate(values), messages
    messages += map(document.describe, problems)
    faulty_keys = {problem.keys[0] for problem in problems}
    sound = {key: value for key, value in values.items() if key not in faulty_keys}
    return unfilled(sound.get("name", ""), candidates=sound.get("candidates", 1)), messages


class PinnedFile(Record):
    """A file of the data registry in place of predictions, so that others' outputs stay out of the repository.

    `file` has adjacent lines for each item of the suite's data, or with the two columns is a table.
    `keep` has the numbers of the lines that count, as they would stand in `predictions.txt`. The others are blank.
    """

    format: int = FORMAT
    file: str = Field(description="A name from paraeval/core/corpora.json.")
    source_column: str = ""
    prediction_column: str = ""
    keep: Several[Annotated[int, Field(ge=1)]] | None = None

    @field_validator("file")
    @classmethod
    def _is_in_the_registry(cls, file: str) -> str:
        name = file.removeprefix(datasets.PINNED)
        if name not in datasets.pins():
            raise unknown("data file", name, datasets.pins())
        return name

    @model_validator(mode="after")
    def _has_both_columns_or_none(self) -> PinnedFile:
        if bool(self.source_column) != bool(self.prediction_column):
            given = "source_column" if self.source_column else "prediction_column"
            raise SettingError("source_column and prediction_column go together. Give both, or neither.", given)
        return self

    @property
    def pin(self) -> Mapping[str, str]:
        """The file's `url` and `sha256`."""
        return datasets.pins()[self.file]

    def sha256(self, candidates: int) -> str:
        """Of all that decides the entry's lines. It needs no download."""
        choices = self.model_dump(exclude={"format", "file"}, exclude_defaults=True)
        return fingerprint([self.pin["sha256"], candidates, choices])

    def kept(self, groups: list[list[str]]) -> list[list[str]]:
        """Each source's lines, blank where `keep` leaves them out."""
        if self.keep is None:
            return groups
        candidates = len(groups[0])
        line_count = len(groups) * candidates
        if not self.keep or max(self.keep) > line_count:
            raise InputError(f"keep takes some of the line numbers from 1 to {line_count}. Mend it, or leave it out.")
        kept = [[""] * candidates for _ in groups]
        for number in self.keep:
            source, position = divmod(number - 1, candidates)
            kept[source][position] = groups[source][position]
        return kept


def parse_pinned(path: str, lines: Sequence[str]) -> PinnedFile:
    document = Document.from_toml(path, lines)
    document.check_format(FORMAT)
    return document.validate(PinnedFile)
