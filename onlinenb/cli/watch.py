"""What the operator of `run` sees: notices, the status line, probes, metrics and totals."""

import sys
from collections.abc import Callable
from typing import Any

from onlinenb.cli.options import Given
from onlinenb.report import tables, terminal
from onlinenb.report.probes import Probes
from onlinenb.report.status import Status
from onlinenb.report.terminal import say
from onlinenb.stream.loop import Sink
from onlinenb.stream.metrics.by_name import ByName
from onlinenb.stream.metrics.order import Order
from onlinenb.stream.metrics.recent import Recent
from onlinenb.stream.metrics.totals import Totals
from onlinenb.stream.scorecard import Scorecard
from onlinenb.stream.tally import Tally
lazy from onlinenb.report.prometheus import Exporter


class Watch:
    def __init__(self, given: Given) -> None:
        self.tally = Tally(say, None if given["assume"] else given["label"] or "label")
        self.tally.names_label, self.tally.threshold = bool(given["label"]), given["threshold"]
        self.order, self.by_name = Order(), ByName()
        metrics = [Totals(given["min_confidence"] > 0), Recent(), self.order, self.by_name]
        self.scorecard = Scorecard(metrics)  # type: ignore[arg-type]
        self.started = False
        self.exporter: Any = None
        if given["metrics_port"] is not None or given["http"]:
            self.exporter = Exporter(self.tally, self.scorecard, self.by_name)
            self.probes = Probes(self.exporter.exposition)
        if given["metrics_port"] is not None:
            port = self.probes.serve(given["metrics_host"], given["metrics_port"])
            say(f"metrics at http://{given['metrics_host']}:{port}/metrics", "info")

    def sinks(self, output: Sink | None, gauges: Callable[[], dict[str, float]]) -> list[Sink]:
        sinks: list[Sink] = [self.tally, output] if output else [self.tally]
        if self.exporter:
            self.exporter.read_gauges = gauges
            sinks += [self.exporter, self.probes]
        is_shown = sys.stderr.isatty() and not terminal.LOG.is_json
        if is_shown and (output is None or not sys.stdin.isatty()):
            status = Status(self.tally, self.scorecard, self.order)
            sinks = [status.clear, *sinks, status]
        self.started = True
        return sinks

    def close(self) -> None:
        if not self.started:
            return
        self.tally.remark_on_labels()
        self.tally.remark_on_classes()
        self.tally.remark_on_waiting()
        say(self.tally.totals(), "info")
        summary = self.scorecard.summary([])
        if not summary["rows"]:
            return
        if lead := tables.rare_class(self.by_name.totals()):
            say(lead, "info")
        rivals = [f"{key.replace('_', ' ')} {x:.2%}" for key, x in summary["baselines"].items()]
        text = "accuracy {accuracy:.2%}" + f" ({', '.join(rivals)})" * bool(rivals)
        text += ", log loss {log_loss:.3f}"
        if "coverage" in summary:
            text += ", coverage {coverage:.2%} with accuracy {answered_accuracy:.2%}"
        say(text.format(**summary), "info")
        if self.order.is_flattering():
            say(tables.GROUPED)
