"""Arrays, sparse matrices, frames and lists, as the rows and targets that the core reads."""

import functools
import sys
import warnings
from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np
lazy import narwhals.stable.v2 as nw

from onlinenb.core.batch.rows import Matrix, Rows, Sparse
from onlinenb.core.batch.targets import Targets
from onlinenb.core.limits import MAX_FEATURES, MAX_WEIGHT, LimitError
from onlinenb.core.settings import TEXT_KINDS, Settings

Columns = int | list[Any] | None
"""An array's width, a frame's names, or None for a list of events."""


def rows_of(X: Any, settings: Settings) -> tuple[Rows, Columns]:
    if type(X) is not np.ndarray:
        if hasattr(type(X), "tocsr"):
            return _sparse(X, None, settings), X.shape[-1]
        if hasattr(type(X), "columns"):
            return _frame(X, settings)
        if settings.infers_kinds and hasattr(X, "to_list") and getattr(X, "name", None):
            return _column(X)
        if isinstance(X, str | Mapping) or X is None:
            raise TypeError(f"X must hold many rows; got {X!r:.60}. Is it meant for learn_one?")
        if isinstance(X, list | tuple | Iterator):
            X = list(X)
            if _are_events(X, settings):
                return Rows(X), None
        X = _array(X, settings)
    if X.ndim == 1 and X.dtype.kind in "OUT" and _are_events(events := X.tolist(), settings):
        return Rows(events), None
    _check_shape(X)
    return _dense(X, None, settings), X.shape[1]


def _column(X: Any) -> tuple[Rows, Columns]:
    """A named series is a frame with one column."""
    return Rows([X.to_list()], [X.name]), [X.name]


def _array(X: Any, settings: Settings) -> Any:
    if isinstance(X, np.ma.MaskedArray):
        return np.array(X.tolist(), object).reshape(X.shape)
    array = np.asarray(X)
    if not isinstance(X, list) or array.ndim != 2:
        return array
    # numpy would turn numbers beside strings into strings, and bools beside numbers into numbers.
    has_bools = settings.infers_kinds and any(bool in map(type, row) for row in X)
    changed = array.dtype.kind == "U" or has_bools or _may_be_rounded(array, settings)
    return np.array(X, object) if changed else array


def _may_be_rounded(array: Any, settings: Settings) -> bool:
    """Whether it could hold a category that was an integer too large for a float."""
    counts_values = settings.model == "categorical" or settings.kinds
    return bool(counts_values and array.dtype.kind == "f" and (abs(array) >= 2**53).any())


def _are_events(items: list[Any], settings: Settings) -> bool:
    for item in items:
        if isinstance(item, Mapping):
            return True
        if settings.model not in TEXT_KINDS:
            if item is None or (isinstance(item, float) and item != item):
                continue
            return settings.infers_kinds and isinstance(item, str)
        if isinstance(item, list | tuple | set | np.ndarray) and len(item):
            return isinstance(next(iter(item)), str)
        if isinstance(item, str | int):
            return isinstance(item, str)
    return not any(isinstance(item, float) for item in items)


def _check_shape(X: Any) -> None:
    if X.ndim != 2:
        raise ValueError(
            f"Expected 2D array, got {X.ndim}D array instead. Reshape your data with "
            "X.reshape(-1, 1) for one feature or X.reshape(1, -1) for one row"
        )
    if X.shape[1] == 0:
        raise ValueError(
            f"Found array with 0 feature(s) (shape={X.shape}) while a minimum of 1 is required."
        )
    if X.dtype.kind == "c":
        raise ValueError("Complex data not supported")


def _names(names: list[Any] | None, width: int, settings: Settings) -> tuple[Any, ...] | None:
    """Text models find numbered columns faster without a list of them."""
    if names is not None or (settings.model in TEXT_KINDS and not settings.kinds):
        return names and tuple(names)  # type: ignore[return-value]
    if width > MAX_FEATURES and settings.model not in TEXT_KINDS:
        raise LimitError(f"X has {width:,} columns, which is more than {MAX_FEATURES:,} features")
    return _numbered(width)


@functools.lru_cache(4)
def _numbered(width: int) -> tuple[int, ...]:
    """The same object each time, which the reader knows at a glance."""
    return tuple(range(width))


