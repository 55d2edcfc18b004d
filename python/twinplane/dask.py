"""Training and prediction on Dask arrays and frames, with whichever scheduler is active."""

import copy
import itertools
import math
from collections.abc import Callable, Iterable
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from sklearn.base import clone, is_regressor
from sklearn.utils.validation import check_is_fitted

from . import _arrays, _batches, _core, _data, _labels
from ._base import Fitted, warn_about
from ._batches import Plan
from ._data import Data
from ._tasks import PlaneClassifier
from ._types import Floats, Positions

try:
    import dask
    import dask.array as da
except ImportError as error:
    raise ImportError("twinplane.dask needs Dask: pip install 'twinplane[dask]'") from error

__all__ = ["fit", "predict"]

_FAN_IN = 4


def fit(
    estimator: PlaneClassifier, X: Any, y: Any, sample_weight: Any = None, classes: Any = None
) -> PlaneClassifier:
    """Train a squared-loss ``TwinSVC`` on partitioned rows, exactly.

    The scaler, gamma and the landmarks come from all rows, as in ``fit``. Workers sum their own
    partitions, and no rows but the landmarks reach the client.

    Parameters
    ----------
    estimator : TwinSVC
        It is cloned, and stays as it is.
    X : Dask array or frame of shape (n_samples, n_features)
        The rows. They are computed twice, or three times with a kernel; ``persist`` saves that.
    y : Dask array or series, or array-like, of shape (n_samples,)
        The labels.
    sample_weight : Dask array or series, or array-like, of shape (n_samples,), default=None
        Counts, as in ``fit``.
    classes : array-like of shape (n_classes,), default=None
        All the labels, which saves a pass over ``y``.

    Returns
    -------
    estimator : TwinSVC
        An ordinary fitted estimator.

    Examples
    --------
    >>> import dask.array as da
    >>> import twinplane.dask
    >>> X = da.arange(100.0, chunks=25)[:, None]
    >>> model = twinplane.dask.fit(twinplane.TwinSVC(kernel="linear"), X, X[:, 0] >= 50)
    >>> twinplane.dask.predict(model, X[[10, 90]]).compute()
    array([False,  True])
    """
    if not isinstance(estimator, PlaneClassifier):
        raise TypeError(f"twinplane.dask.fit trains a TwinSVC, not a {type(estimator).__name__}")
    if callable(vars(estimator).get("membership")):
        raise ValueError("a membership needs all rows at once; use the estimator's own fit")
    fitted: PlaneClassifier = clone(estimator)
    _core.require_streamable(fitted._settings(np.empty(0)))
    _labels.require_given(y)
    X = _as_collection(X)
    tables, labels, weights = _partitions(X), _beside(X, y), _beside(X, sample_weight)
    if classes is None:
        classes = _reduce(_distinct, [_task(_distinct, part) for part in labels]).compute()
    classes = _labels.encode(classes).classes
    settings = fitted._settings(classes)

    columns = X.columns if hasattr(X, "columns") else range(X.shape[1])
    fitted.n_features_in_ = len(columns)
    if all(isinstance(name, str) for name in columns):
        fitted.feature_names_in_ = np.array(columns, dtype=object)
    job = _constant(_Job(copy.copy(fitted), classes, settings, _data.schema_of(fitted, y)))
    parts = _each(_read, job, tables, labels, weights)
    plan = Plan(settings, *_survey(job, parts, settings))
    shared = _constant(plan)
    sums = _each(_sum, job, parts, itertools.repeat(shared))
    packed = _reduce(_merge, sums, shared).compute()
    with fitted._running() as run:
        model = plan.start(run, packed).model(settings, run)
    fitted._adopt(Fitted(model), classes)
    warn_about(model)
    return fitted


def predict(estimator: Any, X: Any) -> Any:
    """Predict the rows of a Dask array or frame lazily, with any fitted estimator.

    It may be a ``Pipeline`` or a search too. The result is a Dask array with a chunk for each
    partition of ``X``.
    """
    check_is_fitted(estimator)
    X, model = _as_collection(X), _constant(estimator)
    no_rows = getattr(
        estimator, "classes_", np.empty(0, float if is_regressor(estimator) else int)
    )[:0]
    chunks = [
        da.from_delayed(_task(_predict, model, table, no_rows), (rows,), no_rows.dtype)
        for table, rows in zip(_partitions(X), _lengths(X))
    ]
    return da.concatenate(chunks)


def _task(function: Callable[..., Any], *arguments: Any) -> Any:
    return dask.delayed(function)(*arguments)


def _constant(value: object) -> Any:
    """One key in the graph, so that a worker receives the value once."""
    return dask.delayed([value], traverse=False)[0]


def _each(function: Callable[..., Any], job: Any, *columns: Iterable[Any]) -> list[Any]:
    """A task for each partition, whose errors say which it was."""
    return [_task(_naming, at, function, job, *row) for at, row in enumerate(zip(*columns))]


def _reduce(merge: Callable[..., Any], parts: list[Any], *shared: Any) -> Any:
    while len(parts) > 1:
        starts = range(0, len(parts), _FAN_IN)
        parts = [_task(merge, *shared, *parts[at : at + _FAN_IN]) for at in starts]
    return parts[0]


