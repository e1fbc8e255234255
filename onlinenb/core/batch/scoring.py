"""Scoring many rows. The caller holds the engine.

Scores are kept class by class for a block of rows, so that each step is a loop over rows.
"""

from typing import Any

import cython
import numpy as np
from cython import Py_ssize_t as Int
from cython import p_double, p_longlong
from cython.cimports.libc.string import memcpy, memset
from cython.cimports.onlinenb.core.batch.columns import Columns
from cython.cimports.onlinenb.core.batch.routes import route
from cython.cimports.onlinenb.core.batch.rows import Matrix, Rows, Sparse
from cython.cimports.onlinenb.core.channel import Channel
from cython.cimports.onlinenb.core.engine import Engine
from cython.cimports.onlinenb.core.field import Field
from cython.cimports.onlinenb.core.storage.table import Table, address_of

CACHED = cython.declare(Int, 1 << 15)  # floats that stay in cache while a block is worked on


def predict(engine: Engine, rows: Rows, form: str) -> Any:
    """For each row: its "proba", "log_proba" or "joint" scores, or its "winner"'s place."""
    count, visible = engine.classes.count, engine.classes.visible
    result = np.empty(rows.size, np.int64) if form == "winner" else np.empty((rows.size, visible))
    out = cython.cast(p_double, address_of(result))
    if isinstance(rows, Matrix):
        rows.check(engine.reader)
    way = route(engine, rows, 0)
    weights = linear_form(engine, cython.cast(Matrix, rows)) if way == "matrix" else None
    by_column: cython.bint = way == "columns"
    if way == "rows" and form in ("proba", "winner"):
        predict_each(engine, rows, out, form == "winner")
        return result
    block: Int = max(1, min(rows.size, max(CACHED // count, 64), 4096 - 8))
    if by_column and cython.cast(Matrix, rows).row_step >= 64:
        block = min(block, 256 - 8)
    columns: Columns = Columns(cython.cast(Matrix, rows), block) if by_column else None  # type: ignore[assignment]
    work = Table(count + 2, 1, block)
    for start in range(0, rows.size, block):
        n = min(block, rows.size - start)
        if n < block:
            work = Table(count + 2, 1, n)
        if weights is not None:
            multiply(engine, cython.cast(Matrix, rows), start, weights, work)
        elif columns is not None:
            columns.select(start, n)
            score_columns(engine, columns, work.data)
        else:
            for i in range(n):
                score_row(engine, rows, start + i)
                for c in range(count):
                    work.data[c * n + i] = engine.scores[c]
        finish(engine, work, form, out + start * (1 if form == "winner" else visible))
    return result


@cython.cfunc
def score_row(engine: Engine, rows: Rows, i: Int) -> None:
    """A batch of one is asked as `predict_one` asks: it may be the next event of a stream."""
    event = rows.read(engine.reader, i, False)
    if rows.size == 1:
        engine.ask(event, False)
    else:
        engine.score(event)


@cython.cfunc
def predict_each(engine: Engine, rows: Rows, out: p_double, winners: cython.bint) -> None:
    visible = engine.classes.visible
    for i in range(rows.size):
        score_row(engine, rows, i)
        if winners:
            cython.cast(p_longlong, out)[i] = engine.best(engine.scores)
        else:
            engine.normalise(engine.scores, out + i * visible)


@cython.cfunc
def score_columns(engine: Engine, columns: Columns, scores: p_double) -> None:
    rows, n = columns.rows, columns.size
    engine.score(engine.reader.read({}, False))
    for c in range(engine.classes.count):
        prior = engine.scores[c]
        for i in range(n):
            scores[c * n + i] = prior
    for j in range(rows.width):
        field: Field = engine.reader.field(rows.names[j], False)
        if field is not None:
            channel: Channel = field.category if field.wants_category else field.number
            if channel is not None:
                x = columns.column(j)
                channel.first.score_column(channel.vocabulary, x, scores, n, rows.has_missing)


@cython.cfunc
def linear_form(engine: Engine, rows: Matrix) -> Any:
    """What each column adds to each score.

    Leaves the score of an empty row in `engine.scores`.
    """
    event = engine.reader.read("", False)
    engine.score(event)
    bag: Channel = engine.schema.channel_of(event.entries)
    logs: Any = () if bag is None else bag.first.all_logs()
    if not len(logs):
        return np.zeros((rows.width, engine.classes.count))
    tokens = range(rows.width) if rows.names is None else engine.reader.tokens_named(rows.names)
    found = bag.vocabulary.rows_of(tokens)
    weights = logs.take(found, axis=0, mode="clip")
    weights[(found < 0) | (found >= len(logs))] = 0.0
    return weights


@cython.cfunc
def multiply(engine: Engine, rows: Matrix, start: Int, weights: Any, work: Table) -> None:
    count, n, threshold = engine.classes.count, work.width, engine.reader.threshold
    once: cython.bint = engine.reader.bag_kind in ("bernoulli", "hybrid")
    if type(rows) is Sparse:
        multiply_sparse(engine, cython.cast(Sparse, rows), start, weights, work, once)
    else:
        step: Int = max(16, 2 * CACHED // rows.width) if once or rows.has_missing else n
        for at in range(0, n, step):
            x = rows.source[start + at : start + min(at + step, n)]
            x = (
                (x > threshold).astype(float)
                if once
                else np.nan_to_num(x)
                if rows.has_missing
                else x
            )
            np.matmul(weights.T, x.T, out=work.view()[:count, 0, at : at + step])
    for c in range(count):
        empty = engine.scores[c]
        for i in range(n):
            work.data[c * n + i] += empty


@cython.cfunc
def multiply_sparse(
    engine: Engine, rows: Sparse, start: Int, weights: Any, work: Table, once: cython.bint
) -> None:
    count, n, threshold = engine.classes.count, work.width, engine.reader.threshold
    table, data, columns = cython.cast(p_double, address_of(weights)), rows.data, rows.columns
    for i in range(n):
        for c in range(0, count, 2):  # two classes' sums stay in registers
            first = second = 0.0
            other: Int = min(c + 1, count - 1)
            for at in range(rows.starts[start + i], rows.starts[start + i + 1]):
                if data[at] > threshold:
                    times, row = 1.0 if once else data[at], table + columns[at] * count
                    first += times * row[c]
                    second += times * row[other]
            work.data[c * n + i], work.data[other * n + i] = first, second


@cython.cfunc
def finish(engine: Engine, work: Table, form: str, out: p_double) -> None:
    """`work` has a row of scores for each class, and two spare rows."""
    count, visible, order = engine.classes.count, engine.classes.visible, engine.classes.order
    n, scores = work.width, work.data
    tops = scores + count * n
    if form == "winner":
        winners = cython.cast(p_longlong, out)
        memset(winners, 0, 8 * n)
        memcpy(tops, scores + order[0] * n, 8 * n)
        for k in range(1, visible):
            row = scores + order[k] * n
            for i in range(n):
                winners[i] += (k - winners[i]) * (row[i] > tops[i])
                tops[i] = max(tops[i], row[i])
        return
    if form != "joint":
        softmax(work, count, form == "log_proba")
    for i in range(n):
        for k in range(visible):
            out[i * visible + k] = scores[order[k] * n + i]


@cython.cfunc
def softmax(work: Table, count: Int, logs: cython.bint) -> None:
    """In place. numpy's `exp` uses the widest instructions that the processor has."""
    n, scores = work.width, work.data
    tops, sums = scores + count * n, scores + (count + 1) * n
    for i in range(n):
        tops[i], sums[i] = -1e308, 1e-300
    for c in range(count):
        for i in range(n):
            tops[i] = max(tops[i], scores[c * n + i])
    table = work.view()[:, 0]
    table[:count] -= table[count]
    if logs:
        table[:count] -= np.log(np.exp(table[:count]).sum(axis=0) + 1e-300)
        return
    with np.errstate(under="ignore"):
        np.exp(table[:count], out=table[:count])
    for c in range(count):
        for i in range(n):
            sums[i] += scores[c * n + i]
    for c in range(count):
        for i in range(n):
            scores[c * n + i] /= sums[i]
