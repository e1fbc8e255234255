"""`onlinenb`, killed with SIGKILL just before its Nth step on the state folder.

It takes a snapshot after every batch, in small segments, so that there are many steps.
"""

import functools
import itertools
import os
import signal
import sys

from onlinenb.cli import main, run
from onlinenb.formats.json import lines
from onlinenb.stream.durability import checkpoint, journal

LAST = int(sys.argv.pop(1))
FOLDER = sys.argv[sys.argv.index("--state" if "run" in sys.argv else "edit") + 1]
steps = itertools.count(1)


def step():
    if next(steps) == LAST:
        os.kill(os.getpid(), signal.SIGKILL)


def between_steps(call):
    def wrapped(*arguments):
        step()
        call(*arguments)
        step()

    return wrapped


def audit(event, arguments):
    if event in ("open", "os.rename", "os.remove") and FOLDER in str(arguments[0]):
        step()


sys.addaudithook(audit)
os.fsync = between_steps(os.fsync)
journal.Journal.append = between_steps(journal.Journal.append)
checkpoint.SnapshotSchedule.is_due = lambda schedule: schedule.changed
run.Options = functools.partial(run.Options, segment_bytes=3000)
lines.CHUNK = 3000
main()
