"""The settings of paraphrasing."""

from __future__ import annotations

import math
from dataclasses import dataclass
from typing import Literal, get_args

from harness.training.config import MOST_SEED, TrainingConfig
from paraeval.core.declarations import setting
from paraeval.core.settings import parse_extra_body

DIRECT = "direct"
ONE_TO_ONE = "back-translation"
ONE_TO_MANY = "back-translation-n"
VIA_PARAPHRASE = "pivot-paraphrase"
STRATEGIES = (DIRECT, ONE_TO_ONE, ONE_TO_MANY, VIA_PARAPHRASE)

TASK = "paraphraser"
PREFIX = "paraphrase:"
ENGLISH_PARAPHRASER = "Vamsi/T5_Paraphrase_Paws"
TRAINING = TrainingConfig(epochs=3, batch_size=32, accumulation=1, max_source=80)
USUAL_COUNT = 5
USUAL_TRIES = 3
USUAL_LENGTH = 80
MODEL_SETTINGS = ("model", "to_pivot", "from_pivot")
CHAT_SETTINGS = ("endpoint", "extra_body", "prompt", "temperature", "concurrency", "timeout")

Criterion = Literal["meteor", "bleu", "ter", "filter"]
"""What ranks a sentence's paraphrases."""
CRITERIA: tuple[Criterion, ...] = get_args(Criterion)


@dataclass(frozen=True)
class ParaphraseConfig:
    strategy: str = setting(DIRECT, "How to paraphrase.", choices=STRATEGIES)
    model: str = setting("", f"A chat or encoder-decoder model; for English, {ENGLISH_PARAPHRASER} by default.")
    endpoint: str = setting("", "The base URL of an OpenAI-compatible server that has the model.", metavar="URL")
    extra_body: str = setting(
        "", "Further fields for each request to that server.", metavar="JSON", parse=parse_extra_body
    )
    prompt: str = setting("", "What to ask a chat model, with {text} where the text goes.", metavar="FILE")
    temperature: float = setting(0.9, "How freely a chat model varies.", most=2)
    concurrency: int = setting(8, "Requests to the server at once.", least=1, most=256)
    timeout: float = setting(120.0, "Seconds to wait for each of its replies.", least=0.01, most=86400)
    prefix: str = setting("", f"What an encoder-decoder reads before each text; by default its own, or '{PREFIX}'.")
    pivot: str = setting("", "The language in between; by default English, and French for English.")
    to_pivot: str = setting("", "The translator into it; by default the chat model, or OPUS-MT's.")
    from_pivot: str = setting("", "The translator back; by default the chat model, or OPUS-MT's.")
    beams: int = setting(20, "Beam size of the stage that makes several candidates.", least=1, most=1000)
    translation_beams: int = setting(5, "Beam size of the stages that make one.", least=1, most=1000)
    sample: bool = setting(False, "Sample the candidates, in place of beam search. A chat model always does.")
    top_k: int = setting(120, "With --sample: how many tokens compete; 0 is all.")
    top_p: float = setting(0.98, "In sampling: how much probability competes.", least=0.001, most=1)
    max_length: int = setting(0, "Tokens of an output; if left out, long texts get more.", least=2, shown=USUAL_LENGTH)
    batch_size: int = setting(32, "Texts that a local model works on at once.", least=1)

    @property
    def pool(self) -> int:
        """How many candidates of each text an experiment chooses from."""
        return 1 if self.strategy == ONE_TO_ONE else self.beams


@dataclass(frozen=True)
class ParaphraseRequest:
    """What `paraphrase` is to make of each text. Unlike a score's language, `lang` keeps its variety."""

    n: int | None = setting(None, "Of each text.", least=1, most=1000, flags=["-n", "--count"], shown=USUAL_COUNT)
    min: float | None = setting(None, "Keep Filter grades from X up; ask again for more.", least=-math.inf)
    tries: int | None = setting(None, "With --min: rounds at most.", least=1, most=100, shown=USUAL_TRIES)
    lang: str | None = setting(None, "The language, such as pt-BR; by default that of the texts.", metavar="CODE")
    seed: int = setting(0, "Random seed.", most=MOST_SEED, shown="0")
