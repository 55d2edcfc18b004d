"""The estimators of a study, in a form that can be sent to other machines."""

import inspect
import io
import pickle
import sys
import time
import types
import uuid
import warnings
from collections.abc import Mapping
from typing import Any, NamedTuple

import joblib
import numpy as np
from numpy.typing import NDArray
from sklearn.base import clone, is_outlier_detector, is_regressor
from sklearn.model_selection import GridSearchCV, ParameterGrid
from sklearn.pipeline import Pipeline
from sklearn.utils import _safe_indexing
from sklearn.utils.validation import has_fit_parameter

from .. import _core, _data, _labels, _methods, _options, _run
from .._core import Task
from .._search.grid import Group
from .._types import Floats, Positions
from .data import Plan, Rows


def listed(value: Any) -> list[Any]:
    if isinstance(value, np.ndarray):
        return list(value.ravel().tolist())
    return list(value) if isinstance(value, list | tuple | range) else [value]


def _with_grid(given: Any) -> tuple[Any, Any]:
    if isinstance(given, GridSearchCV):
        return given.estimator, given.param_grid
    return given if isinstance(given, tuple) else (given, None)


def named_estimators(estimators: Any) -> dict[str, Any]:
    if isinstance(estimators, Mapping):
        return {str(name): one for name, one in estimators.items()}
    named: dict[str, Any] = {}
    for at, one in enumerate([estimators] if isinstance(estimators, str) else estimators, 1):
        model = _with_grid(one)[0]
        name = model if isinstance(model, str) else vars(model).get("_method", type(model).__name__)
        named[f"{name} ({at})" if name in named else name] = one
    return named


def _is_free(estimator: Any, name: str) -> bool:
    """Whether the estimator has this parameter, and at its default."""
    if type(estimator) in _methods.ESTIMATORS:
        defaults = _methods.method(estimator._method).get_params()
    else:
        parameters = inspect.signature(type(estimator)).parameters
        defaults = {key: one.default for key, one in parameters.items() if key != "scale"}
    return name in defaults and bool(np.array_equal(getattr(estimator, name), defaults[name]))


