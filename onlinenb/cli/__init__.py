"""The command line: parse options, wire the parts, show results."""

import gc
import os

lazy from onlinenb.cli.group import group
lazy from onlinenb.cli.signals import fill_closed_streams


def main() -> None:
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")  # its idle threads would slow the start
    gc.set_threshold(50_000)  # events make many dicts and no cycles
    fill_closed_streams()
    group(prog_name="onlinenb")
