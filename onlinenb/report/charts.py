"""The report's charts, as SVG whose text the browser draws, in any script."""

import io
import warnings
from collections.abc import Callable
from typing import Any

import matplotlib
import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import PercentFormatter, StrMethodFormatter

from onlinenb.report.terminal import plain
from onlinenb.stream.metrics.calibration import Calibration
from onlinenb.stream.metrics.confusion import Confusion
from onlinenb.stream.metrics.drift import Drift
from onlinenb.stream.metrics.timeline import SPANS, Timeline
from onlinenb.stream.trial import Trial

MOST_CLASSES = 50
STYLE: Any = {
    "svg.fonttype": "none",
    "svg.hashsalt": "onlinenb",
    "text.parse_math": False,
    "font.family": "sans-serif",
    "font.size": 10,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "legend.frameon": False,
}


def svg(width: float, height: float, draw: Callable[[Axes], None]) -> str:
    with matplotlib.rc_context(STYLE), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph|Matplotlib currently")  # the browser has the fonts
        figure = Figure(figsize=(width, height))
        draw(figure.subplots())
        out = io.StringIO()
        blank = dict.fromkeys(["Creator", "Date", "Format", "Type"])
        figure.savefig(out, format="svg", bbox_inches="tight", metadata=blank)
    return out.getvalue()[out.getvalue().index("<svg") :]


def accuracy_over_time(trials: list[Trial]) -> str:
    def draw(axes: Axes) -> None:
        for trial in trials:
            timeline = trial.metric(Timeline)
            *hits, rows = timeline.sums[:, timeline.sums[3] > 0]
            window = np.ones(min(len(rows), max(3, min(SPANS // 40, 1000 // timeline.span))))
            x = np.cumsum(rows)
            lines = [
                np.convolve(h, window)[: len(x)] / np.convolve(rows, window)[: len(x)] for h in hits
            ]
            axes.plot(
                x, lines[0], label=trial.engine.settings.model, lw=1.8, marker="." * (len(x) < 20)
            )
        axes.plot(x, lines[1], label="majority", color="#888", lw=1, ls="--", zorder=1)
        if trials[0].consumer.options.learn:
            axes.plot(x, lines[2], label="previous label", color="#c9a227", lw=1, zorder=1)
        drifts = np.unique(np.array(trials[0].metric(Drift).latest, int) // timeline.span + 0.5)
        if len(drifts):
            axes.plot(
                drifts * timeline.span,
                np.full(len(drifts), 1.03),
                "v",
                color="#c0392b",
                ms=5,
                label="drift",
                clip_on=False,
            )
        axes.set(xlabel="rows", xlim=(0, x[-1]), ylim=(max(0, axes.get_ylim()[0]), 1.01))
        axes.xaxis.set_major_formatter(StrMethodFormatter("{x:,.0f}"))
        axes.yaxis.set_major_formatter(PercentFormatter(1, 0))
        axes.legend(ncols=6, loc="upper center", bbox_to_anchor=(0.5, -0.17))

    return svg(11, 3.3, draw)


def confusion(trial: Trial) -> str:
    names = trial.consumer.labels.names
    matrix = trial.metric(Confusion).matrix(len(names))
    support = matrix.sum(axis=1)
    largest = np.argsort(-support, kind="stable")[: min(MOST_CLASSES, np.count_nonzero(support))]
    shown = sorted(
        largest,
        key=lambda k: (
            not names[k].isdecimal(),
            names[k].zfill(12) if names[k].isdecimal() else names[k],
        ),
    )
    cells = matrix[np.ix_(shown, shown)]
    cells = np.column_stack([cells, support[shown] - cells.sum(axis=1)])
    shares, count = cells / support[shown, None], len(shown)
    labels = [plain(names[k], 24) for k in shown]

    def draw(axes: Axes) -> None:
        axes.imshow(shares, cmap="Blues", vmin=0, vmax=1, interpolation="none")
        last = "(none)" if count == np.count_nonzero(support) else "(other)"
        axes.set_xticks(
            range(count + 1),
            [*labels, last],
            rotation=45 if count < 13 else 90,
            ha="right",
            va="center",
            rotation_mode="anchor",
        )
        axes.set_yticks(range(count), labels)
        axes.set(xlabel="predicted", ylabel="label")
        for (i, j), cell in np.ndenumerate(cells):
            if cell and (count < 13 or shares[i, j] >= 0.05):
                text = (
                    f"{cell:,}" if count < 7 else f"{100 * shares[i, j]:.0f}" + "%" * (count < 13)
                )
                color = "white" if shares[i, j] > 0.55 else "black"
                axes.text(
                    j, i, text, ha="center", va="center", color=color, size=9 if count < 13 else 7
                )

    side = max(4.6, 0.27 * count + 1.5)
    return svg(side, side, draw)


def calibration(trials: list[Trial]) -> str:
    def draw(axes: Axes) -> None:
        axes.plot([0, 1], [0, 1], color="#888", lw=1, ls="--")
        for trial in trials:
            sums = trial.metric(Calibration).sums
            rows, stated, right = sums[:, sums[0] >= min(5, max(sums[0].max(), 1))]
            axes.plot(stated / rows, right / rows, lw=1, label=trial.engine.settings.model)
            axes.scatter(stated / rows, right / rows, 10 + 200 * rows / rows.sum(), clip_on=False)
        axes.set(xlabel="stated probability", ylabel="right", xlim=(0, 1), ylim=(0, 1))
        for axis in (axes.xaxis, axes.yaxis):
            axis.set_major_formatter(PercentFormatter(1))
        axes.legend(loc="upper left")

    return svg(4.2, 3.8, draw)
