"""How a small chat model fares as a paraphraser: `python -m experiments.chat [--sources N]`.

It paraphrases the `navigation` seeds as `paraeval paraphrase -n 2 --min 3 --tries 3 --max-length 48` does. Replies and
scores are cached, so a run that was stopped goes on where it was.
"""

from __future__ import annotations

import argparse
import logging
from collections.abc import Sequence

from experiments.tables import show
from harness.paraphrasing import strategies
from harness.paraphrasing.config import ParaphraseConfig
from harness.paraphrasing.generators import PARAPHRASE, ChatGenerator, LocalChat
from harness.paraphrasing.job import rejection_sample
from harness.paraphrasing.paraphraser import Chain
from paraeval.core import datasets
from paraeval.jobs.configuration import configure
from paraeval.jobs.selector import Rules, Selector
from paraeval.models.chat import Chat, Reply, Request
from paraeval.models.checkpoints import resolve
from paraeval.readers import inputs
from paraeval.text.unwrap import is_wrapped, unwrap

SEEDS = "navigation/gpt4/0/seeds.csv"
MODEL = "HuggingFaceTB/SmolLM2-360M-Instruct@a10cc1512eabd3dde888204e902eca88bddb4951"
COUNT = 2
LEAST = 3
TRIES = 3
# A batch runs until its longest reply ends, so on a CPU small batches and a low limit waste the least.
CONFIG = ParaphraseConfig(model=MODEL, max_length=48, batch_size=8)


class RecordingChat(Chat):
    """Keeps the first replies that it gives, which are `COUNT` for each source, as they came."""

    first_replies: Sequence[Reply] = ()

    def ask(self, requests: Sequence[Request]) -> list[Reply]:
        replies = super().ask(requests)
        self.first_replies = self.first_replies or replies
        return replies


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--sources", type=int, default=60, help="how many of the seeds to take")
    sources = list(dict.fromkeys(inputs.read_texts(datasets.fetch(SEEDS))))[: parser.parse_args().sources]
    chat = RecordingChat(LocalChat(resolve(MODEL), "auto", CONFIG.batch_size))
    (stage,) = strategies.stages(CONFIG, "en", chat=True)
    chain = Chain([(stage, ChatGenerator(chat, CONFIG, PARAPHRASE, seed=0))], COUNT)
    select = Selector("filter", Rules(min=LEAST), configure(cache=True))
    logging.basicConfig(format="%(message)s")
    logging.getLogger("harness").setLevel(logging.INFO)
    kept = rejection_sample(sources, chain, select, TRIES)
    chain.log_usage()

    asked = [source for source in sources for _ in range(COUNT)]
    pairs = list(zip(asked, chat.first_replies, strict=True))
    wrapped = sum(is_wrapped(reply.text, source) for source, reply in pairs)
    as_they_came = [[] if reply.truncated else [reply.text.strip()] for _, reply in pairs]
    unwrapped = [[] if reply.truncated else unwrap(reply.text, source)[:1] for source, reply in pairs]
    figures = [
        ("First replies that need unwrapping", wrapped, len(pairs)),
        ("First replies that were cut", sum(reply.truncated for _, reply in pairs), len(pairs)),
        ("First replies that pass the Filter as they came", sum(map(bool, select(asked, as_they_came))), len(pairs)),
        ("First replies that pass it once unwrapped", sum(map(bool, select(asked, unwrapped))), len(pairs)),
        (f"Sources filled in {TRIES} tries", sum(len(group) == COUNT for group in kept), len(sources)),
        ("Sources with at least one paraphrase", sum(map(bool, kept)), len(sources)),
    ]
    rows = [(name, f"{found} of {total}", f"{found / total:.0%}") for name, found, total in figures]
    show("SmolLM2-360M-Instruct on the navigation seeds", ["Figure", "Count", "Share"], rows)
    print(select.signature)


if __name__ == "__main__":
    main()
