"""The `paraeval` command: its subcommands, and how errors become messages and exit codes."""

from __future__ import annotations

import atexit
import contextlib
import gc
import importlib
import io
import os
import sys
from collections.abc import Iterator
from typing import Any, NoReturn, cast

import click

from paraeval import __version__
from paraeval.cli import console
from paraeval.core.errors import ParaevalError, first_line, naming_flags, unknown

_COMMANDS = {
    "score": "score:score",
    "compare": "score:compare",
    "filter": "filter:select",
    "calibrate": "ratings:calibrate",
    "train-filter": "ratings:train_filter",
    "correlate": "ratings:correlate",
    "rate": "rate:rate",
    "metrics": "catalogue:metrics",
    "models": "catalogue:models",
    "cache": "catalogue:cache",
}
_FAILED = 2
_INTERRUPTED = 130
_PIPE_CLOSED = 141
_OBJECTS_BETWEEN_COLLECTIONS = 200_000
"""A batch is many small objects without cycles. At Python's default of 700, looking for cycles slows large files."""


def _plugins() -> dict[str, Any]:
    from importlib.metadata import entry_points

    return {point.name: point for point in entry_points(group="paraeval.commands") if point.name not in _COMMANDS}


@contextlib.contextmanager
def _ending_with_the_reader() -> Iterator[None]:
    """When the reader of standard output, such as `head`, has gone, click would exit 1, which is a failed gate."""
    try:
        yield
    except BrokenPipeError:
        raise click.exceptions.Exit(_PIPE_CLOSED) from None


class _Commands(click.Group):
    """Other packages add subcommands through the `paraeval.commands` entry points."""

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        with _ending_with_the_reader():
            return super().parse_args(ctx, args)

    def invoke(self, ctx: click.Context) -> Any:
        with _ending_with_the_reader():
            return super().invoke(ctx)

    def list_commands(self, ctx: click.Context) -> list[str]:
        return [*_COMMANDS, *_plugins()]

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name in _COMMANDS:
            module, _, attribute = _COMMANDS[cmd_name].partition(":")
            command = getattr(importlib.import_module(f"paraeval.cli.{module}"), attribute)
        elif cmd_name in (plugins := _plugins()):
            command = plugins[cmd_name].load()
        elif ctx.resilient_parsing:
            return None
        else:
            raise unknown("command", cmd_name, self.list_commands(ctx))
        return cast(click.Command, command)


@click.group(cls=_Commands, context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 110})
@click.version_option(__version__, prog_name="paraeval")
def paraeval() -> None:
    """Tell whether generated paraphrases are any good.

    Start with: paraeval score preds.txt --source src.txt
    """


def main(arguments: list[str] | None = None) -> NoReturn:
    """Exit 1 is kept for a failed `--require`, so no failure may reach Python, which would use it too."""
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(encoding="utf-8", errors="backslashreplace")
    if sys.stderr is None:
        sys.stderr = io.StringIO()
    os.environ.setdefault("ARROW_DEFAULT_MEMORY_POOL", "system")  # Arrow's own pool holds on to what is freed.
    gc.set_threshold(_OBJECTS_BETWEEN_COLLECTIONS)
    atexit.register(gc.freeze)  # Else Python's last search for cycles takes a sixth of a short run.
    with naming_flags():
        status = _run(arguments)
    _discard_unwritable_output()
    sys.exit(status)


def _run(arguments: list[str] | None) -> int:
    try:
        with console.showing_warnings():
            return paraeval.main(arguments, "paraeval", standalone_mode=False) or 0
    except click.exceptions.NoArgsIsHelpError as error:
        error.show()
        return _FAILED
    except click.ClickException as error:
        context = getattr(error, "ctx", None)
        return _fail(error.format_message() + (f" See `{context.command_path} --help`." if context else ""))
    except ParaevalError as error:
        return _fail(str(error))
    except MemoryError:
        return _fail("Out of memory. Score fewer systems at once, or use --fast or --precision int8.")
    except click.Abort:
        return _INTERRUPTED
    except Exception as error:
        if os.environ.get("PARAEVAL_DEBUG"):
            raise
        return _fail(f"{type(error).__name__}: {first_line(error)}. Set PARAEVAL_DEBUG=1 to see where it happened.")


def _fail(message: str) -> int:
    console.say(f"error: {' '.join(message.splitlines())}")
    return _FAILED


def _discard_unwritable_output() -> None:
    """Python flushes both streams as it exits, and would report a second failure with a status of its own."""
    for stream in filter(None, (sys.stdout, sys.stderr)):
        try:
            stream.flush()
        except OSError:
            os.dup2(os.open(os.devnull, os.O_WRONLY), stream.fileno())
