"""Scores the candidates of a grid on splits, handing the library as many as it can at once."""

import time
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from typing import Any, NamedTuple, TypeAlias

import numpy as np
import sklearn
from scipy import sparse
from sklearn.base import clone
from sklearn.pipeline import Pipeline
from sklearn.utils import _safe_indexing, indexable  # Both are public and documented.
from sklearn.utils.parallel import delayed

from .. import _core, _labels, _run, _scorers
from .._base import PlaneEstimator
from .._methods import ESTIMATORS
from .._types import Floats, Positions, Prediction, Split

# Takes a candidate's position, a split's, their scores and their seconds.
Watcher: TypeAlias = Callable[[int, int, Floats, float], None]


class Group(NamedTuple):
    """Candidates that are one estimator with some changes, and that see the same rows."""

    steps: Any  # The unfitted Pipeline before the estimator, or None.
    estimator: PlaneEstimator
    changes: dict[int, dict[str, Any]]  # By position in the grid.

    def values(self, name: str) -> list[Any]:
        own = vars(self.estimator).get(name)
        return [changes.get(name, own) for changes in self.changes.values()]

    def is_shareable(self) -> bool:
        if type(self.estimator) not in ESTIMATORS:  # A subclass may fit in its own way.
            return False
        own, names = vars(self.estimator), set[str]().union(*self.changes.values())
        # A function goes with the data of the whole group, and a time limit holds for one fit.
        functions = (
            one for name in {*names, "kernel"} for one in (own.get(name), *self.values(name))
        )
        return (
            names <= own.keys() - {"device"}
            and not any(map(callable, functions))
            and all(limit is None for limit in self.values("time_limit"))
            and (self.steps is None or "precomputed" not in self.values("kernel"))
        )


class Sample(NamedTuple):
    X: Any
    y: Any
    per_row: dict[str, Any]  # The keywords of the estimator's fit, such as sample_weight.
    test_weights: Floats | None = None

    def take(self, X: Any, rows: Positions) -> "Sample":
        """What goes with ``X``, which has these of the rows."""
        y, *values = (
            _safe_indexing(one, rows) for one in indexable(self.y, *self.per_row.values())
        )
        weights = None if self.test_weights is None else self.test_weights[rows]
        return Sample(X, y, dict(zip(self.per_row, values)), weights)


class Request(NamedTuple):
    scorers: list[Any]
    with_train: bool
    error_score: Any
    verbose: int = 0
    n_jobs: int | None = None


@dataclass
class Outcome:
    scores: Floats  # Scorers × candidates × splits × (test, train if wanted).
    failures: list[str] = field(default_factory=list)
    stopped_short: int = 0
    seconds: float = 0

    @staticmethod
    def blank(request: Request, candidates: int, splits: int) -> "Outcome":
        shape = (len(request.scorers), candidates, splits, 1 + request.with_train)
        fill = np.nan if request.error_score == "raise" else request.error_score
        return Outcome(np.full(shape, fill, float))


def list_splits(splitter: Any, sample: Sample, metadata: dict[str, Any]) -> list[Split]:
    """A splitter may give masks, lists or negative positions."""
    rows = np.arange(len(sample.y))
    given = splitter.split(sample.X, sample.y, **metadata)
    if splits := [(rows[np.asarray(train)], rows[np.asarray(test)]) for train, test in given]:
        return splits
    raise ValueError("No fits were performed: the splitter gave no splits")


def group_candidates(estimator: Any, points: list[dict[str, Any]]) -> list[Group] | None:
    """None unless each point is one of our estimators, after steps that only transform."""
    groups: dict[object, Group] = {}
    if type(estimator) is not Pipeline:
        groups[None] = Group(None, estimator, dict(enumerate(points)))
    elif estimator.steps and not any("steps" in point for point in points):
        last, default = estimator.steps[-1]
        for at, point in enumerate(points):
            earlier = {name: one for name, one in point.items() if not name.startswith(f"{last}__")}
            key = tuple((name, id(value)) for name, value in earlier.items())
            if key not in groups:
                pipeline = clone(estimator).set_params(**clone(earlier, safe=False))
                steps = pipeline[:-1] if len(pipeline) > 1 else None
                groups[key] = Group(steps, point.get(last, default), {})
            own = point.keys() - earlier.keys()
            groups[key].changes[at] = {name.removeprefix(f"{last}__"): point[name] for name in own}
    return [*groups.values()] if points and all(map(Group.is_shareable, groups.values())) else None


