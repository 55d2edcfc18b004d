"""The threads, time limit and progress of a call into the library."""

import contextlib
import numbers
import sys
import time
from collections.abc import Iterator
from typing import Any

import joblib
from sklearn.utils.parallel import Parallel

from . import _core

_SECONDS_BETWEEN_LOG_LINES = 5.0


def threads(n_jobs: int | None) -> int:
    """0 stands for as many as OpenMP allows, which threadpoolctl and joblib govern."""
    if n_jobs is None:
        return 0
    if not isinstance(n_jobs, numbers.Integral) or n_jobs == 0:
        raise ValueError(f"n_jobs must be None or a whole number other than 0, not {n_jobs!r}")
    if n_jobs == -1:
        return 0
    return int(n_jobs if n_jobs > 0 else max(1, joblib.cpu_count() + 1 + n_jobs))


def device_of(estimator: Any) -> str:
    return str(getattr(estimator, "device", "cpu"))


def has_cluster() -> bool:
    """Whether joblib is set to use a backend, such as Dask's, that may reach other machines."""
    backend = joblib.parallel.get_active_backend()[0]
    local = (joblib.parallel.BACKENDS.get(name) for name in ("loky", "threading", "sequential"))
    return type(backend) not in local


def workers(n_jobs: int | None, verbose: int, **options: Any) -> Any:
    """joblib's workers, whose results come one by one where the backend allows."""
    streams = joblib.parallel.get_active_backend()[0].supports_return_generator
    return_as = "generator" if streams else "list"
    return Parallel(n_jobs, batch_size=1, verbose=verbose, return_as=return_as, **options)


def running(
    title: str,
    n_jobs: int | None,
    verbose: int,
    time_limit: float | None = None,
    estimator: Any = None,
    memory: int = 0,
) -> contextlib.AbstractContextManager[_core.Run]:
    if time_limit is not None and not (isinstance(time_limit, numbers.Real) and time_limit > 0):
        raise ValueError(f"time_limit must be None or seconds above 0, not {time_limit!r}")
    progress = _Progress(title) if verbose else None
    run = _core.Run(threads(n_jobs), time_limit or 0.0, device_of(estimator), memory, progress)
    return progress.around(run) if progress else contextlib.nullcontext(run)


class _Progress:
    """One line that redraws itself on a terminal or in a notebook; in a log, a line at times."""

    def __init__(self, title: str) -> None:
        self._title = title
        self._start = time.monotonic()
        self._next_line = self._start
        self._redraws = sys.stderr.isatty() or "ipykernel" in sys.modules
        self._width = 0

    def __call__(self, stage: str, fraction: float, detail: str) -> None:
        if self._redraws or time.monotonic() >= self._next_line:
            self._next_line = time.monotonic() + _SECONDS_BETWEEN_LOG_LINES
            self._show(f"{stage} {fraction:.0%} {detail}".rstrip(), last=False)

    @contextlib.contextmanager
    def around(self, run: _core.Run) -> Iterator[_core.Run]:
        outcome = "stopped"
        try:
            yield run
            outcome = "done"
        finally:
            self._show(outcome, last=True)

    def _show(self, text: str, *, last: bool) -> None:
        line = f"[{self._title}] {text} ({time.monotonic() - self._start:.2f} s)"
        # A solver's detail may quote labels.
        line = "".join(letter if letter.isprintable() else "?" for letter in line)
        if self._redraws:
            self._width = max(self._width, len(line))
            line = "\r" + line.ljust(self._width)
        print(line, end="" if self._redraws and not last else "\n", file=sys.stderr, flush=True)
