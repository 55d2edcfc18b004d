"""The twin SVM family: each class has planes of its own."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from sklearn.exceptions import NotFittedError
from sklearn.utils.metaestimators import available_if

from . import _batches, _core, _data, _labels
from ._base import Fitted, PlaneEstimator, fitted_attribute, warn_about
from ._parameters import PRESET, Iterative, WithKernel, parameters
from ._support import WithSupportVectors
from ._tasks import PlaneClassifier, PlaneRegressor
from ._types import Floats, Membership, PerClass, Self


@parameters
class TwinEstimator(WithKernel, PlaneEstimator):
    """An estimator whose answer combines planes, which ``coef_`` and ``intercept_`` do too."""

    landmarks: int | str = PRESET

    @fitted_attribute
    def plane_coef_(self) -> Floats:
        """The weights of a linear model, a row for each plane, in the units of ``X``."""
        weights: Floats = self._weights("plane_coef_").toarray()
        return weights

    @fitted_attribute
    def plane_intercept_(self) -> Floats:
        """The bias of each plane."""
        return self._model.bias()

    @fitted_attribute
    def coef_(self) -> Floats:
        """As in scikit-learn, where the answer is linear in ``X``; else absent.

        ``X @ coef_.T + intercept_`` is a regression's prediction, or ``decision_function`` of two
        classes. With more it has a column for each pair, or under ``"ova"`` and ``"avo"`` each
        class. A classifier needs ``decision="value"``.
        """
        return self._combine(self._weights("coef_").toarray(), 0)

    @fitted_attribute
    def intercept_(self) -> Floats:
        """The constant term of each score, where those are linear in the planes' values."""
        return self._combine(self.plane_intercept_, 1)

    def _takes_tables(self) -> bool:
        return True

    def _combine(self, planes: Floats, constant: int) -> Floats:
        """The same part of the scores. ``constant`` is 1 for the part that multiplies no column."""
        raise NotImplementedError


@parameters
class TwinClassifier(TwinEstimator, PlaneClassifier):
    """A classifier that gives a row to the class whose plane is nearest."""

    multiclass: str = PRESET
    theta: PerClass = PRESET

    def _combine(self, planes: Floats, constant: int) -> Floats:
        strategy, classes = self._option("multiclass"), len(self._model.trained_classes)
        is_signed = self._option("decision") == "value" and self._option("directions", 1) == 1
        if not is_signed or (strategy == "ksvc" and classes > 2):
            raise AttributeError(
                "this model's rule is not linear in its planes, so it has no coef_ or intercept_; "
                "see plane_coef_ and plane_intercept_"
            )
        if len(self.classes_) == 2:
            # The model's own rule has the sign, and the sigmoid of a calibrated model.
            step = 2.0**-6
            at_zero, at_step = self._model.answer(np.array([[0, 0], [step, 0]]))[1][:, 0]
            scores: Floats = (at_step - at_zero) / step * (planes[:1] - planes[1:])
            return scores + constant * float(at_zero)
        if classes > 2 and strategy in ("ovo", "dag"):
            return planes[1::2] - planes[::2]
        leads = planes[1:] - planes[:1] if classes == 2 else planes
        return leads if strategy == "avo" else -leads


@parameters
class WithFarLoss(Iterative, TwinClassifier, WithSupportVectors):
    """A twin that pays for each far row that falls short of its target."""

    loss: str = PRESET
    C: PerClass = PRESET
    C_rest: float | None = PRESET
    epsilon: float = PRESET
    smoothing: float = PRESET
    decision: str = PRESET
    solver: str = PRESET
    omega: float = PRESET


def _learns_from_batches(estimator: "TwinSVC") -> bool:
    state = vars(estimator)
    if state["loss"] not in ("auto", "squared") or state["probability"]:
        raise AttributeError("partial_fit needs loss='squared' and probability=False")
    if callable(state["membership"]):
        raise AttributeError("partial_fit cannot take a membership, which needs all rows at once")
    if "_state" in state and "_stream" not in state:
        raise AttributeError(
            "this model did not come from partial_fit, so it has no sums to add to; "
            "give every batch to partial_fit, the first one too"
        )
    return True


