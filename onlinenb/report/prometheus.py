"""Metrics for Prometheus."""

import time
from collections import Counter
from collections.abc import Callable, Iterator
from typing import Any

from prometheus_client import CollectorRegistry, Histogram, ProcessCollector, generate_latest
from prometheus_client.core import CounterMetricFamily, GaugeMetricFamily, Metric
from prometheus_client.registry import Collector

from onlinenb.stream.metrics.by_name import ByName
from onlinenb.stream.metrics.drift import Drift
from onlinenb.stream.outcome import Outcome
from onlinenb.stream.scorecard import Scorecard
from onlinenb.stream.tally import COUNTS, Tally

REFRESH = 0.15  # seconds, and less than an idle source waits
MOST_CLASSES = 100
BUCKETS = (0.0001, 0.00025, 0.0005, 0.001, 0.0025, 0.005, 0.01, 0.025, 0.1, 0.25, 1, 2.5, 10)
GAUGES = {
    "recent_accuracy": "Accuracy over the latest 1,000 labels",
    "recent_majority": "The same for always answering the commonest label",
    "recent_previous_label": "The same for repeating the previous label",
    "recent_log_loss": "Log loss over the latest 1,000 labels",
    "model_classes": "Classes in the model",
    "model_features": "Features in the model",
    "model_values": "Distinct tokens and categories in the model",
    "model_bytes": "Size of the model's statistics",
    "remembered_events": "Events that a late label can still find",
    "waiting_labels": "Labels whose event has not come",
    "checkpoint_age_seconds": "Time since the last snapshot",
    "last_commit_timestamp_seconds": "When the last transaction of answers was committed",
    "last_snapshot_timestamp_seconds": "When the last snapshot was complete",
    "consumer_lag": "Records in this worker's partitions that it has not read",
}


class Exporter(Collector):
    """A sink. The server's threads read only what it has published, never the model."""

    def __init__(self, tally: Tally, scorecard: Scorecard, by_name: ByName) -> None:
        self.tally, self.scorecard, self.by_name = tally, scorecard, by_name
        self.read_gauges: Callable[[], dict[str, float]] = dict
        self.predicted: Counter[str] = Counter()
        self.classes: dict[str, dict[str, float]] = {}
        self.drift = Drift()
        scorecard.metrics.append(self.drift)
        self.gauges: dict[str, float] = {}
        self.facts: dict[str, float] = {}  # that change while no batch comes
        self.due = 0.0
        self.registry = CollectorRegistry()
        self.latency = Histogram(
            "onlinenb_latency_seconds",
            "From reading a batch to having written its predictions",
            buckets=BUCKETS,
            registry=self.registry,
        )
        self.registry.register(self)
        ProcessCollector(registry=self.registry)

    def exposition(self) -> tuple[str, bytes]:
        return "text/plain; version=0.0.4; charset=utf-8", generate_latest(self.registry)

    def count(self, predictions: list[dict[str, Any]]) -> None:
        """A class that is new to a full table counts under no name, as no prediction does."""
        predicted = self.predicted.copy()
        for name, count in Counter([line["prediction"] or "" for line in predictions]).items():
            predicted[name if name in predicted or len(predicted) < MOST_CLASSES else ""] += count
        self.predicted = predicted

    def __call__(self, outcome: Outcome) -> None:
        now = time.perf_counter()
        if outcome.predictions:
            self.latency.observe(now - outcome.began)
            self.count(outcome.predictions)
        if now > self.due:
            recent = self.scorecard.summary([])["recent"]
            self.gauges = self.read_gauges() | {f"recent_{k}": v for k, v in recent.items()}
            ranked = sorted(self.by_name.totals(True).items(), key=lambda c: -c[1]["support"])
            self.classes = dict(ranked[:MOST_CLASSES])
            self.due = now + max(REFRESH, 50 * (time.perf_counter() - now))

    def collect(self) -> Iterator[Metric]:
        for name in COUNTS:
            words = name.replace("_", " ")
            yield CounterMetricFamily(
                f"onlinenb_{name}", f"Count of {words}", self.tally.counts[name]
            )
        yield CounterMetricFamily(
            "onlinenb_drift_alarms", "Rises in errors, by ADWIN", self.drift.alarms
        )
        family = CounterMetricFamily(
            "onlinenb_predictions", "Count of predictions", labels=["class"]
        )
        for name, count in self.predicted.items():
            family.add_metric([name], count)
        yield family
        for kind in ("precision", "recall"):
            recent = GaugeMetricFamily(
                f"onlinenb_recent_{kind}", f"Recent {kind}", labels=["class"]
            )
            for name, scores in self.classes.items():
                recent.add_metric([name], scores[kind])
            yield recent
        gauges = self.gauges | self.facts
        if "recoveries" in gauges:
            meaning = "Times that the worker has started over after a failure"
            yield CounterMetricFamily("onlinenb_recoveries", meaning, gauges.pop("recoveries"))
        if "checkpoint_timestamp" in gauges:  # so that it grows while the loop is stuck
            gauges["checkpoint_age_seconds"] = time.monotonic() - gauges.pop("checkpoint_timestamp")
        for name, value in gauges.items():
            yield GaugeMetricFamily(f"onlinenb_{name}", GAUGES[name], value)
