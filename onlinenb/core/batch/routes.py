"""Which way a batch goes. Any can go row by row, and the other routes give the same answers."""

import cython
from cython import Py_ssize_t as Int
from cython.cimports.onlinenb.core.batch.rows import Matrix, Sparse

from onlinenb.core.batch.rows import Rows
from onlinenb.core.engine import Engine

FEW = cython.declare(Int, 8)  # rows for which no set-up pays


def route(engine: Engine, rows: Rows, labels: Int) -> str:
    """For learning rows with this many distinct labels or, with none, for scoring them.

    "columns" takes numbers a column at a time. "matrix" learns counts as a sum for each label, and
    scores them as a product of matrices. Both need a model with one kind of feature, that reads a
    number as it stands and, to learn, does not depend on order.
    """
    schema, reader = engine.schema, engine.reader
    if rows.size <= FEW or not isinstance(rows, Matrix):
        return "rows"
    if schema.default_kind is None or schema.kinds or (labels and engine.classes.clock.fades):
        return "rows"
    width: Int = cython.cast(Matrix, rows).width
    if reader.bag_kind is None:
        is_spelled = reader.as_text and schema.default_kind == "categorical"
        return "rows" if type(rows) is Sparse or is_spelled else "columns"
    values: Int = rows.size * width
    if type(rows) is Sparse:
        if reader.threshold < 0 or not cython.cast(Sparse, rows).columns:
            return "rows"
        values = cython.cast(Sparse, rows).starts[rows.size]
    # A matrix costs the width for each label, or about four times the width to score.
    if labels:
        is_costly = not schema.can_take(width)
    else:
        is_packed = any([channel.first.cells.is_packed for channel in schema.channels()])
        is_costly = is_packed or 16 * width * engine.classes.count > schema.budget.total
    return "rows" if is_costly or values < width * (labels or 4) else "matrix"