def score_groups(
    groups: list[Group],
    sample: Sample,
    splits: list[Split],
    request: Request,
    pre_dispatch: int | str,
    watch: Watcher | None,
) -> Outcome:
    start = time.perf_counter()
    is_local = all(group.steps is None for group in groups) and not _run.has_cluster()
    step = len(splits) if is_local and not watch else 1
    jobs = [(group, slice(at, at + step)) for group in groups for at in range(0, len(splits), step)]
    parts: Iterable[Outcome]
    if is_local:
        parts = (_score(group, sample, splits[where], request) for group, where in jobs)
    else:
        inner = request._replace(verbose=0, n_jobs=None)
        parts = _run.workers(request.n_jobs, request.verbose, pre_dispatch=pre_dispatch)(
            delayed(_score)(group, sample, splits[where], inner) for group, where in jobs
        )
    whole = Outcome.blank(request, sum(len(group.changes) for group in groups), len(splits))
    for part, (group, where) in zip(parts, jobs):
        positions = list(group.changes)
        whole.scores[:, positions, where] = part.scores
        whole.failures += part.failures
        whole.stopped_short += part.stopped_short
        for at, position in enumerate(positions if watch else ()):
            watch(position, where.start, part.scores[:, at, 0], part.seconds / len(positions))  # type: ignore[misc]
    whole.seconds = time.perf_counter() - start
    return whole


def _score(group: Group, sample: Sample, splits: list[Split], request: Request) -> Outcome:
    outcome, start = Outcome.blank(request, len(group.changes), len(splits)), time.perf_counter()
    try:
        if group.steps is not None:
            sample, splits = _transformed(group.steps, sample, *splits)
        _evaluate(group, sample, splits, request, outcome)
    except Exception as error:
        if request.error_score == "raise" or group.steps is None:
            raise
        outcome.failures = [f"{type(error).__name__}: {error}"] * len(group.changes)
    outcome.seconds = time.perf_counter() - start
    return outcome


def _transformed(steps: Any, sample: Sample, split: Split) -> tuple[Sample, list[Split]]:
    """The split's training rows and then its test rows, through steps fitted on the former."""
    (train, test), steps = split, clone(steps)
    parts = [steps.fit_transform(_safe_indexing(sample.X, train), _safe_indexing(sample.y, train))]
    parts.append(steps.transform(_safe_indexing(sample.X, test)))
    rows = np.concatenate(split)
    X = sparse.vstack(parts) if sparse.issparse(parts[0]) else np.concatenate(parts)
    return sample.take(X, rows), [(np.arange(len(train)), np.arange(len(train), len(rows)))]


def _evaluate(
    group: Group, sample: Sample, splits: list[Split], request: Request, outcome: Outcome
) -> None:
    estimator, changes = group.estimator, list(group.changes.values())
    data, targets = clone(estimator)._training_data(sample.X, sample.y, **sample.per_row)
    classes, keeps_failures = _labels.classes_of(targets), request.error_score != "raise"
    settings = {}
    for at, one in enumerate(changes):
        try:
            settings[at] = estimator._settings(classes, one)
        except ValueError as error:
            if not keeps_failures:
                raise
            outcome.failures += [str(error)] * len(splits)
    if not (valid := list(settings)):
        return

    sides = 1 + request.with_train
    pairs = [(train, rows) for train, test in splits for rows in (test, train)[:sides]]
    metrics = _scorers.native_metrics(request.scorers, estimator, targets)
    scores = np.full((len(request.scorers), len(valid), len(pairs)), np.nan)
    # The library calls from its own threads, and scikit-learn's configuration is a thread's own.
    config = sklearn.get_config()

    def rate(at: int, pair: int, prediction: Prediction) -> None:
        rows = pairs[pair][1]
        stand_in = _scorers.replaying(estimator, changes[valid[at]], classes, prediction)
        truth = _safe_indexing(sample.y, rows)
        weights = None if sample.test_weights is None else sample.test_weights[rows]
        with sklearn.config_context(**config):
            scores[:, at, pair] = [
                _scorers.rate(scorer, stand_in, truth, weights, request.error_score)
                for scorer in request.scorers
            ]

    n_jobs = request.n_jobs or estimator.n_jobs
    with _run.running("GridSearchCV", n_jobs, request.verbose, None, estimator) as run:
        tables, short_fits, failures = _core.evaluate(
            data,
            list(settings.values()),
            pairs,
            metrics,
            sample.test_weights,
            None if metrics else rate,
            keeps_failures,
            run,
        )
    for at, metric in enumerate(metrics):
        scores[at] = _scorers.sign_of(metric) * tables[at]
    for at, pair, message in failures:
        scores[:, at, pair] = request.error_score
        outcome.failures += [message] * (pair % sides == 0)
    if any(tol is not None for tol in group.values("tol")):
        outcome.stopped_short = short_fits // sides
    outcome.scores[:, valid] = scores.reshape(*scores.shape[:2], len(splits), sides)
