"""py3langid's model, which takes half a second to unpack, and so is kept unpacked beside the hub's models."""

from __future__ import annotations

import contextlib
import functools
from pathlib import Path

import numpy as np
from huggingface_hub import constants
from py3langid.langid import MODEL_DIR, MODEL_FILE, LanguageIdentifier

from paraeval.core.errors import InputError
from paraeval.core.storage import content_hash, make_folder, replacing

_ARRAYS = ("nb_ptc", "nb_pc", "nb_classes", "tk_nextmove", "tk_output", "tk_row")


def new_identifier() -> LanguageIdentifier:
    """One that knows every language until `set_languages` narrows it. All of them share one copy of the model."""
    weights, priors, languages, moves, outputs, rows = _model()
    return LanguageIdentifier(weights, priors, languages.tolist(), moves.data, outputs.data, tk_row=rows.data)


@functools.cache
def _model() -> list[np.ndarray]:
    folder = Path(constants.HF_ASSETS_CACHE, "paraeval", f"langid-{content_hash([MODEL_DIR / MODEL_FILE])}")
    paths = [folder / f"{name}.npy" for name in _ARRAYS]
    try:
        return [np.asarray(np.load(path, mmap_mode="r")) for path in paths]
    except (OSError, ValueError, EOFError):
        return _unpack(paths)


def _unpack(paths: list[Path]) -> list[np.ndarray]:
    packed = LanguageIdentifier.from_model_file(MODEL_FILE)
    arrays = [np.asarray(getattr(packed, name)) for name in _ARRAYS]
    with contextlib.suppress(InputError):  # Where nothing can be written, each run unpacks it.
        for path, array in zip(paths, arrays, strict=True):
            make_folder(path.parent)
            with replacing(path) as scratch, scratch.open("wb") as file:
                np.save(file, array)
    return arrays
