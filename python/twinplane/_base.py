"""What all the estimators share, whatever their task."""

import functools
import os
import warnings
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, ClassVar, Generic, TypeVar, cast

import numpy as np
from numpy.typing import NDArray
from scipy import sparse
from sklearn.base import BaseEstimator
from sklearn.exceptions import ConvergenceWarning, NotFittedError
from sklearn.utils.validation import check_array, validate_data

from . import _arrays, _core, _data, _labels, _options, _run, _tables
from ._drawing import Drawable
from ._kernels import FunctionKernel
from ._onnx import Exportable
from ._parameters import Common
from ._types import Floats, Prediction, Report, Self

T = TypeVar("T")


class fitted_attribute(property, Generic[T]):
    """A read-only attribute that is taken from the model on first use."""

    def __init__(self, compute: Callable[[Any], T]) -> None:
        @functools.wraps(compute)
        def get(estimator: "PlaneEstimator") -> Any:
            taken = estimator._fitted().taken
            if compute.__name__ not in taken:
                value: Any = compute(estimator)
                taken[compute.__name__] = value
                numbers = value.data if sparse.issparse(value) else value
                if isinstance(numbers, np.ndarray):
                    numbers.flags.writeable = False
            return taken[compute.__name__]

        super().__init__(get)
        self.__doc__ = compute.__doc__

    if TYPE_CHECKING:

        def __get__(self, instance: Any, owner: type | None = None, /) -> T: ...  # type: ignore[override]


@dataclass
class Fitted:
    """A model, and what has been derived from it."""

    model: _core.Model
    sparse: bool | None = None  # Whether matrices among the attributes are; None if unknown.
    kernel: FunctionKernel | None = None
    width: int | None = None  # Of the training rows; None for a loaded model.
    taken: dict[str, Any] = field(default_factory=dict)

    @functools.cached_property
    def table(self) -> _tables.TableReader | None:
        return _tables.TableReader(self.model) if self.model.schema.allows_missing else None

    def pack(self) -> tuple[Any, ...]:
        """As built-in types, which every pickle protocol writes and skops trusts."""
        return self.model.to_bytes(), self.sparse, self.kernel and tuple(self.kernel), self.width

    @staticmethod
    def unpack(model: bytes, sparse: bool | None, parts: Any, width: int | None) -> "Fitted":
        kernel = FunctionKernel(*parts) if parts else None
        called = kernel.of_blocks if kernel and kernel.basis is None else None
        return Fitted(_core.from_bytes(model, called), sparse, kernel, width)


