"""Scoring one or more models on the same stream."""

from typing import Any

from onlinenb.core.describe import feature_kinds, reasons
from onlinenb.core.engine import Engine
from onlinenb.core.settings import TEXT_KINDS
from onlinenb.formats.batch import Batch
from onlinenb.formats.csv.columns import Column
from onlinenb.stream.consumer import Consumer
from onlinenb.stream.metrics import Metric
from onlinenb.stream.metrics.confusion import Confusion
from onlinenb.stream.metrics.order import Order
from onlinenb.stream.metrics.totals import Totals
from onlinenb.stream.outcome import Options, Outcome
from onlinenb.stream.scorecard import Scorecard

KEYS = ("rows", "rejected", "accuracy", "macro_f1", "kappa", "log_loss")


class Trial:
    """One model with its metrics."""

    def __init__(self, engine: Engine, options: Options, more: list[Metric]) -> None:
        self.engine = engine
        self.scorecard = Scorecard(
            [Totals(options.min_confidence > 0, options.learn), Confusion(), Order(), *more], True
        )
        self.consumer = Consumer(engine, options, self.scorecard)

    def metric(self, kind: type[Any]) -> Any:
        return next(metric for metric in self.scorecard.metrics if isinstance(metric, kind))

    def summary(self, rejected: int, columns: list[Column]) -> dict[str, Any]:
        summary = self.scorecard.summary(self.consumer.labels.names) | {"rejected": rejected}
        first = {key: summary[key] for key in KEYS}
        kinds, why = self.kinds(columns), reasons(self.engine)
        why |= {
            c.name: c.reason or c.needs_inference for c in columns if c.reason or c.needs_inference
        }
        ignored = {
            name: why.get(name, "it has no values") for name in kinds if kinds[name] == "ignored"
        }
        model = {"model": self.engine.settings.model, "features": kinds, "ignored": ignored}
        return first | summary | model

    def kinds(self, columns: list[Column]) -> dict[str, str]:
        kinds = feature_kinds(self.engine)
        if columns and self.engine.settings.model in TEXT_KINDS:
            roles = {"number": "numeric", "string": "text"}
            kinds = {c.name: roles.get(c.role, "ignored") for c in columns} | kinds
        return {c.name: kinds.get(c.name, "ignored") for c in columns if c.role != "label"} or kinds


class Comparison:
    """Several trials as one processor. The first speaks for all."""

    def __init__(self, trials: list[Trial]) -> None:
        self.trials = trials

    def process(self, batch: Batch) -> Outcome:
        outcomes: list[Outcome] = [trial.consumer.process(batch) for trial in self.trials]
        return next((outcome for outcome in outcomes if outcome.failure), outcomes[0])

    def finish(self) -> Outcome:
        outcomes: list[Outcome] = [trial.consumer.finish() for trial in self.trials]
        return outcomes[0]
