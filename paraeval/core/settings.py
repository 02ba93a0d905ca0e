"""The choices of one run that concern more than one metric."""

from __future__ import annotations

import json
from collections.abc import Mapping
from dataclasses import dataclass

from paraeval.core.errors import InputError, unknown

PRECISIONS = ("fp32", "int8", "fp16")
DEVICES = ("auto", "cpu", "cuda")
PICKS = ("all", "first", "best")
_OWN_REQUEST_FIELDS = ("model", "messages", "n", "stream")


@dataclass(frozen=True)
class Settings:
    """`model` and `layer` choose the encoder. `endpoint` is the base URL of an OpenAI-compatible server.

    Unless `lang_given`, English stands in for `lang` until the corpus shows another language.
    `extra_body` is sent to that server, and is in the form that `parse_extra_body` gives.
    """

    lang: str = "en"
    lang_given: bool = False
    normalize: tuple[str, ...] = ()
    model: str | None = None
    layer: int | None = None
    fast: bool = False
    precision: str = "fp32"
    device: str = "auto"
    pick: str = "all"
    endpoint: str | None = None
    extra_body: str = ""

    def __post_init__(self) -> None:
        for kind, known in (("precision", PRECISIONS), ("device", DEVICES), ("pick", PICKS)):
            if getattr(self, kind) not in known:
                raise unknown(kind, str(getattr(self, kind)), known)
        if self.fast and self.model:
            raise InputError("--fast chooses the model. Give either --fast or --model.")
        if self.layer is not None and not isinstance(self.layer, int):
            raise InputError(f"The layer must be a whole number, not {self.layer!r}.")


def parse_extra_body(given: str | Mapping[str, object] | None) -> str:
    """Further fields for a chat request, as JSON that is the same for equal fields. It is empty if there are none.

    >>> parse_extra_body({"top_k": 20, "min_p": 0}) == parse_extra_body('{"min_p":0,"top_k":20}')
    True
    """
    if given is None or given == "":
        return ""
    try:
        fields = json.loads(given) if isinstance(given, str) else given
        text = json.dumps({**fields}, sort_keys=True, allow_nan=False)
    except (TypeError, ValueError):
        raise InputError("""--extra-body takes a JSON object, such as '{"top_k": 20}'.""") from None
    for name in _OWN_REQUEST_FIELDS:
        if name in fields:
            raise InputError(f"--extra-body cannot set {name!r}, which paraeval sets itself. Take it out.")
    return text if fields else ""
