"""The three tasks: what ``y`` holds, and what an estimator answers."""

from typing import Any

import numpy as np
from numpy.typing import NDArray
from sklearn.base import ClassifierMixin, OutlierMixin, RegressorMixin
from sklearn.exceptions import NotFittedError
from sklearn.utils.metaestimators import available_if

from . import _arrays, _data, _labels
from ._base import Fitted, PlaneEstimator
from ._batches import make_batch
from ._parameters import ForClasses
from ._types import Floats, Self


def _is_calibrated(estimator: "PlaneClassifier") -> bool:
    if estimator.probability in (False, "deprecated"):
        raise AttributeError("predict_proba is not available when probability=False")
    return True


class PlaneClassifier(ForClasses, ClassifierMixin, PlaneEstimator):  # type: ignore[misc]
    """An estimator that predicts a class."""

    classes_: NDArray[Any]

    def predict(self, X: Any) -> NDArray[Any]:
        """The label of each row of ``X``, which is an element of ``classes_``."""
        codes = self._evaluate(X)[0]
        return self.classes_.take(codes)

    def decision_function(self, X: Any) -> Floats:
        """Score each class for each row of ``X``; larger means more likely.

        With two classes there is one score a row, and positive means ``classes_[1]``.
        """
        scores = self._evaluate(X)[1]
        return scores.reshape(-1) if scores.shape[1] == 1 else scores

    @available_if(_is_calibrated)  # type: ignore[untyped-decorator]
    def predict_proba(self, X: Any) -> Floats:
        """The probability of each of ``classes_`` for each row; it needs ``probability=True``.

        ``predict`` gives the class with the largest probability times its ``class_weight``.
        """
        probabilities = self._evaluate(X)[2]
        if probabilities is None:
            raise NotFittedError(
                "predict_proba is not available when fitted with probability=False; fit it again"
            )
        return probabilities

    @available_if(_is_calibrated)  # type: ignore[untyped-decorator]
    def predict_log_proba(self, X: Any) -> Floats:
        """The logarithm of ``predict_proba(X)``."""
        with np.errstate(divide="ignore"):
            logarithms: Floats = np.log(self.predict_proba(X))
        return logarithms

    def _targets(self, y: Any) -> _labels.Labels:
        return _labels.encode(y)

    def _adopt(self, state: Fitted, classes: NDArray[Any]) -> None:
        self._state, self.classes_ = state, classes

    def _batch(self, X: Any, y: Any, classes: Any, sample_weight: Any) -> tuple[_data.Data, Any]:
        """The rows and classes of ``partial_fit``, checked against those of the earlier calls."""
        known = vars(self).get("classes_")
        given = known if classes is None else _labels.encode(classes).classes
        if given is None:
            raise ValueError("classes must be passed on the first call to partial_fit")
        if known is not None and not np.array_equal(given, known):
            raise ValueError(f"classes={given} is not the same as on the last call: {known}")
        X = _arrays.checked_array(self, X, reset=known is None)
        return make_batch(X, y, given, sample_weight, _data.schema_of(self, y)), given


class PlaneRegressor(RegressorMixin, PlaneEstimator):  # type: ignore[misc]
    """An estimator that predicts a number."""

    def predict(self, X: Any) -> Floats:
        """The number for each row of ``X``, in the units of ``y``."""
        return self._evaluate(X)[0]

    def _targets(self, y: Any) -> Floats:
        return _labels.numbers(y)


class PlaneDetector(OutlierMixin, PlaneEstimator):  # type: ignore[misc]
    """An estimator that learns from normal rows alone, and tells outliers from them."""

    def fit(self, X: Any, y: Any = None, sample_weight: Any = None) -> Self:
        """Learn where the rows of ``X`` lie. Weights are counts; ``y`` is ignored."""
        return self._fit(X, None, sample_weight=sample_weight)

    def predict(self, X: Any) -> NDArray[np.intp]:
        """1 for each row of ``X`` that is normal, and -1 for an outlier."""
        return 2 * self._evaluate(X)[0].astype(np.intp) - 1

    def decision_function(self, X: Any) -> Floats:
        """A score for each row of ``X``: positive if it is normal, and negative for an outlier."""
        return self._evaluate(X)[1].reshape(-1)

    def _targets(self, y: Any) -> None:
        return None
