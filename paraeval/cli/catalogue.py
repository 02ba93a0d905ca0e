"""`paraeval metrics`, `paraeval models` and `paraeval cache`: what there is, and what is on this machine."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING

import click

from paraeval.cli import console, flags
from paraeval.core.errors import InputError
from paraeval.core.settings import listed

if TYPE_CHECKING:
    from paraeval.jobs.configuration import Setup

_format = flags.choice("--format", ("table", "json", "markdown"), "Form of the list.")


@click.command()
@click.argument("metric", nargs=-1)
@_format
def metrics(metric: Sequence[str], format: str) -> None:
    """List the metrics, or describe some in full."""
    from paraeval.metrics import registry
    from paraeval.output import catalogue

    classes = list(map(registry.metric_class, listed(metric) or registry.names()))
    console.emit(catalogue.render(classes, format, in_full=bool(metric)))


@click.group(invoke_without_command=True)
@click.pass_context
def models(context: click.Context) -> None:
    """Download models ahead of time, for offline use."""
    if not context.invoked_subcommand:
        context.invoke(list_models)


@models.command("list")
@_format
def list_models(format: str) -> None:
    """List the default models, and which are on this machine."""
    from paraeval.jobs.downloads import default_models
    from paraeval.output.catalogue import render_models

    console.emit(render_models(default_models(), format))


@models.command()
@click.argument("name", nargs=-1)
@flags.together(flags.metrics, flags.setup("lang", "normalize", "options", "filter_model", "model", "layer", "fast"))
def download(name: Sequence[str], metrics: Sequence[str], setup: Setup) -> None:
    """Download the named models, or those that `score` would use with the same flags.

    Without --lang, the models for other languages than English come too.
    """
    from paraeval.jobs.downloads import checkpoints_for

    checkpoints = checkpoints_for(name, metrics, setup)
    if not checkpoints:
        console.say("These metrics use no model.")
    for checkpoint in checkpoints:
        console.emit(f"{checkpoint.label}\t{checkpoint.folder()}\n")


@click.group(invoke_without_command=True)
@click.pass_context
def cache(context: click.Context) -> None:
    """Show or clear the result cache."""
    if not context.invoked_subcommand:
        context.invoke(show)


@cache.command()
@flags.choice("--format", ("table", "json"), "Form of the answer.")
def show(format: str) -> None:
    """Say where the cache is and what it holds."""
    from paraeval.engine.cache import Cache
    from paraeval.output.catalogue import render_cache

    console.emit(render_cache(Cache(), format))


@cache.command()
def clear() -> None:
    """Delete the cached results. Downloaded models stay."""
    from paraeval.engine.cache import Cache

    store = Cache()
    try:
        store.clear()
    except OSError as error:
        raise InputError(f"Cannot delete {store.path}: {error.strerror}. Check its permissions.") from error
    console.say(f"Cleared {store.path}.")
