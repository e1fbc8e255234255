"""The command line: parse options, wire the parts, show results."""

import gc
import os


def main() -> None:
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")  # its idle threads would slow the start
    gc.set_threshold(50_000)  # events make many dicts and no cycles
    from onlinenb.cli.group import group
    from onlinenb.cli.signals import fill_closed_streams

    fill_closed_streams()
    group(prog_name="onlinenb")