class Method:
    """An estimator and its grid. Without one, ours search as ``twinplane compare`` does."""

    def __init__(
        self, given: Any, plan: Plan, shared: Mapping[str, Any], own: Mapping[str, Any]
    ) -> None:
        estimator, grid = _with_grid(given)
        estimator = _methods.method(estimator) if isinstance(estimator, str) else clone(estimator)
        points = list(ParameterGrid(grid or {}))
        taken = {name for point in points for name in point} | own.keys()
        widths = {name for name in ("gamma", "sigma") if name in estimator.get_params()}
        if any(name in taken or not _is_free(estimator, name) for name in widths):
            taken |= widths
        free = {
            name: shared[name] for name in shared if name not in taken and _is_free(estimator, name)
        }
        self._options = {name: listed(value) for name, value in (free | dict(own)).items()}
        axes = {name: values for name, values in self._options.items() if len(values) != 1}
        estimator.set_params(
            **{name: self._options[name][0] for name in self._options.keys() - axes}
        )
        points = [point | more for point in points for more in ParameterGrid(axes)]
        self._summary = " ".join(repr(estimator).split())

        is_own_class = type(estimator) in _methods.ESTIMATORS
        self._membership = vars(estimator).get("membership") if is_own_class else None
        self.is_ours = Group(None, estimator, dict(enumerate(points))).is_shareable()
        self.task = Task.regress if is_regressor(estimator) else Task.classify
        self.task = Task.novelty if is_outlier_detector(estimator) else self.task
        self._takes_own_rows = (
            is_own_class or shared["scale"] is None or isinstance(estimator, Pipeline)
        )
        unseeded = (None, 0) if self.is_ours else (None,)
        for name, value in estimator.get_params().items():
            if name.rpartition("__")[2] == "random_state" and value in unseeded:
                estimator.set_params(**{name: plan["random_state"]})
        self.estimator, self._plan = estimator, plan
        self._points = None if grid is None and self.is_ours else points
        # A slip in a parameter's name is the caller's to mend, and no result of the study.
        for point in {tuple(point): point for point in points}.values():
            clone(estimator).set_params(**clone(point, safe=False))

    def describe(self, scale: str) -> str:
        if not self.is_ours:
            return self._summary + ", on the rows as they were given" * self._takes_own_rows
        text = _core.describe_method(self._choice(np.empty(0)).settings, scale)
        named = getattr(self._membership, "__name__", "a function")
        return f"{text}; membership by {named}" if callable(self._membership) else text

    def identity(self, rows: Rows) -> str:
        """Text that changes with all that the results depend on and the library cannot see."""
        if self.is_ours and not callable(self._membership):
            return ""
        own = (self.estimator, self._points, self._takes_own_rows)
        return f"{_fingerprint(own)} {joblib.hash(rows)}"

    def experiment(self, rows: Rows) -> _core.Experiment:
        if self.is_ours and rows.refusal:
            raise ValueError(rows.refusal)
        data, classes = rows.data.view(), _labels.classes_of(rows.data.targets)
        if self.is_ours and callable(self._membership):
            X = rows.data.X if rows.given is None else rows.given
            _data.add_membership(data, self._membership, X, classes, raises=False)
        plan = _core.StudyPlan(self._plan)
        if self._points is None:
            return _core.Experiment(data, plan, [self._choice(classes)])
        shown = [{name: _shown(value) for name, value in point.items()} for point in self._points]
        if self.is_ours:
            settings = [self.estimator._settings(classes, point) for point in self._points]
            return _core.Experiment(data, plan, shown, settings, None)
        scale = None if self._takes_own_rows or rows.refusal else self._plan["scale"]
        fit = _ForeignFit(self.estimator, self._points, rows, data, scale, self.task)
        return _core.Experiment(data, plan, shown, [], fit.run)

    def running(self, title: str = "", n_jobs: int | None = None, verbose: int = 0) -> Any:
        seconds, memory = self._plan["time_limit"], int(self._plan["memory"] or 0)
        ours = self.estimator if self.is_ours else None
        return _run.running(title, n_jobs, verbose, seconds, ours, memory)

    def _choice(self, classes: NDArray[Any]) -> _core.MethodChoice:
        given = {
            option: values
            for option, name in _options.parameter_names(self.estimator._method).items()
            if (values := self._options.get(name)) and not callable(values[0])
        }
        axes = _options.to_axes(given, classes)
        return _core.MethodChoice(self.estimator._settings(classes), axes, adds_defaults=True)


def run_fold(method: Method, rows: Rows, fold: int) -> str:
    """One task of a study."""
    with method.running() as run:
        return method.experiment(rows).run_fold(fold, run)


def _shown(value: object) -> bool | float | str:
    value = value.item() if isinstance(value, np.generic) else value
    if isinstance(value, types.FunctionType):
        return value.__name__
    if isinstance(value, bool | str):
        return value
    return float(value) if isinstance(value, int | float) else " ".join(repr(value).split())


