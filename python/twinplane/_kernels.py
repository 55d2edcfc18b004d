"""Kernels that are Python functions."""

import contextlib
import copy
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
from scipy import sparse

from . import _arrays
from ._types import Floats


class FunctionKernel(NamedTuple):
    """A function of two sets of rows.

    An SVM that does not scale calls it once, on the caller's own rows, and takes the result as a
    precomputed kernel; so it can work on text or graphs, as in scikit-learn. For the others, the
    library calls it on blocks of scaled rows.
    """

    function: Callable[[Any, Any], Any]
    basis: Any  # The training rows, if the kernel is precomputed; else None.
    is_sparse: bool

    @staticmethod
    def of(function: Any, X: Any, *, precomputes: bool) -> "FunctionKernel | None":
        if not callable(function):
            return None
        basis = copy.deepcopy(_as_given(X)) if precomputes else None
        return FunctionKernel(function, basis, sparse.issparse(X))

    def rows(self, X: Any) -> Any:
        """What the library takes in place of ``X``."""
        return X if self.basis is None else self._values(_as_given(X), self.basis)

    def of_blocks(self, *blocks: Any) -> Floats:
        """What the library calls."""
        return self._values(*(_arrays.stored_as(one, is_sparse=self.is_sparse) for one in blocks))

    def _values(self, left: Any, right: Any) -> Floats:
        values = _arrays.stored_as(self.function(left, right), is_sparse=False)
        if np.shape(values) != (wanted := (_arrays.count_rows(left), _arrays.count_rows(right))):
            raise ValueError(
                f"kernel returned the shape {np.shape(values)}, but must return one value for "
                f"each pair of rows: {wanted}"
            )
        return np.ascontiguousarray(values, np.float64)


def _as_given(X: Any) -> Any:
    """Numbers become a matrix. Anything else, such as text, is the function's to understand."""
    if sparse.issparse(X):
        return X.tocsr()
    with contextlib.suppress(ValueError):
        if isinstance(X, (list, tuple)) and (array := np.asarray(X)).dtype.kind in "fiub":
            return array
    return X
