"""The HTML report: one file, with no scripts and nothing to fetch."""

import html
from importlib.resources import files
from string import Template

from onlinenb.core.describe import describe
from onlinenb.formats.csv.columns import Column
from onlinenb.report import charts, decisions, tables
from onlinenb.report.tables import Listing, Summary
from onlinenb.report.terminal import plain
from onlinenb.stream.metrics import Metric
from onlinenb.stream.metrics.calibration import Calibration
from onlinenb.stream.metrics.coverage import Coverage
from onlinenb.stream.metrics.drift import Drift
from onlinenb.stream.metrics.timeline import Timeline
from onlinenb.stream.trial import Trial


def metrics() -> list[Metric]:
    """What a trial must gather for the page."""
    return [Timeline(), Calibration(), Coverage(), Drift()]


def page(title: str, trials: list[Trial], summaries: list[Summary], columns: list[Column]) -> str:
    first, learns = trials[0], trials[0].consumer.options.learn
    remarks = [
        *filter(None, [tables.rare_class(summaries[0]["classes"])]),
        *tables.verdicts(summaries),
    ]
    remarks += [tables.SORTED] * (summaries[0]["sorted_by_label"] and learns)
    curved = decisions.classes_to_curve(first, summaries[0])
    return Template(files(__package__).joinpath("page.html").read_text("utf-8")).substitute(
        title=_text(title),
        method="Each row was predicted before it was learned."
        if learns
        else "A hold-out test: the model learned nothing from these rows.",
        precision=decisions.precision_chart(first, curved),
        thresholds=_table(decisions.thresholds(first, curved[0])),
        coverage=decisions.coverage_chart(first),
        levels=_table(decisions.levels(first)),
        mistakes=_table(decisions.confusions(first)),
        model=summaries[0]["model"],
        remarks="".join(f'<p class="remark">{_text(remark, 300)}</p>' for remark in remarks),
        scores=_table(tables.scores(summaries)),
        timeline=charts.accuracy_over_time(trials),
        confusion=charts.confusion(trials[0]),
        calibration=charts.calibration(trials),
        telling=_table(tables.telling(describe(trials[0].engine), 8)),
        classes=_table(tables.classes(summaries[0])),
        features=_table(tables.features(summaries[0], columns)),
    )


def _text(text: str, limit: int = 80) -> str:
    return html.escape(plain(text, limit))


def _table(listing: Listing) -> str:
    def row(cells: list[str], tag: str) -> str:
        kinds = ["words" if j < listing.words else "number" for j in range(len(cells))]
        inner = (
            f'<{tag} class="{k}">{_text(c)}</{tag}>' for k, c in zip(kinds, cells, strict=True)
        )
        return f"<tr>{''.join(inner)}</tr>\n"

    body = "".join(row(cells, "td") for cells in listing.cut())
    return f"<h2>{_text(listing.title)}</h2>\n<table>{row(listing.header, 'th')}{body}</table>"
