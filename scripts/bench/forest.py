"""The default model's speed and calibration, one event at a time, beside river's forest."""

import time

import numpy as np
from river import evaluate, metrics

import onlinenb
from bench.accuracy import PEERS, events_of, generated, ours, public
from bench.harness import shown, table

MODELS = [onlinenb.AdaptiveNB, PEERS["Forest"]]


def speeds(paths):
    ratios = []
    for path in paths:
        events, times = events_of(path)[:10_000], []
        for make in [onlinenb.AdaptiveNB] * 5 + [PEERS["Forest"]] * 2:
            model, began = make(), time.perf_counter()
            for x, y in events:
                model.predict_proba_one(x)
                model.learn_one(x, y)
            times.append((time.perf_counter() - began) / len(events))
        own, peer = min(times[:5]), min(times[5:])
        ratios.append(peer / own)
        yield path.stem, shown(own), shown(peer), f"{ratios[-1]:.1f}x"
    yield "Geometric mean", "", "", f"{np.exp(np.mean(np.log(ratios))):.1f}x"


def sure(model, events, delay=100):
    hits = []
    for i, (x, y) in enumerate(events):
        hits += [c == y for c, p in model.predict_proba_one(x).items() if p >= 0.99]
        if i >= delay:
            model.learn_one(*events[i - delay])
    return f"{np.mean(hits):.1%} of {len(hits):,}"


def trust(paths):
    for path in paths:
        events = events_of(path)
        scores = [evaluate.progressive_val_score(events, m(), metrics.Accuracy()) for m in MODELS]
        cells = [sure(make(), events) for make in MODELS]
        yield path.stem, " / ".join(f"{100 * score.get():.1f}" for score in scores), *cells


def run(options):
    header = ["Stream", "AdaptiveNB", "Forest", "Ratio"]
    table("Short or wide streams, beside the forest", header, speeds(generated(options.folder)))
    if options.data:
        paths = public(options.data)
        paths = [p for p in paths if set(ours(p, "In order")[2].values()) <= {"numeric", "ignored"}]
        table("Predict then learn, beside the forest", header, speeds(paths))
        header = ["Stream", "`progressive_val_score`, ours / forest", "Ours", "Forest"]
        drifting = [p for p in paths if p.stem in ("elec2", "insects_gradual", "weather")]
        table("Right among answers at 0.99 or more, labels 100 late", header, trust(drifting))
