"""Learning many rows. The caller holds the engine.

Any batch can go row by row. Where order cannot matter, numbers go a column at a time and counts
go as a sum for each class, through the same likelihoods.
"""

from __future__ import annotations

from typing import Any

import cython
from cython import Py_ssize_t as Int
from cython import p_double, p_longlong
from cython.cimports.onlinenb.core.columns import Columns
from cython.cimports.onlinenb.core.engine import Engine
from cython.cimports.onlinenb.core.field import Field
from cython.cimports.onlinenb.core.rows import Matrix, Rows, Sparse, is_plain
from cython.cimports.onlinenb.core.table import Table
from cython.cimports.onlinenb.core.targets import Targets


def learn(engine: Engine, rows: Rows, targets: Targets, declared: list[Any], order: Any) -> None:
    """Learn every row, in the given order if there is one, or raise and learn none."""
    engine.classes.check_room(targets.labels + declared)
    rows.check(engine.reader)
    engine.declare(declared)
    done: Int = 0
    if is_plain(engine.schema, rows) and not engine.classes.fading:
        if type(rows) is Matrix or sums_pay(engine, cython.cast(Sparse, rows), targets):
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
def sums_pay(engine: Engine, rows: Sparse, targets: Targets) -> cython.bint:
    """Whether a dense sum for each class is small beside the matrix."""
    if engine.reader.bag_kind is None or engine.reader.threshold < 0:
        return False
    classes = engine.classes.count + len(targets.labels)
    return bool(rows.starts[rows.size] > rows.width * classes)


@cython.cfunc
def learn_blocks(engine: Engine, rows: Matrix, targets: Targets) -> Int:
    """Gives how many rows it learned: it stops where the next block might need pruning."""
    schema, counted = engine.schema, engine.reader.bag_kind is not None
    block: Int = min(rows.size, 2048 if rows.width < 64 or rows.row_step == 1 else 256)
    work, columns = Table(2, 1, block), Columns(rows, block)
    w, c = work.data, cython.cast(p_longlong, work.data + block)
    sums, totals = Table(0, 1, rows.width), Table(0, 1, 1)
    start: Int = 0
    while start < rows.size:
        n = min(block, rows.size - start)
        if counted or schema.default_kind == "categorical":
            if schema.load + rows.width * (1 if counted else n) > schema.max_values:
                break
        engine.classes.events += targets.block(engine, start, n, c, w)
        totals.grow(max(engine.classes.count, 1))
        for i in range(n):
            totals.data[c[i]] += w[i]
        columns.select(start, n)
        if counted:
            sums.grow(totals.rows)
            add_counts(engine, columns, c, w, sums.data)
        elif engine.classes.count:
            learn_columns(engine, columns, c, w)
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
def learn_columns(engine: Engine, columns: Columns, c: p_longlong, w: p_double) -> None:
    schema, rows = engine.schema, columns.rows
    if schema.default_kind == "gaussian":
        columns.sort(c, w, engine.classes.count)
    for j in range(rows.width):
        field: Field = schema.field_at(j, rows.names[j], True)
        channel = field.categories_channel() if field.wants_category else field.numbers_channel()
        schema.load -= channel.load
        channel.first.learn_column(channel, columns.column(j), c, w, columns.size)
        schema.load += channel.load
        channel.learned = True
    schema.kept = len(schema.fields)


@cython.cfunc
@cython.inline
def count_of(x: float, presence: cython.bint, threshold: float) -> float:
    """Missing is nothing. A product, since a branch on the data would be mispredicted."""
    if presence:
        return cython.cast(cython.int, x > threshold)  # type: ignore[no-any-return]
    return x if x == x else 0.0


@cython.cfunc
def add_counts(engine: Engine, columns: Columns, c: p_longlong, w: p_double, sums: p_double) -> None:
    presence: cython.bint = engine.reader.bag_kind == "bernoulli"
    rows, threshold = columns.rows, engine.reader.threshold
    start, n, width = columns.start, columns.size, rows.width
    if type(rows) is Sparse:
        sparse: Sparse = rows
        for i in range(n):
            out, weight = sums + c[i] * width, w[i]
            for at in range(sparse.starts[start + i], sparse.starts[start + i + 1]):
                out[sparse.columns[at]] += weight * count_of(sparse.data[at], presence, threshold)
    elif rows.column_step > 1:
        for j in range(0, width, 8):  # several at once, so that no sum waits for the last
            x, step = rows.data + j * rows.column_step + start, rows.column_step
            for i in range(n):
                out, weight = sums + c[i] * width + j, w[i]
                for k in range(min(8, width - j)):
                    out[k] += weight * count_of(x[k * step + i], presence, threshold)
    else:
        for i in range(n):
            x, out, weight = rows.data + (start + i) * rows.row_step, sums + c[i] * width, w[i]
            for j in range(width):
                out[j] += weight * count_of(x[j], presence, threshold)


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
