"""The plan and the data sets of a study, in forms that can be sent to other machines."""

import hashlib
import os
from collections.abc import Mapping
from typing import Any, NamedTuple, TypeAlias

import joblib
import numpy as np
from sklearn.utils import check_array

from .. import _arrays, _core, _data, _labels, _tables
from .._core import Task
from .._data import PER_ROW, Data

_ONE_COLUMN = ("label", "weight", "groups")
_COLUMNS = ("ignore", "use", "categorical")
_TEXTS = ("missing", "x")
_FORMAT = ("header", "delimiter", "decimal", "encoding", "first_index", "sheet", "y", "transpose")
READING = (*_ONE_COLUMN, *_COLUMNS, *_TEXTS, *_FORMAT)

# The keywords of compare, as they are in one part of a study, and its task.
Plan: TypeAlias = dict[str, Any]


class Rows(NamedTuple):
    given: Any  # The caller's own X; None for a file.
    data: Data
    # Why the library cannot take the rows. Their numbers then stand in, to be dealt and scored.
    refusal: str = ""


def is_path(source: object) -> bool:
    return isinstance(source, str | os.PathLike)


def _read_file(path: Any, task: Task, reading: Mapping[str, Any]) -> tuple[Rows, list[str]]:
    options: dict[str, Any] = {"task": task}
    for name, value in reading.items():
        values = list(value) if isinstance(value, list | tuple) else [value]
        if name in _ONE_COLUMN + _COLUMNS:  # The library numbers them from 1.
            values = [one if isinstance(one, str) else one + 1 for one in values]
        texts = [str(one) for one in values]
        options[name] = (
            value if name in _FORMAT else ",".join(texts) if name in _ONE_COLUMN else texts
        )
    read = _core.read_file(path, options)
    names, kind, codes = read.labels()
    labels = _labels.Labels(_labels.parse_classes(names, kind), codes)
    per_row = {name: values for name in PER_ROW if len(values := getattr(read, name))}
    targets = read.targets if task is Task.regress else labels
    return Rows(None, Data(read.copy_rows(), targets, per_row, read.schema)), read.notes


def _read(source: Any, task: Task, reading: Mapping[str, Any]) -> tuple[Rows, list[str]]:
    """A file as the command line reads it, or the caller's X and y; and notes on them."""
    reading = {name: value for name, value in reading.items() if value is not None}
    if is_path(source):
        return _read_file(source, task, reading)
    if hasattr(source, "columns"):
        raise ValueError("a frame does not say which column is the label; give (X, y)")
    if unread := [name for name in ("weight", "groups", *_COLUMNS) if name in reading]:
        raise ValueError(f"{unread[0]} names a column of a file; for arrays, give (X, y, more)")
    X, y, *after = (source.data, source.target) if hasattr(source, "target") else source
    more, *rest = after or [{}]
    if rest or not (isinstance(more, Mapping) and more.keys() <= {*PER_ROW}):
        raise ValueError(f"only a dict may follow X and y, with any of {', '.join(PER_ROW)}")
    targets = _labels.numbers(y) if task is Task.regress else _labels.encode(y)
    schema, notes, refusal = None, list[str](), ""
    try:
        if _tables.is_frame(X):
            numbers, schema, notes = _tables.learn_table(X)
        else:
            numbers = check_array(X, accept_sparse="csr")
    except (TypeError, ValueError) as error:  # Text, which a pipeline may know what to do with.
        numbers, refusal = np.arange(float(_arrays.count_rows(X)))[:, None], str(error)
    per_row = _data.checked_per_row(numbers.shape[0], **more)
    return Rows(X, Data(numbers, targets, per_row, schema), refusal), notes


def add_rows(
    study: _core.Study, name: str, source: Any, plan: Plan, reading: Mapping[str, Any]
) -> Rows | None:
    """Lists a data set in the study, with its failure if it cannot be used."""
    file, checked = os.fspath(source) if is_path(source) else "", _core.StudyPlan(plan)
    rows: Rows | None
    try:
        rows, notes = _read(source, plan["task"], reading)
        described = _core.describe_study_data(name, file, rows.data.view(), checked, _core.Run(0))
        described.notes = notes + described.notes
        if rows.refusal:
            described.features = int(np.prod(getattr(rows.given, "shape", ())[1:]))
            described.rows_sha256 = hashlib.sha256(joblib.hash(rows).encode()).hexdigest()
    except (OSError, ValueError) as error:
        described = _core.StudyData(name, file)
        described.failure, rows = str(error), None
    study.add_data(described)
    return rows
