"""The figures that someone choosing a tool needs."""

import sklearn.naive_bayes
from river import forest, naive_bayes
from samlb.framework.base import ARFClassifier, NaiveBayes

import onlinenb
from bench import data, events
from bench.commands import GLUE, replay, wabbit
from bench.harness import ONLINENB, process, seconds, shown, table, versus

TITLE = "At a glance"


def row(work, peer, ours, theirs):
    return work, versus(TITLE, ours, theirs), f"{peer}: {shown(theirs)}"


def run_on(path, model):
    return process([*ONLINENB, "run", "--model", model], path).wall


def commands(folder, scale):
    count = int(10**6 * scale)
    lines, its = (data.write(folder / f"h.{suffix}", count, 14, 2) for suffix in ("jsonl", "vw"))
    peer = process(wabbit(its, 2)).wall
    for model in ("gaussian", "adaptive"):
        work = f"`run --model {model}`: {count:,} events of 14 numbers"
        yield row(work, "Vowpal Wabbit", run_on(lines, model), peer)

    count = int(300_000 * scale)
    lines = data.write(folder / "h.jsonl", count, 14, 2)
    work, peer = f"`run --model gaussian`: {count:,} such events", process(GLUE, lines, 1).wall
    yield row(work, "`json` and river", run_on(lines, "gaussian"), peer)

    lines, its = (data.write_articles(folder / f"h.{s}", count, 40, 4) for s in ("jsonl", "vw"))
    work = f"`run --model multinomial`: {count:,} texts of 40 words"
    yield row(work, "Vowpal Wabbit", run_on(lines, "multinomial"), process(wabbit(its, 4)).wall)

    count = int(50_000 * scale)
    cells, its = (data.write(folder / f"h.{suffix}", count, 700, 3) for suffix in ("csv", "vw"))
    work = f"`replay --model gaussian`: {count:,} rows of 700 columns"
    yield row(work, "Vowpal Wabbit", replay(cells, "gaussian").wall, process(wabbit(its, 3)).wall)


def one_at_a_time():
    X, y = data.numbers(5000, 37, 5)
    X, y = data.events(X), y.tolist()
    for ours, peers in [
        (onlinenb.GaussianNB, {"river": naive_bayes.GaussianNB, "SAMLB": NaiveBayes}),
        (
            onlinenb.AdaptiveNB,
            {
                "river's forest": lambda: forest.ARFClassifier(seed=1),
                "SAMLB's forest": ARFClassifier,
            },
        ),
    ]:
        work = f"`{ours.__name__}`: predict and learn one event of 37 numbers, 5 classes"
        for name, peer in peers.items():
            yield row(work, name, *[events.cost(make, events.both, X, y) for make in (ours, peer)])


def batches():
    for name, what, (X, y), size in [
        ("GaussianNB", "one row of 37 columns", data.numbers(2000, 37, 5), 1),
        ("GaussianNB", "300,000 rows of 10 columns", data.numbers(300_000, 10, 3), 300_000),
        (
            "BernoulliNB",
            "700 sparse rows of 200,000 columns",
            data.documents(5000, 200_000, 2),
            700,
        ),
    ]:
        models = [getattr(library, name)().fit(X, y) for library in (onlinenb, sklearn.naive_bayes)]
        batch = X[:size], y[:size]
        times = [seconds(lambda _, m=model, b=batch: m.partial_fit(*b)) for model in models]
        yield row(f"`{name}.partial_fit`: {what}", "scikit-learn", *times)


def fresh_batches():
    """No batch comes twice, so the model keeps meeting new columns."""
    X, y = data.documents(8 * 700, 200_000, 2)
    parts = [(X[i : i + 700], y[i : i + 700]) for i in range(0, len(y), 700)]

    def follow(model):
        model.partial_fit(*parts[0], classes=[0, 1])
        for part in parts[1:]:
            model.predict_proba(part[0])
            model.partial_fit(*part)

    times = [seconds(follow, library.BernoulliNB, 1) for library in (onlinenb, sklearn.naive_bayes)]
    yield row("A new `BernoulliNB`: predict and learn eight such batches", "scikit-learn", *times)


def run(options):
    rows = [*commands(options.folder, options.scale), *one_at_a_time(), *batches()]
    rows += fresh_batches()
    table(TITLE, ["Work", "Ours", "The peer"], rows)
