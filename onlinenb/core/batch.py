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
from cython.cimports.onlinenb.core.rows import Matrix, Rows, Sparse, is_ordinary, is_plain
from cython.cimports.onlinenb.core.table import Table
from cython.cimports.onlinenb.core.targets import Targets

CACHED = cython.declare(Int, 1 << 16)  # floats in a block


def learn(engine: Engine, rows: Rows, targets: Targets, declared: list[Any], order: Any) -> None:
    """Learn every row, in the given order if there is one, or raise and learn none."""
    engine.classes.check_room(targets.labels + declared)
    plain = is_plain(engine.schema, rows) and not engine.classes.fading
    if plain and sums_pay(engine, cython.cast(Matrix, rows), targets):
        sums = checked_sums(engine, cython.cast(Matrix, rows), targets)
        engine.declare(declared)
        learn_sums(engine, cython.cast(Matrix, rows), targets, sums)
        return
    rows.check(engine.reader)
    engine.declare(declared)
    done: Int = 0
    if plain and type(rows) is Matrix and engine.reader.bag_kind is None:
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
    cython.cast(object, engine.prior).expect(len({*classes.shown, *targets.labels}))
    engine.declare(targets.labels if engine.settings.class_prior else [])
    new = len([label for label in targets.labels if classes.find(label) < 0])
    by_number = Table(rows.size, 1, max(classes.count + new, 1))
    for i in range(rows.size):
        rows.load(engine.reader, i, True)
        for k in range(classes.visible if engine.predict() >= 0 else 0):
            by_number.data[i * by_number.width + classes.order[k]] = engine.proba[k]
        engine.learn(targets.class_at(engine, i), 1.0)
    return by_number.view()[:, 0].take(classes.order_store, axis=1)


@cython.cfunc
def learn_blocks(engine: Engine, rows: Matrix, targets: Targets) -> Int:
    """Gives how many rows it learned: it stops where the next block might need pruning."""
    schema = engine.schema
    block: Int = min(rows.size, 1024 if rows.row_step < 32 else 512 if rows.width < 128 else 256)
    work, totals, columns = Table(2, 1, block), Table(0, 1, 1), Columns(rows, block)
    w, c = work.data, cython.cast(p_longlong, work.data + block)
    start: Int = 0
    while start < rows.size:
        n = min(block, rows.size - start)
        if (
            schema.default_kind == "categorical"
            and schema.load + rows.width * n > schema.max_values
        ):
            break
        engine.classes.events += targets.block(engine, start, n, c, w)
        totals.grow(max(engine.classes.count, 1))
        for i in range(n):
            totals.data[c[i]] += w[i]
        if engine.classes.count:
            columns.select(start, n)
            learn_columns(engine, columns, c, w)
        start += n
    for k in range(totals.rows):
        if totals.data[k] > 0:
            credit(engine, k, totals.data[k])
    schema.begin()
    return start


@cython.cfunc
def credit(engine: Engine, c: Int, weight: float) -> None:
    engine.prior.learn(None, c, cython.address(weight))  # type: ignore[arg-type]
    engine.credit(c, weight)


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
def sums_pay(engine: Engine, rows: Matrix, targets: Targets) -> cython.bint:
    """Whether these are counts, need no pruning, and are many beside a sum for each label."""
    schema, size = engine.schema, rows.size * rows.width
    if engine.reader.bag_kind is None or schema.load + rows.width > schema.max_values:
        return False
    if type(rows) is Sparse:
        size = 0 if engine.reader.threshold < 0 else cython.cast(Sparse, rows).starts[rows.size]
    return bool(size >= rows.width * len(targets.labels))


@cython.cfunc
def checked_sums(engine: Engine, rows: Matrix, targets: Targets) -> Table:
    """Each label's counts, then its weight. A block is checked while it is in the cache anyway."""
    sums = Table(len(targets.labels), 1, rows.width + 1)
    checked = type(rows) is Sparse or rows.column_step > 1
    if checked:
        rows.check(engine.reader)
    block: Int = max(1, CACHED // rows.width) if rows.column_step == 1 else 4096
    start: Int = 0
    while start < rows.size:
        n = min(block, rows.size - start)
        if not (
            checked
            or is_ordinary(rows.source[start : start + n].ravel(), not engine.reader.binarize)
        ):
            rows.check(engine.reader)
            checked = True
        add_counts(engine, rows, targets, start, n, sums)
        start += n
    return sums


@cython.cfunc
@cython.inline
def count_of(x: float, weight: float, presence: cython.bint, threshold: float) -> float:
    """Missing is nothing. No branch is on the data, where it would be mispredicted."""
    if presence:
        return weight * cython.cast(cython.int, x > threshold)  # type: ignore[no-any-return]
    return weight * (x if x == x else 0.0)


@cython.cfunc
def add_counts(
    engine: Engine, rows: Matrix, targets: Targets, start: Int, n: Int, sums: Table
) -> None:
    presence: cython.bint = engine.reader.bag_kind == "bernoulli"
    threshold, width, step, data = engine.reader.threshold, rows.width, rows.column_step, rows.data
    codes, weights, table = targets.codes, targets.weights, sums.data
    for i in range(start, start + n):
        table[codes[i] * (width + 1) + width] += weights[i] if weights else 1.0
    if type(rows) is Sparse:
        starts, columns = cython.cast(Sparse, rows).starts, cython.cast(Sparse, rows).columns
        for i in range(start, start + n):
            out, weight = table + codes[i] * (width + 1), weights[i] if weights else 1.0
            for at in range(starts[i], starts[i + 1]):
                out[columns[at]] += count_of(data[at], weight, presence, threshold)
    elif not (presence or rows.has_missing) and sums.rows <= 16:
        members = Table(sums.rows, 1, n)
        for i in range(n):
            members.data[codes[start + i] * n + i] = weights[start + i] if weights else 1.0
        sums.view()[:, 0, :width] += members.view()[:, 0] @ rows.source[start : start + n]
    elif step == 1:
        for i in range(start, start + n):
            out, weight = table + codes[i] * (width + 1), weights[i] if weights else 1.0
            for j in range(width):
                out[j] += count_of(data[i * width + j], weight, presence, threshold)
    else:
        for first in range(0, width, 4):  # a few columns at once, so that no sum waits for the last
            for i in range(start, start + n):
                out, weight = table + codes[i] * (width + 1), weights[i] if weights else 1.0
                for j in range(first, min(first + 4, width)):
                    out[j] += count_of(data[j * step + i], weight, presence, threshold)


@cython.cfunc
def learn_sums(engine: Engine, rows: Matrix, targets: Targets, table: Table) -> None:
    """Each class's rows as one long document."""
    one = 1.0
    for code in range(table.rows):
        sums = table.data + code * table.width
        if sums[rows.width] == 0:
            continue
        c = engine.class_of(targets.labels[code])
        engine.reader.begin(True)
        bag = engine.reader.bag(engine.reader.bag_kind)
        for j in range(rows.width):
            if sums[j] > 0:
                row = bag.row_of_number(j) if rows.names is None else bag.row_of(rows.names[j])
                bag.put(row, sums[j])
        engine.schema.commit()
        bag.documents = sums[rows.width]
        bag.learn(c, cython.address(one))
        bag.documents = 1.0
        credit(engine, c, sums[rows.width])
    engine.classes.events += (
        rows.size if targets.weight_store is None else (targets.weight_store > 0).sum()
    )
    engine.schema.begin()
