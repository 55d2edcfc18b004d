"""Arrays, frames and sparse matrices, as the views that the library takes."""

from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy import sparse
from sklearn.utils.validation import validate_data

from . import _core
from ._types import Floats

_PLAIN = (np.ndarray, sparse.csr_matrix, sparse.csr_array)
_FLOATS = (np.dtype(np.float64), np.dtype(np.float32))


def checked_array(estimator: Any, X: Any, *, reset: bool) -> Any:
    """``X`` as an array or CSR matrix. Sets or checks the estimator's feature count and names.

    scikit-learn's validation costs more than a small prediction, and has nothing to add for a
    plain array. The library itself looks for NaN and infinity, and names the row and column.
    """
    state = vars(estimator)
    is_plain = type(X) in _PLAIN and X.ndim == 2 and 0 not in X.shape and X.dtype.kind in "fiub"
    if is_plain and "feature_names_in_" not in state:
        if reset:
            estimator.n_features_in_ = X.shape[1]
        if X.shape[1] == state.get("n_features_in_"):
            return X
    if isinstance(X, np.ma.MaskedArray):
        X = np.where(X.mask, np.nan, X.data)
    return validate_data(estimator, X, reset=reset, accept_sparse="csr", ensure_all_finite=False)


def view(X: Any) -> _core.Dataset:
    """A numeric array or CSR matrix. Aligned float32 and float64 values are not copied."""
    if isinstance(X, np.ndarray):
        return _core.Dataset.dense(_floats(X))
    parts = (_floats(X.data), X.indices, X.indptr)
    values, columns, row_starts = (np.ascontiguousarray(part) for part in parts)
    return _core.Dataset.csr(values, columns, row_starts, X.shape[1])


def stored_as(matrix: Any, *, is_sparse: bool) -> Any:
    if is_sparse:
        return sparse.csr_matrix(matrix)
    return matrix.toarray() if sparse.issparse(matrix) else matrix


def dense(matrix: Any) -> Floats:
    return np.ascontiguousarray(stored_as(matrix, is_sparse=False), np.float64)


def count_rows(X: Any) -> int:
    return int(X.shape[0]) if hasattr(X, "shape") else len(X)


def _floats(array: NDArray[Any]) -> NDArray[Any]:
    return array if array.dtype in _FLOATS and array.flags.aligned else array.astype(np.float64)
