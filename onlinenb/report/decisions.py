"""The parts of the report that help to choose a --threshold or a --min-confidence."""

import numpy as np
from matplotlib.axes import Axes
from matplotlib.ticker import PercentFormatter

from onlinenb.report.charts import svg
from onlinenb.report.tables import Listing, Summary
from onlinenb.report.terminal import plain
from onlinenb.stream.metrics.confusion import Confusion
from onlinenb.stream.metrics.coverage import Coverage
from onlinenb.stream.metrics.ranking import bin_from
from onlinenb.stream.trial import Trial

THRESHOLDS = (0.01, 0.02, 0.05, 0.1, 0.2, 0.3, 0.5, 0.7, 0.9, 0.99)
SHOWN_LEVELS = (0, 0.3, 0.5, 0.6, 0.7, 0.8, 0.9, 0.95, 0.99, 0.999)
MOST_CURVES, MOST_CONFUSIONS = 5, 15


def classes_to_curve(trial: Trial, summary: Summary) -> list[int]:
    """The hardest first, but for any that have too few rows to tell."""
    classes = {name: one for name, one in summary["classes"].items() if one["support"]}
    order = sorted(
        classes, key=lambda c: (classes[c]["support"] < 10, classes[c]["average_precision"] or 0)
    )
    return [trial.consumer.labels.names.index(name) for name in order[:MOST_CURVES]]


def in_percent(axes: Axes, across: str, up: str) -> None:
    axes.set(xlabel=across, ylabel=up, xlim=(0, 1.02))
    for axis in (axes.xaxis, axes.yaxis):
        axis.set_major_formatter(PercentFormatter(1))


def precision_chart(trial: Trial, classes: list[int]) -> str:
    def draw(axes: Axes) -> None:
        lines = []
        for k in classes:
            others, own = trial.scorecard.ranking.flagged(k)
            steps = np.flatnonzero(np.diff(own, append=0))
            recall, precision = own[steps] / own[0], own[steps] / (own + others)[steps]
            lines += axes.plot(recall, precision, lw=1.6, marker="." * (len(steps) < 20))
        names = [plain(trial.consumer.labels.names[k], 40) for k in classes]
        axes.legend(lines, names, loc="upper left", bbox_to_anchor=(0, -0.15))
        axes.set_ylim(0, 1.02)
        in_percent(axes, "recall", "precision")

    return svg(4.6, 3.4, draw)


def thresholds(trial: Trial, k: int) -> Listing:
    others, own = trial.scorecard.ranking.flagged(k)
    rows = []
    for threshold in THRESHOLDS:
        hits, flagged = own[bin_from(threshold)], (own + others)[bin_from(threshold)]
        precision = f"{hits / flagged:.1%}" if flagged else ""
        rows.append([f"{threshold:g}", f"{flagged:,.0f}", precision, f"{hits / own[0]:.1%}"])
    title = f"Thresholds for {trial.consumer.labels.names[k]}"
    return Listing(title, ["threshold", "flagged", "precision", "recall"], rows, 0)


def coverage_chart(trial: Trial) -> str:
    def draw(axes: Axes) -> None:
        _, coverage, accuracy = trial.metric(Coverage).curve()
        axes.plot(coverage, accuracy, lw=1.8, marker=".")
        in_percent(axes, "rows answered", "accuracy on those")

    return svg(4.6, 3.4, draw)


def levels(trial: Trial) -> Listing:
    rows = [
        [f"{level:g}", f"{coverage:.1%}", f"{accuracy:.2%}"]
        for level, coverage, accuracy in zip(*trial.metric(Coverage).curve(), strict=True)
        if level in SHOWN_LEVELS
    ]
    return Listing("Least confidence", ["confidence", "answered", "accuracy"], rows, 0)


def confusions(trial: Trial) -> Listing:
    names = trial.consumer.labels.names
    matrix = trial.metric(Confusion).matrix(len(names))
    wrong = matrix[:, :-1] * ~np.eye(len(names), dtype=bool)
    worst = np.argsort(-wrong, axis=None, kind="stable")[:MOST_CONFUSIONS]
    rows = [
        [names[i], names[j], f"{wrong[i, j]:,}", f"{wrong[i, j] / matrix[i].sum():.0%}"]
        for i, j in zip(*np.unravel_index(worst, wrong.shape), strict=True)
        if wrong[i, j] > 0
    ]
    return Listing("Commonest confusions", ["label", "taken for", "rows", "of the label"], rows, 2)
