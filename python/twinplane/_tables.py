"""Frames with text and gaps, which a model takes as the command line takes a file."""

import datetime
import warnings
from decimal import Decimal
from numbers import Real
from typing import Any

import numpy as np
from scipy import sparse

from . import _arrays, _core, _labels
from ._types import Floats


def is_frame(X: Any) -> bool:
    """Whether this is a pandas or Polars frame, with rows and columns, that is not sparse."""
    if not (hasattr(X, "columns") and _has_dtypes(X)) or 0 in X.shape:
        return False
    return not all(str(dtype).startswith("Sparse") for dtype in X.dtypes)


def _has_dtypes(X: Any) -> bool:
    return hasattr(type(X), "dtypes")  # Asking a frame itself would compute them.


def learn_table(X: Any, label: str = "") -> tuple[Any, _core.Schema | None, list[str]]:
    """A training frame's numbers, what they mean, and a note for each column that is left out.

    A gap becomes NaN, and text a position among its column's categories.
    """
    names = [key if isinstance(key, str) else "" for key in X.columns]
    if (numbers := _all_numbers(X, ("float",))) is not None and _are_measured(numbers):
        columns = [(name, list[str](), at) for at, name in enumerate(names)]
        return numbers, _core.Schema(columns, label, allows_missing=True), []
    is_text = [str(dtype).lower().startswith(("categor", "enum")) for dtype in X.dtypes]
    data = _core.read_frame(
        [_column(X, at, name, is_text[at], training=True) for at, name in enumerate(names)], None
    )
    schema = data.schema.with_label(label)
    kept = {position for _, _, position in schema.columns}
    notes = [
        f"the column {name or at!r} is left out, because it is empty or holds ids; "
        "a column of floats with no gaps is always kept"
        for at, name in enumerate(names)
        if at not in kept
    ]
    return data.copy_rows(), schema, notes


class TableReader:
    """Converts frames, arrays and lists of rows to the columns and categories of one model."""

    def __init__(self, model: _core.Model) -> None:
        self._model, self._columns = model, model.schema.columns
        self._has_names = any(name for name, _, _ in self._columns)
        self._positions = [position for _, _, position in self._columns]
        has_text = any(categories for _, categories, _ in self._columns)
        self._takes_numbers = not has_text and not model.schema.missing_values

    def read(self, X: Any, width: int | None) -> _core.Dataset:
        """``width`` is that of the training frame, if ``X`` is known to have its columns."""
        keys, features = list(getattr(X, "columns", ())), self._model.features
        positions = list(range(features)) if width is None else self._positions
        if width is None and self._has_names and any(isinstance(key, str) for key in keys):
            positions = _core.match_columns(self._model, [str(key).strip() for key in keys])
            width = len(keys)
        if not keys and not sparse.issparse(X):
            X = np.asarray(X) if hasattr(X, "__array__") else np.array(X, dtype=object)
        if len(X.shape) != 2 or X.shape[1] != (width or features):
            raise ValueError(
                f"X has shape {X.shape}, but the model takes {width or features} features"
            )
        if (
            self._takes_numbers
            and (numbers := _all_numbers(X, ("float", "int", "uint"))) is not None
        ):
            is_whole = positions == list(range(X.shape[1]))
            return _arrays.view(numbers if is_whole else numbers[:, positions])
        if sparse.issparse(X):
            raise ValueError("the model was trained on a table with codes; give it a dense X")
        columns = self._columns or [("", [], at) for at in positions]
        frame = [
            _column(X, at, name, bool(categories), training=False)
            for at, (name, categories, _) in zip(positions, columns)
        ]
        data = _core.read_frame(frame, self._model)
        for note in data.notes:
            warnings.warn(note, UserWarning, stacklevel=1)
        return data


def _all_numbers(X: Any, types: tuple[str, ...]) -> Any:
    """``X`` as one matrix, if it plainly holds nothing but numbers of those types; else None."""
    if not _has_dtypes(X):
        return None if X.dtype.kind not in "fiub" else X.tocsr() if sparse.issparse(X) else X
    if all(str(dtype).lower().startswith(types) for dtype in set(X.dtypes)):
        numbers = np.asarray(X)
        return numbers if numbers.dtype.kind in "fiu" else None
    return None


def _column(
    X: Any, at: int, name: str, is_text: bool, *, training: bool
) -> tuple[str, _core.ColumnKind, Floats, list[str | float]]:
    # pandas allows a name twice, so its columns are taken by position.
    column = np.asarray(X.iloc[:, at] if hasattr(X, "iloc") else X[:, at])
    kinds = _core.ColumnKind
    if not is_text and column.dtype.kind in ("fiu" if training else "fiub"):
        kind = kinds.measured if _are_measured(column) else kinds.whole
        return name, kind, np.ascontiguousarray(column, np.float64), []
    cells = column.tolist()
    codes = {cell: code for code, cell in enumerate(dict.fromkeys(cells))}
    held = set(map(type, codes))
    if training and (column.dtype.kind in "mM" or any(map(_is_time, held))):
        raise ValueError(
            f"the column {name or at!r} holds dates or times. Turn them into the numbers "
            "that matter, such as days since a start or the month, or drop the column"
        )
    if complex in held:
        raise TypeError(f"each cell of the column {name or at!r} must be text or a number")
    positions = np.fromiter(map(codes.__getitem__, cells), np.float64, len(cells))
    distinct = [_loose_cell(cell, is_text) for cell in codes]
    return name, kinds.categorical if is_text else kinds.unknown, positions, distinct


def _are_measured(numbers: Any) -> bool:
    """Whether their type says that they are no ids. pandas makes floats of integers with a gap."""
    return bool(numbers.dtype.kind == "f" and not np.isnan(numbers.min(initial=0)))


def _is_time(kind: type) -> bool:
    times = (datetime.date, datetime.time, datetime.timedelta)
    return issubclass(kind, times) or kind.__name__ == "Period"


def _loose_cell(cell: Any, as_text: bool) -> str | float:
    """A number stays one, since as text its point could pass for a thousands mark."""
    if _labels.is_missing(cell):
        return ""
    is_number = isinstance(cell, Real | Decimal) and not isinstance(cell, bool)
    return float(cell) if is_number and not as_text else _labels.spell(cell)
