"""Generating with a chat model, wherever it runs."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, field

from harness.paraphrasing import prompts
from harness.paraphrasing.generators import Rewrites, Step
from harness.paraphrasing.prompts import Prompt
from harness.paraphrasing.recipes import USUAL_LENGTH, Paraphrasing
from harness.runs import progress
from paraeval.core.corpus import MAX_CHARACTERS
from paraeval.models.chat import Chat, Reply, Request
from paraeval.text.unwrap import find_refusal, unwrap

_PATIENCE = 2  # Rounds that give a text nothing, before it is given up.
_BYTES_PER_TOKEN = 1.5  # English has about 4. The rest is room for a longer rewrite, and for costlier scripts.
_DRAWS_PER_ATTEMPT = 1 << 16


@dataclass
class _Order:
    """One text's rewrites so far, and how to ask for more."""

    text: str
    prompt: str
    max_tokens: int
    next_draw: int
    rewrites: list[str] = field(default_factory=list)
    failure: str = ""
    patience: int = _PATIENCE


class ChatGenerator:
    """Unwraps every reply, and asks again for a text whose replies held too few whole rewrites."""

    def __init__(self, chat: Chat, recipe: Paraphrasing, prompt: Prompt, seed: int) -> None:
        self.chat = chat
        self._recipe = recipe
        self._prompt = prompt
        self._seed = seed

    def generate(self, step: Step, texts: Sequence[str], count: int, attempt: int) -> list[Rewrites]:
        prompt = prompts.TRANSLATE if step.translates else self._prompt
        rewrites_per_reply = count if prompt.asks_for_list else 1
        first_draw = attempt * _DRAWS_PER_ATTEMPT if step.varies else 0
        orders = {
            text: _Order(text, prompt.fill(step, text, count), self._room(text) * rewrites_per_reply, first_draw)
            for text in texts
            if text
        }
        while waiting := [order for order in orders.values() if len(order.rewrites) < count and order.patience]:
            requests = [
                self._requests(order, step, 1 if prompt.asks_for_list else count - len(order.rewrites))
                for order in waiting
            ]
            replies = iter(self._ask([request for group in requests for request in group]))
            for order, group in zip(waiting, requests, strict=True):
                self._take(order, [next(replies) for _ in group])
        return [_rewrites(orders[text], count) if text else Rewrites([""] * count) for text in texts]

    def _room(self, text: str) -> int:
        """Tokens for one rewrite. A server's tokenizer is unknown, so they are reckoned from the text's bytes."""
        return self._recipe.max_length or USUAL_LENGTH + round(len(text.encode()) / _BYTES_PER_TOKEN)

    def _requests(self, order: _Order, step: Step, count: int) -> list[Request]:
        temperature = self._recipe.temperature if step.varies else 0.0
        top_p = self._recipe.top_p if step.varies else 1.0
        draws = range(order.next_draw, order.next_draw + count)
        order.next_draw += count
        return [Request(order.prompt, order.max_tokens, temperature, top_p, self._seed, draw) for draw in draws]

    def _ask(self, requests: Sequence[Request]) -> list[Reply]:
        with progress.bar("asking", len(requests), "replies") as bar:

            def move(done: int, total: int) -> None:
                bar.total = total
                bar.update(done - bar.n)

            self.chat.progress = move
            return self.chat.ask(requests)

    def _take(self, order: _Order, replies: Sequence[Reply]) -> None:
        found: list[str] = []
        for reply in replies:
            rewrites = _rewrites_in(reply, order)
            order.failure = rewrites.failure or order.failure
            found += rewrites.texts
        order.rewrites += found
        if all(reply.failure for reply in replies):  # The client has tried again already.
            order.patience = 0
        elif not found:
            order.patience -= 1
            if not self._recipe.max_length and any(reply.truncated for reply in replies):
                order.max_tokens *= 4


def _rewrites_in(reply: Reply, order: _Order) -> Rewrites:
    """A reply that was cut has none: its lines may be reasoning, whose opening tag was in the chat template."""
    if reply.truncated:
        cut = f"a reply was cut: it stopped unfinished at {order.max_tokens} tokens; --max-length sets the limit"
        return Rewrites([], cut)
    rewrites = unwrap(prompts.without_echo(reply.text, order.prompt, order.text), order.text)
    refusals = (find_refusal(rewrite, order.text) for rewrite in rewrites)
    if any(refusal and refusal.sure for refusal in refusals):
        return Rewrites([], "the model refused to rewrite the text")
    # The readers would refuse these, and one of them would spoil the whole output.
    readable = [rewrite.strip() for rewrite in rewrites if len(rewrite) <= MAX_CHARACTERS and "\0" not in rewrite]
    return Rewrites(readable, "" if readable else reply.failure or "a reply held no rewrite")


def _rewrites(order: _Order, count: int) -> Rewrites:
    """Where lists gave more than were asked for, repeats are the first to go."""
    if len(order.rewrites) <= count:
        return Rewrites(order.rewrites, order.failure if len(order.rewrites) < count else "")
    distinct = list(dict.fromkeys(order.rewrites))
    return Rewrites((distinct + order.rewrites)[:count])
