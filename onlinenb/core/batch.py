"""Learning and scoring many rows. The caller holds the engine.

Any batch can go row by row. Where order cannot matter, numbers go a column at a time and counts
go as sums and products, through the same likelihoods.
"""

from __future__ import annotations

from typing import Any

import cython
import numpy as np
from cython import Py_ssize_t as Int
from cython import p_double, p_longlong
from cython.cimports.libc.math import INFINITY, exp, log
from cython.cimports.libc.string import memcpy, memset
from cython.cimports.onlinenb.core.channel import Channel
from cython.cimports.onlinenb.core.engine import Engine
from cython.cimports.onlinenb.core.field import Field
from cython.cimports.onlinenb.core.likelihood import Likelihood
from cython.cimports.onlinenb.core.rows import Matrix, Rows, Sparse
from cython.cimports.onlinenb.core.table import Table, address_of
from cython.cimports.onlinenb.core.targets import Targets

FEW = cython.declare(Int, 8)  # rows for which no set-up pays
CACHED = cython.declare(Int, 1 << 14)  # floats that stay in cache while a block is worked on


def learn(engine: Engine, rows: Rows, targets: Targets, declared: list[Any], order: Any) -> None:
    """Learn every row, in the given order if there is one, or raise and learn none."""
    engine.classes.check_room(targets.labels + declared)
    rows.check(engine.reader)
    engine.declare(declared)
    done: Int = 0
    if is_plain(engine, rows) and not engine.classes.fading and type(rows) is Matrix:
        done = learn_blocks(engine, cython.cast(Matrix, rows), targets)
    for k in range(done, rows.size):
        i: Int = k if order is None else order[k]
        if targets.weight(i) > 0:
            rows.load(engine.reader, i, True)
            engine.learn(targets.class_at(engine, i), targets.weight(i))


def predict_then_learn(engine: Engine, rows: Rows, targets: Targets) -> Any:
    engine.classes.check_room(targets.labels)
    rows.check(engine.reader)
    classes = engine.classes
    new = len([label for label in targets.labels if classes.find(label) < 0])
    by_number = Table(rows.size, 1, max(classes.count + new, 1))
    for i in range(rows.size):
        rows.load(engine.reader, i, True)
        for k in range(classes.visible if engine.predict() >= 0 else 0):
            by_number.data[i * by_number.width + classes.order[k]] = engine.proba[k]
        engine.learn(targets.class_at(engine, i), 1.0)
    return by_number.view()[:, 0].take(classes.order_store, axis=1)


@cython.cfunc
def is_plain(engine: Engine, rows: Rows) -> bool:
    """Many numbers, for a model with one kind of feature."""
    if rows.size <= FEW or not isinstance(rows, Matrix):
        return False
    return engine.schema.default_kind is not None and not engine.schema.kinds


