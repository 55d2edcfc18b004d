"""Tells scikit-learn's callbacks, and a verbose user, of each fit in a search that shares work."""

import contextlib
from collections.abc import Iterator
from typing import Any, NamedTuple

from sklearn.utils import _safe_indexing

from .._types import Floats
from .grid import Sample


def has_callbacks(search: Any) -> bool:
    return bool(getattr(search, "_skl_callbacks", None))


class Task(NamedTuple):
    """A node in the tree of tasks that callbacks are shown. Without callbacks it does nothing."""

    search: Any
    context: Any

    @staticmethod
    def of_fit(search: Any, sample: Sample) -> Any:
        subtasks = 1 + (search.refit is not False)
        context = has_callbacks(search) and search._init_callback_context(max_subtasks=subtasks)
        return Task(search, context)._running(sample)

    def subtask(self, name: str, sample: Sample | None = None, **place: Any) -> Any:
        context = self.context and self.context.subcontext(task_name=name, **place)
        return Task(self.search, context)._running(sample)

    @contextlib.contextmanager
    def _running(self, sample: Sample | None) -> Iterator["Task"]:
        shown = {"X": sample.X, "y": sample.y} if sample else {}
        if sample and sample.per_row:
            shown["metadata"] = sample.per_row
        if self.context:
            self.context.call_on_fit_task_begin(estimator=self.search, **shown)
        yield self
        if self.context:
            self.context.call_on_fit_task_end(estimator=self.search, **shown)

    def tell_of_fit(self, sample: Sample, train: Any, task_id: int) -> None:
        if self.context:  # Callbacks call what is callable, and only if they ask for it.
            fold = sample.take(lambda: _safe_indexing(sample.X, train), train)
            with self.subtask("candidate-split-evaluation", fold, task_id=task_id):
                pass


def describe_fit(
    verbose: int,
    point: dict[str, Any],
    places: list[tuple[int, int]],
    scores: dict[str, Floats],
    seconds: float,
) -> str:
    """A line as scikit-learn lays it out. ``places`` counts the split, then the candidate."""
    shown = places[: (verbose > 2) + (verbose > 9)]
    head = "[CV" + ";".join(f" {at + 1}/{count}" for at, count in shown) + "] END "
    tail = ", ".join(f"{name}={point[name]}" for name in sorted(point)) + ";" * bool(point)
    for name, (test, *train) in sorted(scores.items()) if verbose > 2 else ():
        both = "(" + "".join(f"train={one:.3f}, " for one in train) + f"test={test:.3f})"
        tail += f" {name}: {both}" if name else f", score={both if train else f'{test:.3f}'}"
    return head + f"{tail} total time={seconds:6.1f}s".rjust(80 - len(head), ".")
