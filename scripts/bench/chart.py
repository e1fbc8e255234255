"""Every measured ratio, in one picture."""

import numpy as np

from bench.harness import RATIOS
from onlinenb.report.charts import svg


def draw(path):
    def plot(axes):
        rng = np.random.default_rng(0)
        for i, ratios in enumerate(np.minimum(some, 300) for some in RATIOS.values()):
            colours = ["#c0392b" if ratio < 2 else "#1f77b4" for ratio in ratios]
            axes.scatter(
                ratios, i + rng.uniform(-0.2, 0.2, len(ratios)), 12, colours, alpha=0.7, lw=0
            )
        axes.axvline(1, color="black", lw=1)
        axes.axvline(2, color="#888", lw=1, ls="--")
        axes.set_yticks(
            range(len(RATIOS)), [title.replace("`", "").partition(";")[0] for title in RATIOS]
        )
        axes.set(
            xscale="log", xlabel="times faster than the peer (a dot for each cell; red is under 2x)"
        )
        axes.xaxis.set_major_formatter("{x:,g}x")
        axes.invert_yaxis()

    path.write_text(svg(6.5, 0.35 * len(RATIOS) + 0.5, plot), "utf-8")
