"""The command line's ``tune``, as a scikit-learn search."""

import numbers
import time
import warnings
from collections.abc import Mapping
from typing import Any, ClassVar

import numpy as np
from numpy.typing import NDArray
from sklearn.base import clone, is_classifier, is_outlier_detector
from sklearn.metrics import get_scorer
from sklearn.model_selection import ParameterGrid, check_cv
from sklearn.pipeline import Pipeline

from . import _core, _data, _labels, _options, _run, _scorers
from ._base import PlaneEstimator
from ._kernels import FunctionKernel
from ._search import GridSearchCV, Search, grid, watching
from ._types import Seed


class RaceSearchCV(GridSearchCV):
    """Tunes one of twinplane's estimators, giving rows and folds only to points that may still win.

    It tries the grid on a few rows, and then the survivors and their neighbours on more. When the
    best point lies on the edge it goes on, so ``C``, ``theta``, ``nu``, ``gamma`` and ``sigma`` may
    end past the ends of ``param_grid``; ``GridSearchCV`` keeps to it.

    Parameters
    ----------
    estimator : object
        One of twinplane's, alone or after ``Pipeline`` steps that need no ``y``. Those steps are
        fitted once for the search, on all rows. For ``OneClassSVM``, ``y`` is 1 for a normal row
        and -1 for an outlier.
    param_grid : dict of lists, or a list of such dicts, default=None
        The values to race. By default, those of ``twinplane tune`` for each of ``C``, ``theta``,
        ``nu`` and ``gamma`` that the estimator has at its default.
    scoring : str, default=None
        One of the command line's metrics, under that name or scikit-learn's. By default accuracy,
        or R² for a regressor. A loss is negated, as always in scikit-learn.
    cv : int, splitter or iterable of splits, default=10
        The folds of the last round. A number gives stratified folds that keep ``groups``, and the
        copies of a row, together.
    refit : bool, default=True
        Whether to fit the best point on all rows.
    random_state : int, default=0
        The seed of the folds and of the samples of rows.
    n_jobs : int, default=None
        The threads. By default, the estimator's.
    time_limit : float, default=None
        Seconds for the search, and as many again for the final fit.
    verbose : int, default=0
        Above 0, show progress on standard error.

    Attributes
    ----------
    best_params_, best_estimator_, best_index_, best_score_, scorer_, refit_time_
        As in ``GridSearchCV``.
    expected_score_ : float
        The score to expect on new rows. Unlike ``best_score_``, it is corrected for the luck that
        helped the best point win.
    expected_interval_ : tuple of two floats
        Its 95% interval.
    cv_results_ : dict of arrays
        Each point that was tried, as of the last round that it ran in: ``params``, ``param_*``,
        ``mean_test_score``, ``std_test_score``, ``rank_test_score``, and that round's ``iter``,
        ``n_resources`` (training rows) and ``n_splits``. Means compare only within a round.
    notes_ : list of str
        Such as that the best point lies past the edge of the grid.

    Examples
    --------
    >>> from sklearn.datasets import load_wine
    >>> from twinplane import RaceSearchCV, TwinSVC
    >>> search = RaceSearchCV(TwinSVC()).fit(*load_wine(return_X_y=True))
    >>> sorted(search.best_params_), search.expected_score_ > 0.95
    (['C', 'gamma', 'theta'], True)
    """

    return_train_score = False
    _parameter_constraints: ClassVar[dict[str, Any]] = {}  # The library checks the values.

    def __init__(
        self,
        estimator: Any,
        param_grid: Any = None,
        *,
        scoring: str | None = None,
        cv: Any = 10,
        refit: bool = True,
        random_state: Seed = 0,
        n_jobs: int | None = None,
        time_limit: float | None = None,
        verbose: int = 0,
    ) -> None:
        self.__dict__.update({name: value for name, value in locals().items() if name != "self"})

    def _check_scorers_accept_sample_weight(self) -> bool:
        return False  # The library weighs the test rows itself, with no scorer.

    def _own_search(self, y: Any, routed: Any) -> Search:
        _labels.require_given(y)
        return self._race

    def _race(self, sample: grid.Sample, split: dict[str, Any], root: watching.Task) -> None:
        model, rows = self._last_step(sample.X)
        per_row = sample.per_row | {"groups": split.get("groups")}
        data, targets = clone(model)._training_data(rows, sample.y, **per_row)
        if data.rows == 1:
            raise ValueError("cross-validation needs two rows or more, and X has 1 sample")
        if is_outlier_detector(model):
            _data.add_targets(data, _labels.encode(sample.y))
        classes = _labels.classes_of(targets)
        folds: Any = 10 if self.cv is None else self.cv
        if not isinstance(folds, numbers.Integral):
            splitter = check_cv(folds, sample.y, classifier=is_classifier(model))
            folds = grid.list_splits(splitter, sample, split)
        methods = self._methods(model, classes, rows)
        seed = _options.to_value("seed", self.random_state, classes)
        n_jobs, start = self.n_jobs or model.n_jobs, time.perf_counter()
        with _run.running("RaceSearchCV", n_jobs, self.verbose, self.time_limit, model) as run:
            found = _core.race(data, methods, folds, seed, self._metric(), run)
        self.search_time_ = time.perf_counter() - start
        for message in found["warnings"]:
            warnings.warn(message, UserWarning, stacklevel=4)
        self._record(found, model, classes)

    def _to_refit(self) -> Any:
        best, name = super()._to_refit(), f"{self._prefix()}time_limit"
        return best.set_params(**{name: best.get_params()[name] or self.time_limit})

    def _last_step(self, X: Any) -> tuple[PlaneEstimator, Any]:
        """Our estimator, and the rows as they reach it."""
        is_pipeline = isinstance(self.estimator, Pipeline)
        model = self.estimator[-1] if is_pipeline else self.estimator
        if not isinstance(model, PlaneEstimator):
            raise TypeError(
                f"RaceSearchCV tunes twinplane's estimators, and not a {type(model).__name__}; "
                "use GridSearchCV"
            )
        if not is_pipeline or len(self.estimator) == 1:
            return model, X
        try:
            # Without y, the steps cannot carry a test row's label into training.
            return model, clone(self.estimator[:-1]).fit_transform(X)
        except (TypeError, ValueError) as error:
            raise ValueError(
                f"the pipeline's earlier steps could not be fitted without y: {error}\n"
                "A step that needs y must be fitted in each fold, as GridSearchCV does"
            ) from error

    def _methods(self, model: PlaneEstimator, classes: NDArray[Any], X: Any) -> list[Any]:
        kernel = FunctionKernel.of(vars(model).get("kernel"), X, precomputes=False)
        settings = model._kernel_settings(classes, kernel)
        if self.param_grid is None:
            return [_core.MethodChoice(settings, {}, adds_defaults=True)]
        names = _options.parameter_names(model._method)
        # A function goes with the data, and so to every point.
        free = {option: name for option, name in names.items() if not callable(vars(model)[name])}
        options = {self._prefix() + name: option for option, name in free.items()}
        methods = []
        for given in ParameterGrid(self.param_grid).param_grid:
            if unknown := sorted(given.keys() - options.keys()):
                raise ValueError(f"param_grid has {unknown[0]!r}, but a race takes {list(options)}")
            axes = _options.to_axes({options[key]: given[key] for key in given}, classes)
            methods.append(_core.MethodChoice(settings, axes, adds_defaults=False))
        return methods

    def _metric(self) -> str:
        if not (isinstance(self.scoring, str | None) or self.scoring in _scorers.SCORERS.values()):
            raise ValueError(
                f"scoring must be one name, such as 'accuracy', not {self.scoring!r}; "
                "GridSearchCV takes any scorer"
            )
        return _scorers.METRICS.get(self.scoring, self.scoring or "")

    def _record(self, found: Mapping[str, Any], model: PlaneEstimator, classes: Any) -> None:
        labels = dict(zip(_labels.spell_classes(classes)[0], classes.tolist()))
        options, *columns = zip(*found["trials"])
        means, deviations, rounds, rows, folds = map(np.array, columns)
        calibrates = {"calibrate": True} if found["scoring"] == "log_loss" else {}
        named = (_options.to_parameters(model._method, one | calibrates, labels) for one in options)
        points = [{self._prefix() + name: value for name, value in one.items()} for one in named]
        sign, best = _scorers.sign_of(found["scoring"]), found["best"]
        order = np.lexsort((-sign * means, -rounds, np.arange(len(points)) != best))
        table = self._tabulate(points, ["score"], grid.Outcome(np.zeros((1, len(points), 1, 1))))
        self.cv_results_ = {
            **{key: one for key, one in table.items() if key.startswith("param")},
            "mean_test_score": sign * means,
            "std_test_score": deviations,
            "rank_test_score": order.argsort().astype(np.int32) + 1,
            "iter": rounds,
            "n_resources": rows,
            "n_splits": folds,
        }
        self.best_index_, self.best_params_ = best, points[best]
        self.best_score_ = sign * means[best]
        self.expected_score_, *interval = (sign * one for one in found["expected"])
        self.expected_interval_ = tuple(sorted(interval))
        self.notes_, self.n_splits_ = found["notes"], int(folds[best])
        self.multimetric_ = False
        self.scorer_ = get_scorer(_scorers.SCORERS[found["scoring"]])
