"""Targets: numbers, or labels of any type as the names and codes that the library takes."""

from typing import Any, NamedTuple, TypeAlias

import numpy as np
from numpy.typing import NDArray
from sklearn.utils.validation import check_array, column_or_1d

from ._core import LabelKind
from ._types import Floats

# Whole labels within this span are counted, which is quicker than sorting them.
_COUNTED_SPAN = 4096
_KINDS = {bool: LabelKind.boolean, int: LabelKind.integer, float: LabelKind.real}


class Labels(NamedTuple):
    """The sorted classes, and each row's position among them."""

    classes: NDArray[Any]
    codes: NDArray[np.int32]


# Of classification, regression and novelty detection.
Targets: TypeAlias = Labels | Floats | None


def classes_of(targets: Targets) -> NDArray[Any]:
    return targets.classes if isinstance(targets, Labels) else np.empty(0)


def require_given(y: Any) -> None:
    if y is None:
        raise ValueError("this estimator requires y to be passed, but the target y is None")


def numbers(y: Any) -> Floats:
    require_given(y)
    if not (type(y) is np.ndarray and y.ndim == 1 and y.dtype.kind in "fiub"):
        try:
            y = check_array(y, ensure_2d=False, dtype=np.float64, ensure_all_finite=False)
        except ValueError as error:
            raise ValueError(f"a regressor's y must hold numbers: {error}") from None
        y = column_or_1d(y, warn=True)
    _require_finite(y)
    return np.ascontiguousarray(y, np.float64)


def label_vector(y: Any) -> NDArray[Any]:
    require_given(y)
    vector = np.asarray(y)
    # NumPy would spell a NaN or a number among text as one more class.
    if (
        isinstance(y, (list, tuple))
        and vector.dtype.kind == "U"
        and set(map(type, y)) & {int, float}
    ):
        vector = np.array(y, dtype=object)
    if vector.ndim != 1:
        vector = column_or_1d(y, warn=True)
    if vector.dtype.kind == "c":
        raise ValueError("Complex data not supported: y must hold class labels")
    if vector.dtype.kind == "f":
        _require_whole(vector)
    return vector


def _require_finite(y: NDArray[Any]) -> None:
    if not (finite := np.isfinite(y)).all():
        raise ValueError(
            f"y contains NaN or infinity at y[{finite.argmin()}]; drop that row, or give it a value"
        )


def _require_whole(y: NDArray[Any]) -> None:
    _require_finite(y)
    if (fractional := y != np.floor(y)).any():
        raise ValueError(
            f"Unknown label type: continuous. y holds {y[fractional.argmax()]}, but a classifier "
            "takes classes: whole numbers or text. To predict a number, use SVR (the method svr)"
        )


def encode(y: Any) -> Labels:
    y = label_vector(y)
    if y.dtype.kind == "O":
        return _encode_objects(y)
    if y.dtype.kind in "biuf" and y.size > 0:
        low, high = int(y[y.argmin()]), int(y[y.argmax()])  # Quicker to call than min and max.
        if high - low < _COUNTED_SPAN and abs(low) < 2**31:
            codes = y.astype(np.intp) - low if low else y.astype(np.intp, copy=False)
            present = np.bincount(codes).nonzero()[0]
            if len(present) <= high - low:  # Some numbers of the span are no class.
                codes = present.searchsorted(np.arange(high - low + 1))[codes]
            return Labels(
                (present + low if low else present).astype(y.dtype), codes.astype(np.int32)
            )
    classes, codes = np.unique(y, return_inverse=True)
    return Labels(classes, codes.astype(np.int32))


def _encode_objects(y: NDArray[Any]) -> Labels:
    cells = y.tolist()
    distinct = set(cells)
    if any(is_missing(label) for label in distinct):
        row = next(row for row, label in enumerate(cells) if is_missing(label))
        raise ValueError(f"y contains NaN or None at y[{row}]; drop or label that row")
    try:
        ordered = sorted(distinct)
    except TypeError:
        kinds = " and ".join(sorted({type(label).__name__ for label in distinct}))
        raise ValueError(f"y mixes {kinds} labels, which have no order; give one type") from None
    _require_whole(np.array([label for label in ordered if isinstance(label, float)]))
    position = {label: code for code, label in enumerate(ordered)}
    codes = np.fromiter(map(position.__getitem__, cells), np.int32, len(cells))
    return Labels(np.fromiter(ordered, object, len(ordered)), codes)


def encode_among(classes: NDArray[Any], y: Any) -> NDArray[np.int32]:
    """Each row's position in ``classes``, which may have more than ``y`` does."""
    found, codes = encode(y)
    position = {label: code for code, label in enumerate(classes.tolist())}
    try:
        return np.array([position[label] for label in found.tolist()], np.int32)[codes]
    except KeyError as error:
        raise ValueError(f"y holds {error}, which is not among the classes {classes}") from None


def is_missing(cell: object) -> bool:
    """Whether this is None, NaN, or one of pandas' markers, none of which equals itself."""
    return cell is None or str(cell == cell) != "True"


def spell(label: object) -> str:
    """A label or a cell as a data file would hold it."""
    if isinstance(label, float) and label.is_integer():
        return str(int(label))
    return label.decode(errors="backslashreplace") if isinstance(label, bytes) else str(label)


def spell_classes(classes: NDArray[Any]) -> tuple[list[str], LabelKind]:
    labels = list(classes) if classes.dtype.kind in "mM" else classes.tolist()
    kind = _KINDS.get(type(labels[0]), LabelKind.text) if labels else LabelKind.text
    return [spell(label) for label in labels], kind


def parse_classes(names: list[str], kind: LabelKind) -> NDArray[Any]:
    """The classes of a model file, with the type that they were trained with."""
    if kind is LabelKind.integer:
        whole = (name if name.lstrip("+-").isdecimal() else float(name) for name in names)
        return np.array(list(map(int, whole)))
    if kind is LabelKind.real:
        return np.array([float(name) for name in names])
    if kind is LabelKind.boolean:
        return np.array([name.lower() in ("true", "1") for name in names])
    return np.array(names)
