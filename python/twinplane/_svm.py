"""The kernel machines of ``sklearn.svm``."""

import itertools
from collections.abc import Mapping
from typing import Any, ClassVar

import numpy as np

from . import _core, _labels
from ._base import fitted_attribute
from ._parameters import PRESET, Iterative, WithKernel, parameters
from ._support import WithSupportVectors
from ._tasks import PlaneClassifier, PlaneDetector, PlaneRegressor
from ._types import Floats


@parameters
class KernelMachine(WithKernel, Iterative, WithSupportVectors):
    """What scikit-learn gives every model of LIBSVM's, in its layout and signs."""

    shrinking: bool = PRESET
    cache_size: float = PRESET

    @fitted_attribute
    def coef_(self) -> Any:
        """The weights of a linear model, a row for each plane; sparse if ``X`` was."""
        return self._like_training_rows(self._weights("coef_"))

    @fitted_attribute
    def dual_coef_(self) -> Any:
        """The signed dual variables of the support vectors; sparse if ``X`` was."""
        return self._like_training_rows(self._duals())

    @fitted_attribute
    def fit_status_(self) -> int:
        """0 if every subproblem reached ``tol``, else 1."""
        return int(bool(self._model.shortfall))

    def _at_limit(self) -> str:
        return (
            f"Solver terminated early (max_iter={self.max_iter}).  Consider "
            "pre-processing your data with StandardScaler or MinMaxScaler. "
        )

    def _precomputes(self) -> bool:
        return self.scale in (None, "none")

    def _note_training(self, data: _core.Dataset, targets: Any) -> None:
        self.shape_fit_ = (data.rows, self.n_features_in_)


@parameters
class KernelClassifier(KernelMachine, PlaneClassifier):
    """What ``SVC`` and ``NuSVC`` share."""

    _supported: ClassVar = {"decision_function_shape": ("ovr", "ovo")}

    multiclass: str = PRESET
    break_ties: bool = PRESET
    decision_function_shape: str = "ovr"

    def decision_function(self, X: Any) -> Floats:
        """Score each class, or with ``decision_function_shape="ovo"`` each pair, for each row.

        A pair's score is positive for its first class. With two classes there is one score a row,
        and positive means ``classes_[1]``.
        """
        if self.decision_function_shape != "ovo" or len(self._model.classes) == 2:
            return super().decision_function(X)
        if not self._has_pairs():
            raise ValueError("decision_function_shape='ovo' needs multiclass='ovo' or 'dag'")
        values = self.plane_values(X)
        trained, count = np.array(self._model.trained_classes), len(self.classes_)
        if np.array_equal(trained, np.arange(count)):
            return values
        # A class with no weight has no planes, and loses its pairs. LIBSVM has its own order.
        has_planes = np.isin(np.arange(count), trained).astype(np.float64)
        leads = np.tile(has_planes[:, None] - has_planes, (len(values), 1, 1))
        first, second = (trained[side] for side in np.triu_indices(len(trained), 1))
        leads[:, first, second] = -values if len(trained) == 2 else values
        leads[:, second, first] = -leads[:, first, second]
        first, second = np.triu_indices(count, 1)
        return leads[:, first, second]

    @fitted_attribute
    def n_iter_(self) -> Any:
        """The iterations of each subproblem."""
        return np.array([problem["iterations"] for problem in self.report_["problems"]], np.int32)

    @fitted_attribute
    def margin_(self) -> float:
        """The width 2/‖w‖ of a two-class model's margin, in the kernel's space."""
        if len(self._model.trained_classes) != 2:
            raise AttributeError("margin_ is only available with two classes")
        return self._model.margins[0]

    def _has_pairs(self) -> bool:
        return bool(self._option("multiclass") != "ova")

    def _duals(self) -> Floats:
        """With pairs, a column has a vector's dual variable against each of the other classes."""
        if not self._has_pairs():
            return super()._duals()
        class_count = len(self._model.trained_classes)
        owners = self._with_duals().support_classes()
        table = np.zeros((class_count - 1, len(owners)))
        pairs = itertools.combinations(range(class_count), 2)
        for (first, second), (positions, alphas) in zip(pairs, self._model.duals()):
            table[np.where(owners[positions] == first, second - 1, first), positions] = alphas
        return table

    def _note_training(self, data: _core.Dataset, targets: _labels.Labels) -> None:
        super()._note_training(data, targets)
        if self.class_weight == "balanced":
            weights = data.sample_weight
            totals = np.bincount(targets.codes, weights if len(weights) else None)
            share = totals.sum() / np.count_nonzero(totals)
            self.class_weight_ = np.divide(share, totals, np.zeros(len(totals)), where=totals > 0)
        else:
            given = self.class_weight if isinstance(self.class_weight, Mapping) else {}
            self.class_weight_ = np.array([given.get(one, 1) for one in targets.classes], float)


