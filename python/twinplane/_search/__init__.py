"""A grid search that shares work between candidates, and all that a race has in common with it."""

import contextlib
import functools
import time
import warnings
from collections.abc import Callable, Iterator
from typing import Any, TypeAlias

import numpy as np
import sklearn
from sklearn import model_selection
from sklearn.base import clone, is_classifier
from sklearn.exceptions import ConvergenceWarning, FitFailedWarning
from sklearn.metrics import check_scoring
from sklearn.pipeline import Pipeline
from sklearn.utils import indexable
from sklearn.utils.validation import has_fit_parameter

from .. import _data, _scorers
from .._types import Floats, Self
from . import grid, watching

# Takes the sample, the splitter's keywords and the callbacks' task. Sets the results and the best.
Search: TypeAlias = Callable[[grid.Sample, dict[str, Any], watching.Task], None]


class GridSearchCV(model_selection.GridSearchCV):  # type: ignore[misc]
    """scikit-learn's ``GridSearchCV``, sharing the work that candidates have in common.

    The parameters, attributes and results are those of
    :class:`sklearn.model_selection.GridSearchCV`. Kernels and factorisations are shared when the
    estimator is one of twinplane's, alone or at the end of a ``Pipeline``, and the scoring is by
    name or from ``make_scorer``. Every other search is left to scikit-learn. ``scoring`` also
    takes the command line's names, such as ``"g_mean"`` (the geometric mean of the classes'
    recalls) and ``"rmse"``; a loss is negated, as always in scikit-learn.

    Attributes
    ----------
    shared_work_ : bool
        Whether the search shared work. If so, the times in ``cv_results_`` are the whole search's,
        divided evenly.

    Examples
    --------
    >>> from sklearn.datasets import load_wine
    >>> from twinplane import GridSearchCV, TwinSVC
    >>> X, y = load_wine(return_X_y=True)
    >>> grid = [2.0**power for power in range(-8, 9)]
    >>> search = GridSearchCV(TwinSVC(), {"C": grid, "theta": grid}, cv=10).fit(X, y)
    >>> len(search.cv_results_["params"]), bool(search.best_score_ > 0.98)
    (289, True)
    """

    scoring: Any

    def fit(self, X: Any, y: Any = None, **params: Any) -> Self:
        """Search for the best parameters, then fit them on all rows.

        ``params``, such as ``sample_weight`` and ``groups``, go to the estimator, the splitter and
        the scorer.
        """
        with self._standard_scoring():
            self._validate_params()
            routed = self._get_routed_params_for_fit(params)
            search = self._own_search(y, routed)
            self.shared_work_ = search is not None
            if search is None:
                super().fit(X, y, **params)
            elif watching.has_callbacks(self):
                from sklearn.callback import with_callbacks  # Older releases have no callbacks.

                with_callbacks(GridSearchCV._run)(self, search, X, y, routed)
            else:
                self._run(search, X, y, routed)
        return self

    def get_metadata_routing(self) -> Any:
        """Say where metadata goes: to the estimator, the splitter and the scorer."""
        with self._standard_scoring():
            return super().get_metadata_routing()

    @contextlib.contextmanager
    def _standard_scoring(self) -> Iterator[None]:
        given = self.scoring
        self.scoring = _scorers.for_scikit_learn(given)
        try:
            yield
        finally:
            self.scoring = given

    def _run(self, search: Search, X: Any, y: Any, routed: Any) -> None:
        X, y = indexable(X, y)
        scored = _data.checked_per_row(len(y), **routed.scorer.score)
        sample = grid.Sample(X, y, self._per_row(routed), scored.get("sample_weight"))
        with watching.Task.of_fit(self, sample) as root:
            search(sample, routed.splitter.split, root)
            if self.refit:
                with root.subtask("refit-with-best-params", sample):
                    best = self._to_refit()
                    start = time.perf_counter()
                    self.best_estimator_ = best.fit(X, y, **routed.estimator.fit)
                    self.refit_time_ = time.perf_counter() - start
                self.__dict__.pop("feature_names_in_", None)
                if hasattr(best, "feature_names_in_"):
                    self.feature_names_in_ = best.feature_names_in_

    def _to_refit(self) -> Any:
        return clone(self.estimator).set_params(**clone(self.best_params_, safe=False))

    def _prefix(self) -> str:
        """What the parameters of the last step begin with."""
        steps = self.estimator.steps if isinstance(self.estimator, Pipeline) else []
        return f"{steps[-1][0]}__" if steps else ""

    def _per_row(self, routed: Any) -> dict[str, Any]:
        """The keywords of ``fit``, as the last step names them; other steps' keep their prefix."""
        given = routed.estimator.fit.items()
        return {name.removeprefix(self._prefix()): one for name, one in given if one is not None}

    def _own_search(self, y: Any, routed: Any) -> Search | None:
        """None for a search that is scikit-learn's to run or to refuse."""
        self._get_scorers()  # It checks that refit suits the scoring.
        points = list(model_selection.ParameterGrid(self.param_grid))
        groups = grid.group_candidates(self.estimator, points)
        scorers = _scorers.by_name(self.scoring)
        if y is None or not groups or not scorers or not self._can_share(groups, scorers, routed):
            return None
        return functools.partial(self._score_grid, points, groups, scorers)

    def _can_share(self, groups: list[grid.Group], scorers: dict[str, Any], routed: Any) -> bool:
        # A subclass may search in its own way, and a pipeline passes callbacks on to its steps.
        if type(self)._run_search is not model_selection.GridSearchCV._run_search or (
            watching.has_callbacks(self) and hasattr(self.estimator, "set_callbacks")
        ):
            return False
        # A scalar, or a keyword for some other step, needs scikit-learn's slicing.
        for name, values in self._per_row(routed).items():
            is_last = self._prefix() + name in routed.estimator.fit and not np.isscalar(values)
            if not (is_last and all(has_fit_parameter(one.estimator, name) for one in groups)):
                return False
        if routed.scorer.score.keys() - {"sample_weight"}:
            return False
        # Of several scorers, only some may take the weights.
        if routed.scorer.score and len(scorers) > 1:
            routes = sklearn.get_config()["enable_metadata_routing"]
            if routes or not all(map(_scorers.takes_weights, scorers.values())):
                return False
        by_pairs = any("ovo" in group.values("decision_function_shape") for group in groups)
        return not by_pairs or all(map(_scorers.reads_only_labels, scorers.values()))

    def _score_grid(
        self,
        points: list[dict[str, Any]],
        groups: list[grid.Group],
        scorers: dict[str, Any],
        sample: grid.Sample,
        split_keywords: dict[str, Any],
        root: watching.Task,
    ) -> None:
        cv = model_selection.check_cv(self.cv, sample.y, classifier=is_classifier(self.estimator))
        splits = grid.list_splits(cv, sample, split_keywords)
        self.n_splits_, fits = len(splits), len(points) * len(splits)
        self.multimetric_ = isinstance(self.scoring, dict)
        made = {name: check_scoring(self.estimator, one) for name, one in scorers.items()}
        self.scorer_ = made if self.multimetric_ else made["score"]

        def watch(point: int, split: int, scores: Floats, seconds: float) -> None:
            task.tell_of_fit(sample, splits[split][0], point * len(splits) + split)
            if self.verbose > 1:
                places = [(split, len(splits)), (point, len(points))]
                named = dict(zip(scorers if self.multimetric_ else [""], scores))
                print(watching.describe_fit(self.verbose, points[point], places, named, seconds))

        if self.verbose > 0:
            print(
                f"Fitting {len(splits)} folds for each of {len(points)} candidates, "
                f"totalling {fits} fits"
            )
        request = grid.Request(
            list(scorers.values()),
            self.return_train_score,
            self.error_score,
            int(self.verbose == 1),
            self.n_jobs,
        )
        watcher = watch if self.verbose > 1 or watching.has_callbacks(self) else None
        with root.subtask("search", max_subtasks=fits, sequential_subtasks=False) as task:
            outcome = grid.score_groups(groups, sample, splits, request, self.pre_dispatch, watcher)
        _warn_about(outcome, fits, self.error_score)
        results = self.cv_results_ = self._tabulate(points, list(scorers), outcome)
        if self.refit or not self.multimetric_:
            name = self.refit if self.multimetric_ else "score"
            self.best_index_ = self._select_best_index(self.refit, name, results)
            self.best_params_ = points[self.best_index_]
            if not callable(self.refit):
                self.best_score_ = results[f"mean_test_{name}"][self.best_index_]

    def _tabulate(self, points: list[Any], names: list[str], outcome: grid.Outcome) -> Any:
        """scikit-learn's own table, from a record for each fit."""
        fits = np.moveaxis(outcome.scores, 0, -1).reshape(-1, outcome.scores.shape[-1], len(names))
        times = {"fit_time": outcome.seconds / len(fits), "score_time": 0.0}
        records = [
            {"test_scores": dict(zip(names, fit[0])), "train_scores": dict(zip(names, fit[-1]))}
            | times
            for fit in fits.tolist()
        ]
        return self._format_results(points, outcome.scores.shape[2], records)


def _warn_about(outcome: grid.Outcome, fits: int, error_score: Any) -> None:
    reasons = "\n".join(dict.fromkeys(outcome.failures))
    if len(outcome.failures) >= fits:
        raise ValueError(f"All the {fits} fits failed:\n{reasons}")
    if outcome.failures:
        message = (
            f"{len(outcome.failures)} fits failed out of a total of {fits}, and score "
            f"{error_score}:\n{reasons}"
        )
        warnings.warn(message, FitFailedWarning, stacklevel=5)
    if outcome.stopped_short:
        message = (
            f"{outcome.stopped_short} fits stopped short of tol; "
            "raise max_iter or tol, scale the columns, or try a smaller C"
        )
        warnings.warn(message, ConvergenceWarning, stacklevel=5)
