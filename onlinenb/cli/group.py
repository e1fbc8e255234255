"""The `onlinenb` command, and how it ends when something goes wrong."""

import errno
import importlib
import sys
from typing import Any

import click

from onlinenb import __version__
from onlinenb.cli.signals import close_output
from onlinenb.report.terminal import LOG, say
from onlinenb.stream.durability.checkpoint import StateError

COMMANDS = ("edit", "inspect", "merge", "predict", "publish", "replay", "run")


class Group(click.Group):
    """A command is imported only when it is wanted, so that it starts sooner."""

    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(COMMANDS)

    def get_command(self, ctx: click.Context, name: str) -> click.Command | None:
        for one in [name] if name in COMMANDS else COMMANDS:  # all, to suggest the nearest
            module = "models" if one in ("inspect", "merge") else one
            self.add_command(getattr(importlib.import_module(f"onlinenb.cli.{module}"), one))
        return super().get_command(ctx, name)

    def invoke(self, ctx: click.Context) -> Any:
        try:
            result = super().invoke(ctx)
            sys.stdout.flush()  # while a failure can still change the exit status
            return result
        except BrokenPipeError:
            close_output()
            ctx.exit(0)
        except OSError as error:
            if error.filename:
                say(f"{error.filename}: {error.strerror}", "error")
            else:
                say(f"{'stdout is closed' if error.errno == errno.EBADF else error}", "error")
        except click.UsageError as error:
            if not LOG.is_json:
                raise
            say(error.format_message(), "error")
            ctx.exit(2)
        except MemoryError:
            say("out of memory. What was answered is safe in --state or on Kafka", "error")
        except (ValueError, StateError) as error:
            say(error, "error")
        close_output()
        ctx.exit(1)


@click.group(
    cls=Group,
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100},
)
@click.version_option(__version__, message="%(prog)s %(version)s")
def group() -> None:
    """A streaming naive Bayes classifier that is fast, calibrated and safe to kill.

    \b
    Examples:
      onlinenb replay tickets.csv --label team --save tickets.model
      onlinenb run --state state --init tickets.model < events.jsonl
      onlinenb run --kafka localhost:9092 --topic events --group router --output-topic routed

    \b
    Shell completion (bash, zsh or fish):
      eval "$(_ONLINENB_COMPLETE=bash_source onlinenb)"
    """