@parameters
class SVC(KernelClassifier):
    """Support vector machine, with the parameters and attributes of ``sklearn.svm.SVC``.

    ``C=float("inf")`` asks for a hard margin; classes that overlap then raise ``ValueError``.

    Examples
    --------
    >>> from twinplane import SVC
    >>> model = SVC(kernel="linear", C=float("inf")).fit([[0, 0], [0, 1], [3, 0]], [0, 0, 1])
    >>> model.predict([[1, 5], [2, 5]])
    array([0, 1])
    >>> round(model.margin_, 2)
    3.0
    """

    _method = "sklearn-svc"

    C: float = PRESET


@parameters
class NuSVC(KernelClassifier):
    """ν-SVM, with the parameters and attributes of ``sklearn.svm.NuSVC``.

    In place of ``C`` it takes ``nu``: at most that share of a pair's rows fall inside the margin,
    and at least that share are support vectors.

    Examples
    --------
    >>> from twinplane import NuSVC
    >>> NuSVC(nu=0.5).fit([[0], [1], [4], [5]], [0, 0, 1, 1]).predict([[2], [3]])
    array([0, 1])
    """

    _method = "sklearn-nu-svc"

    nu: float = PRESET


@parameters
class SVR(KernelMachine, PlaneRegressor):
    """Support vector regression, with the parameters and attributes of ``sklearn.svm.SVR``.

    An error within ``epsilon`` costs nothing, and a larger one costs ``C`` for each unit.

    Examples
    --------
    >>> from twinplane import SVR
    >>> SVR(kernel="linear", C=10).fit([[0], [1], [2]], [1, 3, 5]).predict([[1.5]]).round(2)
    array([3.95])
    """

    _method = "sklearn-svr"

    C: float = PRESET
    epsilon: float = PRESET


@parameters
class NuSVR(KernelMachine, PlaneRegressor):
    """ν-regression, with the parameters and attributes of ``sklearn.svm.NuSVR``.

    It chooses its own tube, so that at most the share ``nu`` of the rows lie outside it.

    Examples
    --------
    >>> from twinplane import NuSVR
    >>> NuSVR(kernel="linear", C=10).fit([[0], [1], [2]], [1, 3, 5]).predict([[1.5]]).round(1)
    array([4.])
    """

    _method = "sklearn-nu-svr"

    C: float = PRESET
    nu: float = PRESET


@parameters
class OneClassSVM(KernelMachine, PlaneDetector):
    """One-class SVM, with the parameters and attributes of ``sklearn.svm.OneClassSVM``.

    It finds a region that leaves out at most the share ``nu`` of the training rows.

    Examples
    --------
    >>> from twinplane import OneClassSVM
    >>> OneClassSVM(nu=0.1, gamma=0.1).fit([[0], [1], [2], [3]]).predict([[1.5], [9]])
    array([ 1, -1])
    """

    _method = "sklearn-one-class"

    nu: float = PRESET

    def score_samples(self, X: Any) -> Floats:
        """How normal each row of ``X`` is, before the threshold ``offset_`` is taken off."""
        return self.decision_function(X) + self.offset_

    @fitted_attribute
    def offset_(self) -> Floats:
        """The ``score_samples`` below which a row is an outlier."""
        return -self.intercept_
