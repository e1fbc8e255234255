"""The `onlinenb` command, and how it ends when something goes wrong."""

import errno
import sys
from typing import Any

import click

from onlinenb import __version__
from onlinenb.cli.edit import edit
from onlinenb.cli.models import inspect, merge
from onlinenb.cli.predict import predict
from onlinenb.cli.publish import publish
from onlinenb.cli.replay import replay
from onlinenb.cli.run import run
from onlinenb.cli.signals import close_output
from onlinenb.report.terminal import LOG, say
from onlinenb.stream.durability.checkpoint import StateError


class Group(click.Group):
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
    commands=[replay, run, publish, predict, inspect, merge, edit],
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
