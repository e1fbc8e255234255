"""Learning many rows. The caller holds the engine.

Where `route` allows, numbers go a column at a time and counts go as a sum for each class, through
the same likelihoods as single rows.
"""

from typing import Any

import cython
from cython import Py_ssize_t as Int
from cython import p_double, p_longlong
from cython.cimports.onlinenb.core.batch.columns import Columns
from cython.cimports.onlinenb.core.batch.prequential import BLOCK, Prequential
from cython.cimports.onlinenb.core.batch.routes import route
from cython.cimports.onlinenb.core.batch.rows import Matrix, Rows, Sparse, is_ordinary
from cython.cimports.onlinenb.core.batch.targets import Targets
from cython.cimports.onlinenb.core.channel import Channel
from cython.cimports.onlinenb.core.engine import Engine
from cython.cimports.onlinenb.core.event import CATEGORY, NUMBER, Value
from cython.cimports.onlinenb.core.field import Field
from cython.cimports.onlinenb.core.reading.reader import number_row
from cython.cimports.onlinenb.core.storage.table import Table

from onlinenb.core.batch.interrupts import Interrupts

SHORT = cython.declare(Int, 1000)  # rows that are over before guarding against Ctrl-C would pay
CACHED = cython.declare(Int, 1 << 16)  # floats in a block


def learn(engine: Engine, rows: Rows, targets: Targets, declared: list[Any], order: Any) -> None:
    """Learn every row, in the given order if there is one. If one is bad, learn none."""
    if rows.size <= SHORT:
        learn_rows(engine, rows, targets, declared, order, None)
        return
    with Interrupts() as interrupts:
        learn_rows(engine, rows, targets, declared, order, interrupts)


@cython.cfunc
def learn_rows(
    engine: Engine, rows: Rows, targets: Targets, declared: list[Any], order: Any, interrupts: Any
) -> None:
    labels = targets.labels + declared
    check_room(engine, rows, labels)
    way = route(engine, rows, len(targets.labels))
    if way == "matrix":
        sums = checked_sums(engine, cython.cast(Matrix, rows), targets)
        engine.make_room(labels)
        engine.declare(declared)
        learn_sums(engine, cython.cast(Matrix, rows), targets, sums)
        engine.keep_within_bounds()
        return
    rows.check(engine.reader)
    engine.make_room(labels)
    engine.declare(declared)
    done: Int = 0
    if way == "columns":
        done = learn_blocks(engine, cython.cast(Matrix, rows), targets, interrupts)
        engine.keep_within_bounds()
    for k in range(done, rows.size):
        i: Int = k if order is None else order[k]
        if targets.weight(i) > 0:
            event = rows.read(engine.reader, i, True)
            engine.learn(event, targets.class_at(engine, i), targets.weight(i))
        if k & 255 == 255 and interrupts is not None:
            interrupts.hear()


@cython.cfunc
def check_room(engine: Engine, rows: Rows, labels: list[Any]) -> None:
    """An array's columns cannot make way for each other."""
    classes: Int = engine.classes.count + engine.check_room(labels)
    has_columns = isinstance(rows, Matrix) and engine.reader.bag_kind is None
    if has_columns and (
        classes > engine.classes.count or not engine.schema.has_room(len(rows.names))
    ):
        names = [engine.reader.token_named(name) for name in rows.names]
        engine.schema.check_room([name for name in names if name is not None], classes)


def predict_then_learn(engine: Engine, rows: Rows, targets: Targets) -> Any:
    if rows.size <= SHORT:
        return predict_and_learn_rows(engine, rows, targets, None)
    with Interrupts() as interrupts:
        return predict_and_learn_rows(engine, rows, targets, interrupts)


