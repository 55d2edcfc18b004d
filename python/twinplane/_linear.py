"""Linear models, whose planes are weights and no support vectors."""

from collections.abc import Mapping
from dataclasses import field, replace
from typing import Any, ClassVar

from numpy.typing import NDArray

from . import _core
from ._base import Fitted, fitted_attribute
from ._parameters import PRESET, Iterative, parameters
from ._tasks import PlaneClassifier, PlaneRegressor
from ._types import Epoch, Floats, Self


@parameters
class LinearMachine(Iterative):
    C: float = PRESET
    fit_intercept: bool = PRESET
    intercept_scaling: float = PRESET
    dual: bool | str = "auto"


class LinearClassifier(PlaneClassifier):
    """What scikit-learn's linear classifiers share."""

    @fitted_attribute
    def coef_(self) -> Any:
        """The weights in the units of ``X``: a row for each class, or one for two classes."""
        weights = self._weights("coef_")
        return weights if self._fitted().sparse else weights.toarray()

    def sparsify(self) -> Self:
        """Give ``coef_`` as a CSR matrix from now on. Predictions do not change."""
        self._state = replace(self._fitted(), sparse=True, taken={})
        return self

    def densify(self) -> Self:
        """Give ``coef_`` as an array again."""
        self._state = replace(self._fitted(), sparse=False, taken={})
        return self

    def _adopt(self, state: Fitted, classes: NDArray[Any]) -> None:
        state.sparse = False  # Sparse rows too give a dense coef_.
        super()._adopt(state, classes)


@parameters
class LinearSVC(LinearMachine, LinearClassifier):
    """Linear SVM, with the objective, parameters and attributes of ``sklearn.svm.LinearSVC``.

    It picks its own solver, and stops on a certified duality gap.

    Examples
    --------
    >>> from twinplane import LinearSVC
    >>> LinearSVC().fit([[-1.0], [1.0]], ["no", "yes"]).coef_.round(2)
    array([[0.8]])
    """

    _method = "sklearn-linear-svc"
    _supported: ClassVar = {"dual": ("auto", True, False), "multi_class": ("ovr", "crammer_singer")}

    penalty: str = field(default=PRESET, kw_only=False)
    loss: str = field(default=PRESET, kw_only=False)
    multi_class: str = PRESET

    def _settings(
        self, classes: NDArray[Any], changes: Mapping[str, Any] | None = None
    ) -> _core.Settings:
        given = {**vars(self), **changes} if changes else vars(self)
        if (given["penalty"], given["loss"], given["multi_class"]) == ("l1", "hinge", "ovr"):
            raise ValueError(
                "Unsupported set of arguments: penalty='l1' with loss='hinge', "
                f"dual={given['dual']}; use loss='squared_hinge' or penalty='l2'"
            )
        return super()._settings(classes, changes)


@parameters
class LinearSVR(LinearMachine, PlaneRegressor):
    """Linear regression, with the objective and parameters of ``sklearn.svm.LinearSVR``.

    It picks its own solver, and stops on a certified duality gap.

    Examples
    --------
    >>> from twinplane import LinearSVR
    >>> LinearSVR(C=10).fit([[0], [1], [2]], [1, 3, 5]).coef_.round(2)
    array([2.])
    """

    _method = "sklearn-linear-svr"
    _supported: ClassVar = {"dual": ("auto", True, False)}

    loss: str = PRESET
    epsilon: float = PRESET

    @fitted_attribute
    def coef_(self) -> Floats:
        """The weight of each column, in the units of ``X`` and ``y``."""
        weights: Floats = self._weights("coef_").toarray()[0]
        return weights


@parameters
class Perceptron(LinearClassifier):
    """Perceptron, with the parameters and attributes of ``sklearn.linear_model.Perceptron``.

    By default it keeps the weights of its best epoch, where scikit-learn keeps the last.

    Examples
    --------
    >>> from twinplane import Perceptron
    >>> model = Perceptron(shuffle=False).fit([[-1.0], [1.0]], ["no", "yes"])
    >>> [epoch["updates"] for epoch in model.history_]
    [2, 0]
    """

    _method = "perceptron"
    _supported: ClassVar = {"penalty": (None,), "early_stopping": (False,), "warm_start": (False,)}

    eta0: float = PRESET
    keep: str = PRESET
    shuffle: bool = PRESET
    fit_intercept: bool = PRESET
    tol: float | None = PRESET
    max_iter: int = PRESET
    n_iter_no_change: int | str = PRESET
    penalty: None = None
    alpha: float = 1e-4
    l1_ratio: float = 0.15
    early_stopping: bool = False
    validation_fraction: float = 0.1
    warm_start: bool = False

    def partial_fit(self, X: Any, y: Any, classes: Any = None, sample_weight: Any = None) -> Self:
        """Run one epoch on these rows from the present weights, and keep the last weights.

        The first batch fixes the scaling, and must come with ``classes``, the labels of all
        batches. A sample weight is the size of its row's update.
        """
        previous = self._model if self.__sklearn_is_fitted__() else None
        if previous and previous.schema.allows_missing:
            raise ValueError("partial_fit cannot go on from a model that takes text and gaps")
        batch, classes = self._batch(X, y, classes, sample_weight)
        with self._running() as run:
            model = _core.continue_perceptron(batch.view(), self._settings(classes), previous, run)
        self._adopt(Fitted(model), classes)
        return self

    @fitted_attribute
    def history_(self) -> list[Epoch] | list[list[Epoch]]:
        """The ``updates`` and ``error_rate`` of each epoch; for several classes, a list each."""
        histories = [problem["history"] for problem in self.report_["problems"]]
        return histories[0] if len(histories) == 1 else histories
