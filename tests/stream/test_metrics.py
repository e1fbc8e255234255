import numpy as np
from pytest import approx
from river import metrics as river
from sklearn import metrics

from onlinenb.core.engines import new_engine
from onlinenb.core.settings import Settings
from onlinenb.stream import Batch, Options
from onlinenb.stream.metrics.drift import Drift
from onlinenb.stream.metrics.timeline import SPANS, Timeline
from onlinenb.stream.trial import Trial
from tests.support import tickets


def tried(events, more=(), **options):
    trial = Trial(new_engine(Settings("mixed", as_text=True)), Options(**options), list(more))
    return trial, trial.consumer.process(Batch(events)).predictions, trial.summary(0, [])


def test_metrics_agree_with_scikit_learn_and_river():
    _, lines, summary = tried(tickets(9000))
    truth, chosen = (
        [line["label"] for line in lines],
        [line["prediction"] or "none" for line in lines],
    )
    names = sorted(set(truth))
    assert summary["accuracy"] == approx(metrics.accuracy_score(truth, chosen))
    assert summary["macro_f1"] == approx(
        metrics.f1_score(truth, chosen, labels=names, average="macro")
    )
    assert summary["kappa"] == approx(metrics.cohen_kappa_score(truth, chosen))
    expected = np.transpose(
        metrics.precision_recall_fscore_support(truth, chosen, labels=names, average=None)
    )
    found = [[c["precision"], c["recall"], c["support"]] for c in summary["classes"].values()]
    assert np.array(found) == approx(expected[:, [0, 1, 3]])
    loss, kappa = river.CrossEntropy(), river.CohenKappa()
    for line, choice in zip(lines, chosen, strict=True):
        loss.update(line["label"], dict.fromkeys(names, 0.0) | line["proba"])
        kappa.update(line["label"], choice)
    assert (summary["log_loss"], summary["kappa"]) == approx((loss.get(), kappa.get()))


def test_baselines_know_only_the_labels_that_had_arrived():
    events = [{"x": 1, "label": label} for label in "aabbbb"]
    assert tried(events)[2]["baselines"] == approx({"majority": 2 / 6, "previous_label": 4 / 6})
    assert tried(events, delay=2)[2]["baselines"] == approx(
        {"majority": 0, "previous_label": 1 / 6}
    )


def test_a_delayed_label_is_learned_after_the_later_rows_prediction():
    trial, lines, _ = tried([{"x": 1, "label": label} for label in "abcde"], delay=2)
    assert ["".join(line["proba"]) for line in lines] == ["", "", "", "a", "ab"]
    trial.consumer.finish()
    assert len(trial.engine.classes.totals()) == 5


def test_drift_is_marked_where_errors_rise():
    events = tickets(6000)
    events[4000:] = [event | {"label": event["label"][::-1]} for event in events[4000:]]
    events[4000:] = [
        event | {"label": "bug"} if i % 2 else event for i, event in enumerate(events[4000:])
    ]
    trial, _, summary = tried(events, [Drift(), Timeline()])
    assert 4000 < trial.metric(Drift).latest[0] < 4200
    sums = trial.metric(Timeline).sums
    assert sums.shape == (4, SPANS) and sums[0].sum() / sums[3].sum() == approx(summary["accuracy"])
