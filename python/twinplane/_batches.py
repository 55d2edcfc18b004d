"""The squared-loss twin SVM's sums over batches, for ``partial_fit`` and for Dask."""

import threading
import warnings
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from scipy import sparse

from . import _core, _data, _labels
from ._data import Data
from ._types import Floats


def make_batch(X: Any, y: Any, classes: Any, weights: Any, schema: Any = None) -> Data:
    """Checked rows, labelled among all the classes."""
    labels = _labels.Labels(classes, _labels.encode_among(classes, y))
    return Data(X, labels, _data.checked_per_row(X.shape[0], sample_weight=weights), schema)


def landmarks_in(batch: Any, settings: _core.Settings, summary: Floats, before: list[int]) -> Data:
    """``before`` counts each class's rows in the batches that come earlier."""
    rows = _core.pick_landmarks(batch.view(), settings, summary, before)
    per_row = {name: values[rows] for name, values in batch.per_row.items()}
    labels = batch.targets._replace(codes=batch.targets.codes[rows])
    return Data(batch.X[rows], labels, per_row, batch.schema)


def join(batches: Sequence[Data]) -> Data:
    tables, labels, per_row, schemas = zip(*([one for one in batches if one.X.shape[0]] or batches))
    return Data(
        sparse.vstack(tables, "csr") if sparse.issparse(tables[0]) else np.concatenate(tables),
        labels[0]._replace(codes=np.concatenate([part.codes for part in labels])),
        {name: np.concatenate([part[name] for part in per_row]) for name in per_row[0]},
        schemas[0],
    )


class Plan(NamedTuple):
    """What fixes the scaler, gamma and the landmarks. Sums under the same plan add."""

    settings: _core.Settings
    summary: Floats
    landmarks: Data

    def start(self, run: _core.Run, *packed: Floats) -> _core.Accumulator:
        sums = _core.Accumulator.start(self.settings, self.summary, self.landmarks.view(), run)
        for part in packed:
            sums.merge(part)
        return sums


class Stream:
    """The state of ``partial_fit``. ``settings`` are those of the latest batch."""

    def __init__(self, plan: Plan, settings: _core.Settings, *packed: Floats) -> None:
        self._plan = plan
        self._settings = settings
        self._sums = plan.start(_core.Run(1), *packed)
        self._lock = threading.Lock()  # The library changes the sums without the GIL.

    def add(self, batch: Data, settings: _core.Settings, run: _core.Run) -> None:
        _core.require_same_sums(self._plan.settings, settings)
        with self._lock:
            self._sums.add(batch.view(), run)
            self._settings = settings

    def model(self, run: _core.Run) -> _core.Model:
        with self._lock:
            return self._sums.model(self._settings, run)

    def __reduce__(self) -> tuple[Any, ...]:
        with self._lock:
            return Stream, (self._plan, self._settings, self._sums.pack())


def open_stream(first: Data, settings: _core.Settings, run: _core.Run) -> Stream:
    _core.require_streamable(settings)
    summary, class_rows = _core.summarise(first.view(), settings, run)
    if settings.options()["kernel"] != "linear" and not class_rows.all():
        warnings.warn(
            "the first batch lacks some classes, and it alone gives the landmarks, so the model "
            "may be poor; start with a fair sample, or use kernel='linear' or twinplane.dask.fit",
            stacklevel=3,
        )
    landmarks = landmarks_in(first, settings, summary, [0] * len(class_rows))
    return Stream(Plan(settings, summary, landmarks), settings)
