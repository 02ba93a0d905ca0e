"""Third-party files for experiments, tests and `correlate --benchmark`, each pinned by address and SHA-256."""

from __future__ import annotations

import json
import os
import shutil
import urllib.request
from importlib import resources
from pathlib import Path

from paraeval.core.errors import ModelError, first_line, unknown
from paraeval.core.storage import cache_folder, replacing, sha256

PINNED = "data:"
"""Marks a pinned file's name where a path could stand."""
_TIMEOUT_SECONDS = 60


def pins() -> dict[str, dict[str, str]]:
    return dict(json.loads(resources.files("paraeval.core").joinpath("corpora.json").read_text(encoding="utf-8")))


def at_hand(name: str) -> Path | None:
    """The file from the folder `PARAEVAL_DATA` if it is there, else from the cache."""
    if (pin := pins().get(name)) is None:
        raise unknown("data file", name, pins())
    given = [Path(folder, name)] if (folder := os.environ.get("PARAEVAL_DATA")) else []
    for path in (*given, cache_folder() / "data" / name):
        if path.is_file():
            if sha256(path) != pin["sha256"]:
                raise ModelError(f"{path} differs from the pinned file. Delete it, or restore it from {pin['url']}.")
            return path
    return None


def fetch(name: str) -> Path:
    """The file, downloaded to the cache unless it is at hand."""
    return at_hand(name) or download(name, cache_folder() / "data")


def download(name: str, folder: Path) -> Path:
    pin = pins()[name]
    path = folder / name
    path.parent.mkdir(parents=True, exist_ok=True)
    with replacing(path) as scratch:
        try:
            with urllib.request.urlopen(pin["url"], timeout=_TIMEOUT_SECONDS) as reply, scratch.open("wb") as file:
                shutil.copyfileobj(reply, file)
        except OSError as error:
            raise ModelError(
                f"Cannot download {pin['url']} ({first_line(error)}). Put it at {name} in the folder PARAEVAL_DATA."
            ) from error
        if sha256(scratch) != pin["sha256"]:
            raise ModelError(f"{pin['url']} differs from the pinned file. Put a true copy in the folder PARAEVAL_DATA.")
    return path
