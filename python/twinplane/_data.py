"""Rows with all that goes with them, as the library's data set."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from sklearn.utils import _safe_indexing, indexable

from . import _arrays, _core, _labels
from ._labels import Labels, Targets
from ._types import Floats, Membership, Positions

PER_ROW = ("sample_weight", "groups", "far_weight", "far_target")


class Data(NamedTuple):
    """Plain arrays which, unlike their view, can be sent to other machines."""

    X: Any
    targets: Targets
    per_row: dict[str, Any]  # From checked_per_row.
    schema: _core.Schema | None = None

    def view(self) -> _core.Dataset:
        data = _arrays.view(self.X)
        add_targets(data, self.targets)
        for name, values in self.per_row.items():
            setattr(data, name, values)
        if self.schema:
            data.schema = self.schema
        return data


def add_targets(data: _core.Dataset, targets: Targets) -> None:
    values = targets.codes if isinstance(targets, Labels) else targets
    if values is not None and len(values) != data.rows:
        raise ValueError(
            "Found input variables with inconsistent numbers of samples: "
            f"X has {data.rows} rows, and y has {len(values)} values"
        )
    if isinstance(targets, Labels):
        data.set_labels(*_labels.spell_classes(targets.classes), targets.codes)
    elif targets is not None:
        data.targets = targets


def checked_numbers(values: Any, rows: int, name: str) -> Floats:
    """One for each row; a single number stands for them all."""
    try:
        numbers = np.asarray(values, np.float64)
    except (TypeError, ValueError) as error:
        raise ValueError(f"{name} must be numbers, one a row: {error}") from None
    if values is None or numbers.shape not in ((), (rows,)):
        shape = "is None" if values is None else f"has shape {numbers.shape}"
        raise ValueError(f"{name} {shape}, but must have a number for each of the {rows} rows")
    return np.full(rows, numbers)


def checked_per_row(rows: int, **given: Any) -> dict[str, Any]:
    """Those of ``PER_ROW`` that are given."""
    return {
        name: group_codes(values) if name == "groups" else checked_numbers(values, rows, name)
        for name, values in given.items()
        if values is not None and name in PER_ROW
    }


def group_codes(groups: Any) -> NDArray[np.int32]:
    return np.unique(np.asarray(groups), return_inverse=True)[1].astype(np.int32).ravel()


def require_weight(weights: Floats, targets: Targets) -> None:
    """Refuses weights that leave nothing to learn, in the words that scikit-learn uses."""
    counts = ~(weights <= 0)  # The library names a weight of NaN.
    if not counts.any():
        cause = "all samples have zero or negative weights, so there is no row to learn from"
    elif isinstance(targets, Labels) and not np.ptp(targets.codes[counts]):
        cause = (
            "all samples with positive weights belong to the same class, and one class is too few"
        )
    else:
        return
    if weights[row := np.argmax(weights < 0)] < 0:
        cause += f": the sample weight of row {row + 1} is {weights[row]:g}"
    raise ValueError(f"Invalid input - {cause}; check sample_weight")


def label_name(y: Any) -> str:
    # The name of a Dask array is its key in the graph.
    name = None if hasattr(y, "chunks") else getattr(y, "name", None)
    return name if isinstance(name, str) else ""


def schema_of(estimator: Any, y: Any) -> _core.Schema | None:
    """A frame's names. The model keeps them, so that the command line can match columns."""
    if (names := vars(estimator).get("feature_names_in_")) is None:
        return None
    columns = [(name, list[str](), at) for at, name in enumerate(names)]
    return _core.Schema(columns, label_name(y), allows_missing=False)


def add_membership(
    data: _core.Dataset, function: Membership, X: Any, classes: NDArray[Any], *, raises: bool = True
) -> None:
    """Unless it ``raises``, an exception of the function is only a failure of that fit."""
    X = np.asarray(X) if isinstance(X, list | tuple) else indexable(X)[0]

    def of_fold(rows: Positions, codes: NDArray[np.int32]) -> Floats | str:
        try:
            found = function(_safe_indexing(X, rows), classes[codes[rows]])
            return checked_numbers(found, len(rows), "what membership returned")
        except Exception as error:
            if raises:
                raise
            return f"membership raised {type(error).__name__}: {error}"

    data.set_membership(of_fold)