@cython.cfunc
def learn_blocks(engine: Engine, rows: Matrix, targets: Targets) -> Int:
    """Gives how many rows it learned: it stops where the next block might need pruning."""
    schema, counted = engine.schema, engine.reader.bag_kind is not None
    block = max(64, min(1024, CACHED // rows.width if rows.row_step > 1 else 1024))
    work = Table(2, 1, block)
    w, c = work.data, cython.cast(p_longlong, work.data + block)
    sums = Table(0, 1, rows.width)
    totals = Table(0, 1, 1)
    start: Int = 0
    while start < rows.size:
        n = min(block, rows.size - start)
        if counted or schema.default_kind == "categorical":
            if schema.load + rows.width * (1 if counted else n) > schema.max_values:
                break
        for i in range(n):
            w[i] = targets.weight(start + i)
            c[i] = targets.class_at(engine, start + i) if w[i] > 0 else 0
            if w[i] > 0:
                engine.classes.events += 1
                totals.grow(c[i] + 1)
                totals.data[c[i]] += w[i]
        if counted:
            sums.grow(max(totals.rows, 1))
            add_counts(engine, rows, start, n, c, w, sums.data)
        else:
            learn_columns(engine, rows, start, n, c, w)
        start += n
    for k in range(totals.rows):
        if totals.data[k] > 0:
            if counted:
                learn_sum(engine, rows, sums.data + k * rows.width, k, totals.data[k])
            engine.prior.learn(None, k, totals.data + k)  # type: ignore[arg-type]
            engine.credit(k, totals.data[k])
    schema.begin()
    return start


@cython.cfunc
def learn_columns(
    engine: Engine, rows: Matrix, start: Int, n: Int, c: p_longlong, w: p_double
) -> None:
    schema = engine.schema
    if engine.classes.count == 0:
        return
    for j in range(rows.width):
        field: Field = schema.field_at(j, rows.names[j], True)
        channel = field.categories_channel() if field.wants_category else field.numbers_channel()
        likelihood: Likelihood = channel.likelihoods[0]
        x = rows.data + start * rows.row_step + j * rows.column_step
        schema.load -= channel.load
        likelihood.learn_column(channel, x, rows.row_step, c, w, n)
        schema.load += channel.load
        channel.learned = True
    schema.kept = len(schema.fields)


@cython.cfunc
def add_counts(
    engine: Engine, rows: Matrix, start: Int, n: Int, c: p_longlong, w: p_double, sums: p_double
) -> None:
    presence, threshold = engine.reader.bag_kind == "bernoulli", engine.reader.threshold
    width, step = rows.width, rows.column_step
    if step > 1:
        for j in range(width):
            x = rows.data + j * step + start
            for i in range(n):
                count = 1.0 if presence else x[i]
                sums[c[i] * width + j] += w[i] * (count if x[i] > threshold else 0.0)
        return
    for i in range(n):
        x, out, weight = rows.data + (start + i) * rows.row_step, sums + c[i] * width, w[i]
        if presence:
            for j in range(width):
                out[j] += weight if x[j] > threshold else 0.0
        else:
            for j in range(width):
                out[j] += weight * (x[j] if x[j] > 0 else 0.0)


@cython.cfunc
def learn_sum(engine: Engine, rows: Matrix, sums: p_double, c: Int, documents: float) -> None:
    """A class's rows as one long document."""
    engine.reader.begin(True)
    bag = engine.reader.bag(engine.reader.bag_kind)
    for j in range(rows.width):
        if sums[j] > 0:
            row = bag.row_of_number(j) if rows.names is None else bag.row_of(rows.names[j])
            bag.put(row, sums[j])
    engine.schema.commit()
    one = 1.0
    bag.documents = documents
    bag.learn(c, cython.address(one))
    bag.documents = 1.0


def predict(engine: Engine, rows: Rows, form: str) -> Any:
    """For each row: its "proba", "log_proba" or "joint" scores, or its "winner"'s place."""
    classes = engine.classes
    count, visible = classes.count, classes.visible
    result = np.empty(rows.size, np.int64) if form == "winner" else np.empty((rows.size, visible))
    out = cython.cast(p_double, address_of(result))
    plain, block = is_plain(engine, rows), max(1, min(rows.size, CACHED // count))
    weights = None
    if isinstance(rows, Matrix):
        rows.check(engine.reader)
        matrix: Matrix = rows
        if plain and engine.reader.bag_kind is not None:
            weights = linear_form(engine, matrix)
        plain = plain and engine.reader.bag_kind is None and type(rows) is Matrix
        if plain and matrix.row_step > 1:
            block = min(block, max(64, CACHED // matrix.width))
        if type(rows) is Sparse and weights is not None:
            block = rows.size
    work = Table(block, 1, count)
    for start in range(0, rows.size, block):
        n = min(block, rows.size - start)
        if weights is not None:
            multiply(engine, matrix, start, n, weights, work)
        elif plain:
            score_columns(engine, matrix, start, n, work.data)
        else:
            for i in range(n):
                rows.load(engine.reader, start + i, False)
                engine.score()
                memcpy(work.data + i * count, engine.scores, 8 * count)
        finish(engine, work.data, start, n, form, out)
    return result


@cython.cfunc
def score_columns(engine: Engine, rows: Matrix, start: Int, n: Int, scores: p_double) -> None:
    count = engine.classes.count
    memset(scores, 0, 8 * count)
    engine.score_prior(scores)
    for i in range(count, n * count):
        scores[i] = scores[i - count]
    for j in range(rows.width):
        field: Field = engine.schema.field_at(j, rows.names[j], False)
        if field is not None:
            channel: Channel = field.category if field.wants_category else field.number
            if channel is not None and channel.learned:
                likelihood: Likelihood = channel.likelihoods[0]
                x = rows.data + start * rows.row_step + j * rows.column_step
                likelihood.score_column(channel, x, rows.row_step, scores, n)


@cython.cfunc
def linear_form(engine: Engine, rows: Matrix) -> Any:
    """What each column adds to each score, if the batch is large enough to pay for it.

    Leaves the score of an empty row in `engine.scores`.
    """
    engine.reader.begin(False)
    bag = engine.reader.bag(engine.reader.bag_kind)
    if type(rows) is Sparse and (2 * rows.source.nnz < rows.width or engine.reader.threshold < 0):
        return None
    engine.score()
    counts = bag.likelihoods[0]
    weights = np.zeros((rows.width, engine.classes.count))
    found = bag.find(rows.names or range(rows.width))
    known = found >= 0
    weights[known] = counts.all_logs()[found[known]]
    return weights


@cython.cfunc
def multiply(engine: Engine, rows: Matrix, start: Int, n: Int, weights: Any, work: Table) -> None:
    once = engine.reader.bag_kind in ("bernoulli", "hybrid")
    sparse = type(rows) is Sparse
    x = rows.source.data if sparse else rows.source[start : start + n]
    if once:
        x = (x > engine.reader.threshold).astype(np.float64)
    elif rows.has_missing:
        x = np.nan_to_num(x)
    if sparse:
        source = rows.source
        x = source if x is source.data else type(source)((x, source.indices, source.indptr), source.shape)
        work.view()[:, 0] = x @ weights
    else:
        np.matmul(x, weights, out=work.view()[:n, 0])
    count = engine.classes.count
    for i in range(n):
        for c in range(count):
            work.data[i * count + c] += engine.scores[c]


@cython.cfunc
def finish(engine: Engine, scores: p_double, start: Int, n: Int, form: str, out: p_double) -> None:
    count, visible, order = engine.classes.count, engine.classes.visible, engine.classes.order
    if form == "winner":
        for i in range(n):
            cython.cast(p_longlong, out)[start + i] = engine.best(scores + i * count)
    elif form == "proba":
        for i in range(n):
            engine.normalise(scores + i * count, out + (start + i) * visible)
    else:
        normalised = form == "log_proba"
        for i in range(n):
            row, result = scores + i * count, out + (start + i) * visible
            top: float = row[order[engine.best(row)]] if normalised else 0.0
            total = 0.0 if normalised else 1.0
            for k in range(visible if normalised else 0):
                total += exp(row[order[k]] - top)
            total = log(total)
            for k in range(visible):
                result[k] = row[order[k]] - top - total if top > -INFINITY else -INFINITY
