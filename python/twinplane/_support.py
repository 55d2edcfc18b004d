"""The fitted attributes of models that have support vectors."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from . import _arrays, _core
from ._base import PlaneEstimator, fitted_attribute
from ._types import Floats


class WithSupportVectors(PlaneEstimator):
    """An estimator whose planes may come with dual variables."""

    def _with_duals(self) -> _core.Model:
        if not self._model.has_duals:
            raise AttributeError("support vectors are only available with a loss such as 'hinge'")
        return self._model

    @fitted_attribute
    def support_(self) -> NDArray[np.int32]:
        """The training rows that are support vectors, class by class. Squared losses have none."""
        return self._with_duals().support_rows().astype(np.int32)

    @fitted_attribute
    def n_support_(self) -> NDArray[np.int32]:
        """The number of support vectors in each class, or in all if there are no classes."""
        if "classes_" not in vars(self):
            return np.array([len(self.support_)], np.int32)
        classes = np.array(self._model.trained_classes)[self._with_duals().support_classes()]
        return np.bincount(classes, minlength=len(self.classes_)).astype(np.int32)

    @fitted_attribute
    def support_vectors_(self) -> Any:
        """The support vectors in the units of ``X``; sparse if it was."""
        model = self._with_duals()
        if self._option("kernel") == "precomputed":
            return np.empty((0, 0))
        vectors = model.support_vectors()
        return vectors if self._state.sparse is None else self._like_training_rows(vectors)

    @fitted_attribute
    def dual_coef_(self) -> Any:
        """The dual variable of each support vector in each plane: (n_planes, n_support)."""
        return self._duals()

    def _duals(self) -> Floats:
        planes = self._model.duals()
        table = np.zeros((len(planes), len(self.support_)))
        for row, (positions, alphas) in zip(table, planes):
            row[positions] = alphas
        return table

    def _like_training_rows(self, matrix: Any) -> Any:
        return _arrays.stored_as(matrix, is_sparse=bool(self._state.sparse))