@cython.cfunc
def predict_and_learn_rows(engine: Engine, rows: Rows, targets: Targets, interrupts: Any) -> Any:
    check_room(engine, rows, targets.labels)
    rows.check(engine.reader)
    engine.make_room(targets.labels)
    classes = engine.classes
    engine.prior.expect(len({*classes.shown, *map(classes.spelled_as_known, targets.labels)}))
    engine.declare(targets.labels if engine.settings.class_prior else [])
    new = len([label for label in targets.labels if classes.find(label) < 0])
    by_number = Table(rows.size, 1, max(classes.count + new, 1))
    block: Prequential = Prequential(engine)
    is_dense: cython.bint = type(rows) is Matrix and cython.cast(Matrix, rows).column_step == 1
    done: Int = 0  # by blocks
    for i in range(rows.size):
        if i % BLOCK == 0 and is_dense and rows.size - i >= BLOCK:
            done = i + take_block(block, cython.cast(Matrix, rows), targets, i, by_number)
        if i & 255 == 255 and i + 1 >= done and interrupts is not None:
            interrupts.hear()
        if i < done:
            continue
        event = rows.read(engine.reader, i, True)
        if not engine.empty:
            has_new_fields: cython.bint = event.new_fields is not None
            engine.ask(rows.read(engine.reader, i, False) if has_new_fields else event, False)
            if has_new_fields:  # which a prediction alone would not have read
                event = rows.read(engine.reader, i, True)
            put_proba(engine, engine.scores, by_number.data + i * by_number.width)
        engine.learn(event, targets.class_at(engine, i), 1.0)
    return by_number.view()[:, 0].take(classes.order_store, axis=1)


@cython.cfunc
def take_block(block: Prequential, rows: Matrix, targets: Targets, start: Int, out: Table) -> Int:
    """Gives how many rows it took."""
    if rows.names is None or not block.begin(rows.names):
        return 0
    for i in range(start, start + BLOCK):
        c = block.engine.classes.find(targets.labels[targets.codes[i]])
        if not block.add(rows.data + i * rows.row_step, c):
            break
    if block.size:
        block.run()
    for i in range(block.size):
        put_proba(block.engine, block.scores_of(i), out.data + (start + i) * out.width)
    return block.size


@cython.cfunc
def put_proba(engine: Engine, scores: p_double, by_number: p_double) -> None:
    engine.normalise(scores, engine.proba)
    for k in range(engine.classes.visible):
        by_number[engine.classes.order[k]] = engine.proba[k]


@cython.cfunc
def learn_blocks(engine: Engine, rows: Matrix, targets: Targets, interrupts: Any) -> Int:
    """Gives how many rows it learned: it stops where the next block might need pruning."""
    schema = engine.schema
    block: Int = min(rows.size, 1024 if rows.row_step < 32 else 512 if rows.width < 128 else 256)
    work, totals, columns = Table(2, 1, block), Table(0, 1, 1), Columns(rows, block)
    w, c = work.data, cython.cast(p_longlong, work.data + block)
    start: Int = 0
    while start < rows.size:
        n = min(block, rows.size - start)
        if schema.default_kind == "categorical" and not schema.can_take(rows.width * n):
            break
        engine.classes.events += targets.block(engine, start, n, c, w)
        totals.grow(max(engine.classes.count, 1))
        for i in range(n):
            totals.data[c[i]] += w[i]
        for k in range(totals.rows):
            if totals.data[k] > 0:
                engine.credit(k, totals.data[k], totals.data + k)
                totals.data[k] = 0.0
        if engine.classes.count:
            columns.select(start, n)
            learn_columns(engine, columns, c, w)
        start += n
        if interrupts is not None:
            interrupts.hear()
    return start


@cython.cfunc
def learn_columns(engine: Engine, columns: Columns, c: p_longlong, w: p_double) -> None:
    schema, rows = engine.schema, columns.rows
    if schema.default_kind == "gaussian":
        columns.sort(c, w, engine.classes.count)
    for j in range(rows.width):
        field: Field = engine.reader.field(rows.names[j], False)
        if field is None:
            field = schema.field(engine.reader.token_named(rows.names[j]))
        channel: Channel = field.opened(CATEGORY if field.wants_category else NUMBER, None)
        schema.charge(channel, -1)
        channel.first.learn_column(channel.vocabulary, columns.column(j), c, w, columns.size)
        schema.charge(channel, 1)
    schema.version += 1
    engine.follow_schema()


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
    value = cython.declare(Value)
    one, reader = 1.0, engine.reader
    row = number_row(rows.names, rows.width, 1)
    for code in range(table.rows):
        row.values = table.data + code * table.width
        weight: float = row.values[rows.width]
        if weight == 0:
            continue
        c = engine.class_of(targets.labels[code])
        event = reader.read_sums(row)
        engine.schema.commit(event)
        event.value(0, cython.address(value))
        value.documents = weight
        engine.credit(c, weight, cython.address(weight))
        engine.schema.channel_of(event.entries).learn(cython.address(value), c, cython.address(one))
    engine.classes.events += (
        rows.size if targets.weight_store is None else (targets.weight_store > 0).sum()
    )
    engine.follow_schema()