class PlaneEstimator(Common, Drawable, Exportable, BaseEstimator):  # type: ignore[misc]
    """A scikit-learn estimator over one family of the library's methods.

    A subclass names its method and declares its parameters; ``twinplane.method`` may give an
    instance another method of the same family.
    """

    _method: str
    # Parameters that are here for scikit-learn's sake, with the values that they may have.
    _supported: ClassVar[Mapping[str, tuple[object, ...]]] = {}

    n_features_in_: int
    _state: Fitted

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        """Train the model.

        Parameters
        ----------
        X : array-like, DataFrame or sparse matrix of shape (n_samples, n_features)
            The rows. They are never changed.
        y : array-like of shape (n_samples,)
            A regressor's numbers, or a classifier's labels: whole numbers, text, or anything else
            that can be sorted.
        sample_weight : array-like of shape (n_samples,), default=None
            Counts: a weight of 2 is the row given twice, and 0 is the row left out.
        """
        return self._fit(X, y, sample_weight=sample_weight)

    def plane_values(self, X: Any) -> Floats:
        """Each plane's value for each row of ``X``, before any rule makes an answer of them.

        A classifier's planes are in class order, or by pairs in lexicographic order. Of a pair of
        twin planes, the first class's comes first.
        """
        return self._model.plane_values(self._rows(X), self._quiet_run())

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write the model file that ``twinplane.load``, the command line and C++ read."""
        if self._fitted().kernel:
            raise ValueError(
                "a model file holds no code, so it cannot hold a kernel that is a function; "
                "pickle the estimator, or use one of the named kernels"
            )
        self._model.save(path)

    @fitted_attribute
    def report_(self) -> Report:
        """Each subproblem's solver, stop, objective and gap, and every automatic choice."""
        return cast(Report, self._model.report())

    @fitted_attribute
    def n_iter_(self) -> Any:
        """The most iterations that a subproblem took. A direct solve counts as one."""
        return max([1, *(problem["iterations"] for problem in self.report_["problems"])])

    @fitted_attribute
    def intercept_(self) -> Floats:
        """The bias of each plane."""
        return self._model.bias()

    def _weights(self, attribute: str) -> Any:
        """A sparse row for each plane."""
        if self._option("kernel", "linear") != "linear":
            raise AttributeError(f"{attribute} is only available when using a linear kernel")
        return self._model.linear_weights()

    def _option(self, name: str, absent: object = None) -> Any:
        """What the model was fitted with, which ``set_params`` may since have changed."""
        value = self._model.settings.options().get(name, absent)
        if (name, value) == ("multiclass", "auto"):
            return self.report_["choices"].get(name, "ovo")
        return value

    def _targets(self, y: Any) -> _labels.Targets:
        """``y`` as the estimator's task reads it."""
        raise NotImplementedError

    def _training_data(
        self, X: Any, y: Any, **per_row: Any
    ) -> tuple[_core.Dataset, _labels.Targets]:
        """``per_row`` has the keywords of ``fit``, such as ``sample_weight``."""
        if self._takes_tables() and _tables.is_frame(X):
            validate_data(self, X, skip_check_array=True)
            X, schema, notes = _tables.learn_table(X, _data.label_name(y))
            for note in notes:
                warnings.warn(note, UserWarning, stacklevel=4)
        else:
            X, schema = _arrays.checked_array(self, X, reset=True), _data.schema_of(self, y)
        targets, per_row = self._targets(y), _data.checked_per_row(X.shape[0], **per_row)
        data = _data.Data(X, targets, per_row, schema).view()
        if "sample_weight" in per_row:
            _data.require_weight(per_row["sample_weight"], targets)
        return data, targets

    def _fit(self, X: Any, y: Any, **per_row: Any) -> Self:
        self._forget()
        kernel = FunctionKernel.of(vars(self).get("kernel"), X, precomputes=self._precomputes())
        data, targets = self._training_data(kernel.rows(X) if kernel else X, y, **per_row)
        classes = _labels.classes_of(targets)
        settings = self._kernel_settings(classes, kernel)
        with self._running() as run:
            model = _core.fit(data, settings, run)
        self._adopt(Fitted(model, data.is_sparse, kernel, self.n_features_in_), classes)
        self._note_training(data, targets)
        warn_about(model, self._at_limit(), stacklevel=4)
        return self

    def _at_limit(self) -> str:
        """How scikit-learn's estimator begins its warning at ``max_iter``; filters match on it."""
        return ""

    def _takes_tables(self) -> bool:
        """Whether a frame may have text and gaps. scikit-learn's look-alikes refuse those."""
        return "_method" in vars(self)

    def _kernel_settings(self, classes: Any, kernel: FunctionKernel | None) -> _core.Settings:
        if kernel is None:
            return self._settings(classes)
        if kernel.basis is None:
            return self._settings(classes, {"kernel": "rbf"}).with_kernel(kernel.of_blocks)
        return self._settings(classes, {"kernel": "precomputed"})

    def _precomputes(self) -> bool:
        """Whether a kernel that is a function is given all the rows at once, as they came."""
        return False

    def _note_training(self, data: _core.Dataset, targets: Any) -> None:
        """Set the attributes that come from the training rows, and are not in the model."""

    def _settings(
        self, classes: NDArray[Any], changes: Mapping[str, Any] | None = None
    ) -> _core.Settings:
        parameters = {**vars(self), **changes} if changes else vars(self)
        for name, values in self._supported.items():
            if parameters[name] not in values:
                raise ValueError(
                    f"twinplane's {type(self).__name__} does not support "
                    f"{name}={parameters[name]!r}; use {' or '.join(map(repr, values))}"
                )
        return _options.to_settings(self._method, parameters, classes)

    def _running(self) -> Any:
        return _run.running(type(self).__name__, self.n_jobs, self.verbose, self.time_limit, self)

    def _quiet_run(self) -> _core.Run:
        return _core.Run(_run.threads(self.n_jobs), 0.0, _run.device_of(self))

    def _forget(self) -> None:
        """Drop what was learnt, so that a fit that fails leaves no mixture of two fits."""
        if self.__sklearn_is_fitted__():
            for name in ("_state", "_stream", "classes_", "shape_fit_", "class_weight_"):
                self.__dict__.pop(name, None)

    def _adopt(self, state: Fitted, classes: NDArray[Any]) -> None:
        self._state = state

    def _fitted(self) -> Fitted:
        try:
            return self._state
        except AttributeError:
            raise NotFittedError(
                f"This {type(self).__name__} instance is not fitted yet. Call 'fit' first."
            ) from None

    @property
    def _model(self) -> _core.Model:
        return self._fitted().model

    def _rows(self, X: Any) -> _core.Dataset:
        state = self._fitted()
        if state.width is None and state.model.is_from_libsvm:  # It takes wider rows too.
            return _arrays.view(check_array(X, accept_sparse="csr", ensure_all_finite=False))
        if state.table:
            if state.width is not None:
                validate_data(self, X, reset=False, skip_check_array=True)
            return state.table.read(X, state.width)
        X = state.kernel.rows(X) if state.kernel else X
        return _arrays.view(_arrays.checked_array(self, X, reset=False))

    def _evaluate(self, X: Any) -> Prediction:
        return self._fitted().model.evaluate(self._rows(X), self._quiet_run())

    def __getstate__(self) -> dict[str, Any]:
        state = dict(super().__getstate__())
        return {**state, "_state": state["_state"].pack()} if "_state" in state else state

    def __setstate__(self, state: dict[str, Any]) -> None:
        super().__setstate__(state)
        if "_state" in state:
            self._state = Fitted.unpack(*state["_state"])

    def __sklearn_is_fitted__(self) -> bool:
        return "_state" in vars(self) or "_stream" in vars(self)

    def __sklearn_clone__(self) -> Self:
        clone: Self = super().__sklearn_clone__()
        if "_method" in vars(self):
            clone._method = self._method
        return clone

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.pairwise = vars(self).get("kernel") == "precomputed"
        tags.input_tags.sparse = True
        return tags


def warn_about(model: _core.Model, at_limit: str = "", stacklevel: int = 3) -> None:
    """Pass on the model's warnings to the caller of the function that fitted it."""
    # Without a tolerance, running to max_iter is what was asked for.
    if (shortfall := model.shortfall) and model.settings.options().get("tol") is not None:
        stops = {problem["stop"] for problem in model.report()["problems"]}
        shortfall = at_limit * ("iteration limit" in stops) + shortfall
        warnings.warn(shortfall, ConvergenceWarning, stacklevel=stacklevel)
    for message in model.warnings:
        warnings.warn(message, UserWarning, stacklevel=stacklevel)