class _ForeignFit(NamedTuple):
    """Fits and predicts for the library, which does the tuning and the scoring."""

    estimator: Any
    points: list[dict[str, Any]]
    rows: Rows
    data: _core.Dataset
    scale: str | None  # None for the caller's own rows.
    task: Task

    def run(self, point: int, train: Positions, test: Positions, codes: Any) -> Any:
        try:
            model = clone(self.estimator).set_params(**clone(self.points[point], safe=False))
            X_train, X_test = self._split(train, test)
            classes = _labels.classes_of(self.rows.data.targets)
            y: Any = self.rows.data.targets if self.task is Task.regress else classes[codes]
            per_row = self._per_row(model, train)
            with warnings.catch_warnings(record=True) as caught:
                warnings.simplefilter("always", UserWarning)
                start = time.perf_counter()
                model.fit(X_train, None if self.task is Task.novelty else y[train], **per_row)
                fitted = time.perf_counter()
                answers = np.reshape(model.predict(X_test), len(test))
                seconds = (fitted - start, time.perf_counter() - fitted)
            messages = list(dict.fromkeys(" ".join(str(one.message).split()) for one in caught))
            return *self._prediction(model, X_test, answers, classes), messages, *seconds
        except Exception as error:
            return f"{type(error).__name__}: {error}"

    def _per_row(self, model: Any, train: Positions) -> dict[str, Any]:
        """A model that cannot take sample weights fails, since it would learn from other data."""
        name, last = model.steps[-1] if isinstance(model, Pipeline) else ("", model)
        return {
            f"{name}__{key}" if name else key: values[train]
            for key, values in self.rows.data.per_row.items()
            if key == "sample_weight" or (key != "groups" and has_fit_parameter(last, key))
        }

    def _split(self, train: Positions, test: Positions) -> Any:
        if self.scale is None and self.rows.given is not None:
            return [_safe_indexing(self.rows.given, rows) for rows in (train, test)]
        return _core.prepared_rows(self.data, train, test, self.scale or "none")

    def _prediction(self, model: Any, X: Any, answers: Any, classes: Any) -> tuple[Any, ...]:
        """The classes, scores, probabilities and values; empty where the model has none."""
        none = np.empty((0, 0))
        if self.task is Task.regress:
            return np.empty(0, np.int32), none, none, answers.astype(np.float64)
        if self.task is Task.novelty:
            scores = np.ascontiguousarray(model.decision_function(X), np.float64)[:, None]
            return (answers > 0).astype(np.int32), scores, none, np.empty(0)
        shares = _by_class(model, "predict_proba", X, classes, 0)
        scores = _by_class(model, "decision_function", X, classes, np.finfo(float).min)
        scores = scores if scores.size else shares
        scores = np.ascontiguousarray(scores[:, 1:] if len(classes) == 2 else scores)
        return _labels.encode_among(classes, answers), scores, shares, np.empty(0)


def _by_class(model: Any, name: str, X: Any, classes: Any, absent: float) -> Floats:
    """What the model's method of this name gives, with a column for every class of the data."""
    if hasattr(model, name) and hasattr(model, "classes_"):
        own = np.asarray(getattr(model, name)(X), np.float64)
        own = np.column_stack([-own, own]) if own.ndim == 1 else own
        by_pairs = getattr(model, "decision_function_shape", "") == "ovo" and "proba" not in name
        if own.shape[1] == len(model.classes_) and not (by_pairs and own.shape[1] > 2):
            table = np.full((len(own), len(classes)), absent, np.float64)
            table[:, _labels.encode_among(classes, model.classes_)] = np.nan_to_num(own)
            return table
    return np.empty((0, 0))


def _fingerprint(value: object) -> str:
    """A hash of ``value`` and the versions of its code.

    Code outside an installed package may have been edited since the last run, so it never matches.
    """
    packages = set()

    class Finder(pickle.Pickler):
        def reducer_override(self, part: object) -> Any:
            if isinstance(part, type | types.FunctionType):
                packages.add(part.__module__.partition(".")[0])
            return NotImplemented

    try:
        Finder(io.BytesIO()).dump(value)
    except (pickle.PicklingError, AttributeError, TypeError):
        return uuid.uuid4().hex
    versions = {}
    for name in sorted(packages - sys.stdlib_module_names - {"twinplane"}):
        package = sys.modules[name]
        if "-packages/" not in str(getattr(package, "__file__", "")).replace("\\", "/"):
            return uuid.uuid4().hex
        versions[name] = getattr(package, "__version__", uuid.uuid4().hex)
    return str(joblib.hash((value, versions)))