def _dense(X: Any, names: list[Any] | None, settings: Settings) -> Rows:
    if _are_floats(X, settings):
        return Matrix(X, _names(names, X.shape[1], settings))
    return Rows(X.T.tolist(), names or list(range(X.shape[1])))


def _are_floats(X: Any, settings: Settings) -> bool:
    """Whether nothing is lost by reading every value as a float."""
    if X.dtype.kind in "iu" and (settings.model == "categorical" or settings.kinds):
        return bool(X.min(initial=0) >= -(2**53) and X.max(initial=0) <= 2**53)
    return X.dtype.kind in ("fiu" if settings.infers_kinds else "fiub")


def _sparse(X: Any, names: list[Any] | None, settings: Settings) -> Rows:
    _check_shape(X)
    X = X.tocsr()
    if not X.has_canonical_format:
        X = X.copy()
        X.sum_duplicates()
    return Sparse(X, _names(names, X.shape[1], settings))


def is_frame_of(library: str, X: Any) -> bool:
    """Without importing the library. narwhals' own test costs as much as scoring a row."""
    return isinstance(X, getattr(sys.modules.get(library), "DataFrame", ()))


def _frame(X: Any, settings: Settings) -> tuple[Rows, Columns]:
    # Wrapping a frame costs as much as scoring a thousand rows, so plain numbers go without.
    is_pandas = is_frame_of("pandas", X)
    is_polars = not is_pandas and is_frame_of("polars", X)
    frame = X if is_pandas or is_polars else nw.from_native(X, eager_only=True)
    names = X.columns.tolist() if is_pandas else frame.columns
    if not names:
        return Rows([{}] * len(frame)), None
    if len(set(names)) < len(names):
        raise ValueError(f"X has a column's name twice: {names!r:.200}")
    columns = len(names) if names == list(range(len(names))) else names
    if is_pandas:
        dtypes = set(X.dtypes.values)
        if all(type(dtype).__name__ == "SparseDtype" and dtype.fill_value == 0 for dtype in dtypes):
            return _sparse(X.sparse.to_coo(), names, settings), columns
        kinds = {dtype.kind if isinstance(dtype, np.dtype) else "O" for dtype in dtypes}
    else:
        kinds = {
            "f" if dtype.is_float() else "i" if dtype.is_integer() else "O"
            for dtype in set(X.dtypes if is_polars else frame.schema.values())
        }
    if kinds <= {"f", "i", "u"} or (kinds == {"b"} and not settings.infers_kinds):
        array = frame.to_numpy()
        if kinds == {"f"} or not _may_be_rounded(array, settings):
            return _dense(array, names, settings), columns
    frame = nw.from_native(frame, eager_only=True)
    return Rows([column.to_list() for column in frame.iter_columns()], names), columns


def labels_of(y: Any) -> Any:
    """A list or a flat array."""
    if type(y) is np.ndarray and y.ndim == 1:
        return y
    if y is None:
        raise ValueError("learning requires y to be passed, but the target y is None")
    if isinstance(y, list | tuple | set | Iterator):
        y = list(y)
        if not (y and isinstance(y[0], list | np.ndarray)):
            return y
    y = np.asarray(y)
    if y.ndim == 2 and y.shape[1] == 1:
        exceptions = sys.modules.get("sklearn.exceptions")
        warnings.warn(
            "A column-vector y was passed when a 1d array was expected. Use y.ravel().",
            exceptions.DataConversionWarning if exceptions else UserWarning,
            stacklevel=5,
        )
        return y.ravel()
    if y.ndim != 1:
        raise ValueError(f"y should be a 1d array, got an array of shape {y.shape} instead.")
    return y


def targets_of(y: Any, weights: Any, size: int) -> Targets:
    if weights is not None:
        weights = np.asarray(weights, np.float64)
        if weights.ndim == 0:
            weights = np.full(size, weights)
        if weights.ndim != 1:
            raise ValueError(f"sample_weight must be a 1d array; got the shape {weights.shape}")
        if not (good := (weights >= 0) & (weights <= MAX_WEIGHT)).all():
            row = good.argmin()
            raise ValueError(
                f"sample_weight must be from 0 to {MAX_WEIGHT:.0e}; got {weights[row]} in row {row}"
            )
    return Targets(labels_of(y), weights, size)