@parameters
class TwinSVC(WithFarLoss):
    """Twin support vector machine.

    Each plane passes near the rows of one side and keeps those of the other at a distance. By
    default small data takes squared losses, and so a few linear systems; larger data takes a tube
    and the hinge, and so sparse planes at the SVM's speed.

    ``membership`` may also be a function ``membership(X, y)`` that returns a ``far_weight`` for
    each row. It gets the training rows of each fit or fold, unscaled, as they were given.

    Examples
    --------
    >>> from sklearn.datasets import load_wine
    >>> from twinplane import TwinSVC
    >>> X, y = load_wine(return_X_y=True)
    >>> model = TwinSVC().fit(X, y)
    >>> model.predict(X[[0, 100, 170]])
    array([0, 1, 2])
    >>> model.plane_values(X).shape
    (178, 6)
    """

    _method = "twin"

    near_loss: str = PRESET
    ridge: str = PRESET
    tube: float = PRESET
    tau: float = PRESET
    dead_zone: float = PRESET
    membership: str | Membership | None = PRESET
    energy: PerClass = PRESET

    def fit(
        self,
        X: Any,
        y: Any,
        sample_weight: Any = None,
        *,
        far_weight: Any = None,
        far_target: Any = None,
    ) -> Self:
        """Train the model.

        Parameters
        ----------
        X : array-like, DataFrame or sparse matrix of shape (n_samples, n_features)
            The rows. They are never changed.
        y : array-like of shape (n_samples,)
            The labels: whole numbers, text, or anything else that can be sorted.
        sample_weight : array-like of shape (n_samples,), default=None
            Counts: a weight of 2 is the row given twice, and 0 is the row left out.
        far_weight : array-like of shape (n_samples,), default=None
            Multiplies a row's loss where it is a far row, and not where it is a near one.
        far_target : array-like of shape (n_samples,), default=None
            The value that a plane is to reach on that row where it is a far row, in place of 1.
        """
        far = {"far_weight": far_weight, "far_target": far_target}
        return self._fit(X, y, sample_weight=sample_weight, **far)

    @available_if(_learns_from_batches)  # type: ignore[untyped-decorator]
    def partial_fit(self, X: Any, y: Any, classes: Any = None, sample_weight: Any = None) -> Self:
        """Add a batch of rows. It needs the squared loss, and is exact in any order of batches.

        The first batch fixes the scaler, gamma and the landmarks, so it should be a fair sample.
        It must come with ``classes``, the labels of all batches; any batch may lack some. The
        planes are solved when they are next used.
        """
        batch, classes = self._batch(X, y, classes, sample_weight)
        settings = self._settings(classes)
        with self._running() as run:
            stream = vars(self).get("_stream") or _batches.open_stream(batch, settings, run)
            self.__dict__.pop("_state", None)
            stream.add(batch, settings, run)
        self._stream, self.classes_ = stream, classes
        return self

    def _training_data(
        self, X: Any, y: Any, **per_row: Any
    ) -> tuple[_core.Dataset, _labels.Targets]:
        data, targets = super()._training_data(X, y, **per_row)
        if callable(self.membership):
            _data.add_membership(data, self.membership, X, _labels.classes_of(targets))
        return data, targets

    def _settings(self, classes: Any, changes: Mapping[str, Any] | None = None) -> _core.Settings:
        # A function goes with the data, and so stays out of the model.
        unnamed = {"membership": None} if callable(self.membership) else {}
        return super()._settings(classes, {**unnamed, **(changes or {})})

    def _fitted(self) -> Fitted:
        if "_state" not in vars(self) and "_stream" in vars(self):
            try:
                with self._running() as run:
                    model = self._stream.model(run)
            except ValueError as error:
                raise NotFittedError(f"the batches so far give no model: {error}") from None
            self._adopt(Fitted(model), self.classes_)
            warn_about(model)
        return super()._fitted()


@parameters
class ProjectionTwinSVC(WithFarLoss):
    """Projection twin SVM (Chen, Yang, Ye and Liang 2011).

    Each class gets a direction along which its own rows stay near their mean and the others lie
    far from it.

    Examples
    --------
    >>> from sklearn.datasets import load_wine
    >>> from twinplane import ProjectionTwinSVC
    >>> X, y = load_wine(return_X_y=True)
    >>> ProjectionTwinSVC(kernel="linear").fit(X, y).predict(X[[0, 100, 170]])
    array([0, 1, 2])
    """

    _method = "ptsvm"

    directions: int = PRESET


@parameters
class GEPSVC(TwinClassifier):
    """Generalised eigenvalue proximal SVM (Mangasarian and Wild 2006).

    Each plane minimises the ratio of its squared values on its own class to those on the others.

    Examples
    --------
    >>> from twinplane import GEPSVC
    >>> X = [[-2, -2], [-1, -1], [1, 1], [2, 2], [-2, 2], [-1, 1], [1, -1], [2, -2]]
    >>> y = ["rising"] * 4 + ["falling"] * 4
    >>> GEPSVC(kernel="linear").fit(X, y).predict([[5, 4], [5, -4]]).tolist()
    ['rising', 'falling']
    """

    _method = "gepsvm"


@parameters
class TwinSVR(Iterative, TwinEstimator, PlaneRegressor):
    """Twin support vector regression (Shao, Zhang, Yang, Jing and Deng 2013).

    It predicts the mean of two planes. Both fit the targets by least squares; one is also held
    below them and the other above, to within ``epsilon``.

    Examples
    --------
    >>> from sklearn.datasets import load_diabetes
    >>> from twinplane import TwinSVR
    >>> X, y = load_diabetes(return_X_y=True)
    >>> bool(TwinSVR(kernel="linear").fit(X, y).score(X, y) > 0.5)
    True
    """

    _method = "twin-svr"

    loss: str = PRESET
    ridge: str = PRESET
    C: float = PRESET
    theta: float = PRESET
    epsilon: float = PRESET

    def _combine(self, planes: Floats, constant: int) -> Floats:
        mean: Floats = planes.mean(axis=0, keepdims=True)
        return mean
