"""Settings for training and decoding. The defaults are those of the AMR paper's appendix."""

from __future__ import annotations

import math
from dataclasses import dataclass, replace

from paraeval.core.declarations import setting

_BASE_MODELS = {"pt": "unicamp-dl/ptt5-base-portuguese-vocab", "en": "google-t5/t5-base"}
MOST_SEED = 2**32 - 1

GENERATOR = "generator"
PARSER = "parser"


@dataclass(frozen=True)
class Schedule:
    learning_rate: float = setting(5e-4, "AdamW's, falling linearly to 0.", least=1e-9, most=1)
    batch_size: int = setting(8, "Examples in a batch.", least=1)
    accumulation: int = setting(4, "Batches in an update.", least=1)
    epochs: int = setting(12, "Passes over the data, with a check on dev after each.", least=1)
    updates: int = setting(0, "Make this many updates whatever the data's size, with as many checks as epochs.")
    patience: int = setting(4, "Stop after this many checks without a gain on dev; 0 never stops.")
    precision: str = setting("fp32", "bf16 is faster where the hardware has it.", choices=("fp32", "bf16"))

    def planned_updates(self, examples: int) -> int:
        updates_per_epoch = math.ceil(examples / (self.batch_size * self.accumulation))
        return self.updates or self.epochs * updates_per_epoch


@dataclass(frozen=True)
class TrainingConfig(Schedule):
    model: str = setting("", "The model to fine-tune; by default PTT5 for Portuguese, T5 for English, else mT5.")
    max_source: int = setting(120, "Tokens of an input.", least=2)
    max_target: int = setting(80, "Tokens of a target.", least=2)
    lowercase: bool = setting(False, "Lower-case inputs and targets.")
    vocabulary: int = setting(0, "Cut a T5's vocabulary to the pieces in use, and the commonest others up to N.")
    no_dropout: bool = setting(False, "Train without dropout, which is faster on a CPU and suits few epochs.")

    def for_language(self, lang: str) -> TrainingConfig:
        return replace(self, model=self.model or _BASE_MODELS.get(lang, "google/mt5-base"))


@dataclass(frozen=True)
class DecodingConfig:
    beams: int = setting(5, "Beam size.", least=1, most=1000)
    max_length: int = setting(80, "Tokens of an output.", least=2)
    no_repeat_ngram: int = setting(1, "No n-gram of subwords of this size comes twice; 0 allows any.")
    repetition_penalty: float = setting(2.5, "1 is none.", least=0.01)
    length_penalty: float = setting(1.0, "Higher favours longer outputs.", least=-10, most=10)
    batch_size: int = setting(32, "Inputs decoded at once.", least=1)


PLAIN = DecodingConfig(no_repeat_ngram=0, repetition_penalty=1.0)


@dataclass(frozen=True)
class TokenSampling:
    top_k: int
    top_p: float
    seed: int


# A parser reads what a generator writes. Its brackets and roles repeat, so nothing may penalise that.
PARSER_TRAINING = TrainingConfig(max_source=80, max_target=120)
PARSER_DECODING = replace(PLAIN, max_length=120)