def _as_collection(X: Any) -> Any:
    if not dask.is_dask_collection(X) or getattr(X, "ndim", None) != 2:
        raise ValueError("X must be a Dask array of two dimensions, or a Dask frame")
    # Simplifying a frame drops the columns and files that it does not use.
    return X.rechunk({1: -1}) if isinstance(X, da.Array) else X.simplify()


def _partitions(collection: Any) -> list[Any]:
    if isinstance(collection, da.Array):
        return list(collection.to_delayed().ravel())
    # The optimiser joins small Parquet files, and the more of them the fewer columns are read.
    return list(collection.to_delayed(optimize_graph=False))


def _lengths(collection: Any) -> tuple[Any, ...]:
    """The rows of each partition; NaN where Dask does not know them."""
    is_array = isinstance(collection, da.Array)
    return tuple(collection.chunks[0] if is_array else [math.nan] * collection.npartitions)


def _measured(collection: Any) -> tuple[int, ...]:
    if not math.isnan(sum(lengths := _lengths(collection))):
        return lengths
    return tuple(dask.compute(*map(dask.delayed(_arrays.count_rows), _partitions(collection))))


def _beside(X: Any, vector: Any) -> list[Any]:
    """The pieces of ``vector`` that go with the partitions of ``X``."""
    count = len(_lengths(X))
    if vector is None:
        return [None] * count
    if not dask.is_dask_collection(vector):
        vector = da.from_array(np.asarray(vector), chunks=-1)
    elif not isinstance(vector, da.Array):
        vector = vector.simplify()
    # Columns of one frame are cut alike; each partition checks that.
    unknown = math.isnan(sum(_lengths(X))) and math.isnan(sum(_lengths(vector)))
    if not (unknown and len(_lengths(vector)) == count):
        wanted, given = _measured(X), _measured(vector)
        if sum(wanted) != sum(given):
            raise ValueError(
                f"X has {sum(wanted)} rows, but there are {sum(given)} labels or weights"
            )
        if wanted != given:
            chunks = [
                da.from_delayed(_task(np.asarray, part), (rows, *vector.shape[1:]), float)
                for part, rows in zip(_partitions(vector), given)
            ]
            vector = da.concatenate(chunks).rechunk({0: wanted})
    return _partitions(vector)


def _survey(job: Any, parts: list[Any], settings: _core.Settings) -> tuple[Floats, Data]:
    """The summary of all rows, and the landmarks."""
    summaries = _each(_summarise, job, parts)
    merged = _reduce(_merge_summaries, [one[0] for one in summaries])
    summary, class_rows = dask.compute(merged, [one[1] for one in summaries])
    if settings.options()["kernel"] == "linear":
        parts = parts[:1]  # It gives no rows, only the shape of the data.
    shared, before = _constant(summary), np.cumsum(class_rows, axis=0) - class_rows
    picked = _each(_pick, job, parts, itertools.repeat(shared), before.tolist())
    return summary, _batches.join(dask.compute(*picked))


# The rest runs on the workers.


class _Job(NamedTuple):
    estimator: PlaneClassifier
    classes: NDArray[Any]
    settings: _core.Settings
    schema: _core.Schema | None

    def run(self) -> _core.Run:
        return self.estimator._quiet_run()


def _distinct(*parts: Any) -> NDArray[Any]:
    vectors = [_labels.label_vector(part) for part in parts]
    classes = _labels.encode(
        np.concatenate([one for one in vectors if len(one)] or vectors)
    ).classes
    _core.require_plausible_classes(len(classes), sum(map(len, vectors)))
    return classes


def _naming(partition: int, function: Callable[..., Any], *arguments: Any) -> Any:
    try:
        return function(*arguments)
    except ValueError as error:
        raise ValueError(f"in the partition at position {partition}: {error}") from None


def _read(job: _Job, X: Any, y: Any, weights: Any) -> Data:
    if X.shape[0] == 0:
        X, weights = np.empty(X.shape), None if weights is None else np.empty(0)
    else:
        X = _arrays.checked_array(job.estimator, X, reset=False)
    return _batches.make_batch(X, y, job.classes, weights, job.schema)


def _summarise(job: _Job, part: Data) -> tuple[Floats, Positions]:
    return _core.summarise(part.view(), job.settings, job.run())


def _merge_summaries(*summaries: Floats) -> Floats:
    return _core.merge_summaries(summaries)


def _pick(job: _Job, part: Data, summary: Floats, before: list[int]) -> Data:
    return _batches.landmarks_in(part, job.settings, summary, before)


def _sum(job: _Job, part: Data, plan: Plan) -> Floats:
    sums = plan.start(job.run())
    sums.add(part.view(), job.run())
    return sums.pack()


def _merge(plan: Plan, *packed: Floats) -> Floats:
    return plan.start(_core.Run(1), *packed).pack()


def _predict(estimator: Any, X: Any, no_rows: NDArray[Any]) -> Any:
    return estimator.predict(X) if X.shape[0] else no_rows
