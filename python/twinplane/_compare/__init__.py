"""The command line's study, for any scikit-learn estimators."""

import functools
import os
import warnings
from collections.abc import Iterable, Mapping, Sequence
from typing import Any, NamedTuple, TypeAlias

import numpy as np
from sklearn.exceptions import FitFailedWarning
from sklearn.utils.parallel import delayed

from .. import _arrays, _core, _run, _scorers
from .._core import Task
from .._drawing import Figure
from .._types import Split
from .data import READING, Plan, Rows, add_rows, is_path
from .methods import Method, listed, named_estimators, run_fold

_Path: TypeAlias = str | os.PathLike[str]

# The keywords that the results do not depend on.
_UNRECORDED = ("output", "export_folds", "n_jobs", "memory", "verbose")


class Study:
    """What ``compare`` found. A notebook shows its report.

    Attributes
    ----------
    html : str
        The report.
    figures : dict of str to Figure
        By the names of their files, such as ``"critical-difference"``.
    folds : dict of str to list of (train, test)
        Each data set's folds, which scikit-learn takes as ``cv``.
    failures : list of str
        The data sets and fits that failed, each with its cause.
    """

    def __init__(self, study: _core.Study, folds: dict[str, list[Split]]) -> None:
        self._study = study
        page, self._tables, figures = study.render()
        self.html: str = page
        self.figures = {name: Figure(drawing) for name, drawing in figures}
        self.folds = folds
        self.failures: list[str] = study.failures()

    @functools.cached_property
    def tables(self) -> dict[str, Any]:
        """A pandas DataFrame for each CSV file, such as ``"accuracy"`` or ``"fold_scores"``."""
        import pandas

        return {
            name: pandas.DataFrame(rows, columns=header).set_index(
                header[: 2 if name in ("fold_scores", "wilcoxon") else 1]
            )
            for name, header, rows in self._tables
        }

    def save(self, folder: str | os.PathLike[str]) -> None:
        """Write the report, the tables and the figures, as ``twinplane compare -o`` does."""
        _core.prepare_study_folder(folder, [])
        _core.write_study(folder, self._study)

    def __repr__(self) -> str:
        return self._study.text().rstrip()

    def _repr_html_(self) -> str:
        # In a frame of its own, the report's styles cannot reach the notebook.
        page = self.html.replace("&", "&amp;").replace('"', "&quot;")
        page = page.replace("<nav>", "<nav hidden>")
        return f'<iframe sandbox srcdoc="{page}" style="width:100%;height:80vh;border:0"></iframe>'


class _Part(NamedTuple):
    plan: Plan
    methods: dict[str, Method]


def compare(
    datasets: Mapping[str, Any] | Iterable[Any],
    estimators: Mapping[str, Any] | Iterable[Any] = (),
    *,
    output: _Path | None = None,
    protocol: str = "nested",
    search: str = "auto",
    cv: int = 10,
    repeats: int = 1,
    inner_cv: int = 5,
    scoring: str | None = None,
    scale: str | Sequence[str | None] | None = "auto",
    split_copies: bool = False,
    set: Mapping[str, Mapping[str, Any]] | None = None,
    by: str | None = None,
    noise: Sequence[float] = (),
    rows: Sequence[int] = (),
    results: _Path | Sequence[_Path] = (),
    export_folds: _Path | None = None,
    random_state: int = 0,
    n_jobs: int | None = None,
    time_limit: float | None = None,
    memory: int | None = None,
    verbose: int = 0,
    **options: Any,
) -> Study:
    """Tune and test estimators on the same folds of several data sets, then rank and test them.

    A data set or a fit that fails gives a ``FitFailedWarning``, and the rest goes on.

    Parameters
    ----------
    datasets : dict by name, or list
        Each is ``(X, y)``, an object with ``data`` and ``target``, or the path of a data file.
        ``(X, y, more)`` adds a dict with any of ``sample_weight``, ``groups``, ``far_weight`` and
        ``far_target``; the last two go to the estimators that take them.
    estimators : dict by name, or list
        All of one task. Each is an estimator, the name of a method, ``(estimator, grid)`` or a
        ``GridSearchCV``, whose grid is taken. Without a grid, twinplane's estimators search the
        default one for each of ``C``, ``theta``, ``nu`` and ``gamma`` that is at its default, and
        others are not tuned. The grid ``{}`` takes any estimator as it is.
    output : str or path, default=None
        A folder for the report, tables and figures. An interrupted study resumes from it.
    protocol : {"nested", "best"}, default="nested"
        ``"best"`` reports the best point of each grid, as many papers do, which is optimistic.
    search : {"auto", "grid", "race"}, default="auto"
        Whether nested tuning races a default grid. ``"auto"`` does where the whole would be slow.
    cv, repeats, inner_cv : int, default=10, 1, 5
        The stratified folds, how often they are drawn anew, and the folds of nested tuning.
    scoring : str, default=None
        The command line's metric to tune for and rank by: by default accuracy, or R².
    scale : {"auto", "standard", "minmax"} or None, default="auto"
        How every estimator's columns are scaled, inside each fold. Only a ``Pipeline``, and one of
        twinplane's whose own ``scale`` is not at its default, are left to do their own.
    split_copies : bool, default=False
        Deal the copies of a row to different folds, as papers do, which flatters.
    set : dict of dicts, default=None
        Options as in ``**options``, for the estimator of each name alone.
    by : str, default=None
        Repeat the study for each value in the list of this option, in place of searching over them.
        For ``"kernel"`` they are linear and RBF unless given.
    noise, rows : list, default=()
        Repeat the study with each of these shares of the training labels flipped, or with at most
        each of these numbers of training rows.
    results : path or list of paths, default=()
        CSV files of other programs' scores, with the columns dataset, method, fold and score.
    export_folds : str or path, default=None
        A CSV file for each row's fold, on which other programs can run.
    random_state : int, default=0
        The seed of the folds, and of estimators that have none.
    n_jobs : int, default=None
        The threads of twinplane's estimators, and joblib's workers for the folds of the others.
        Under a backend such as Dask's, every fold is a task.
    verbose : int, default=0
        Above 0, show the progress.
    time_limit : float, default=None
        Seconds in one fold, after which twinplane's solvers keep what they have.
    memory : int, default=None
        The bytes that twinplane's estimators stay within. By default, what is free.
    **options
        A parameter such as ``kernel="linear"``, or a list to search such as ``C=[1, 10]``, for
        every estimator that has it at its default. Also the command line's options for reading
        files, such as ``label``, ``ignore``, ``weight``, ``groups`` and ``delimiter``; a column is
        a name, or a position from 0.

    Returns
    -------
    study : Study
        The report, and its tables and figures.

    Examples
    --------
    >>> import twinplane
    >>> from sklearn.datasets import load_iris, load_wine
    >>> from sklearn.naive_bayes import GaussianNB
    >>> data = {"iris": load_iris(), "wine": load_wine()}
    >>> study = twinplane.compare(data, {"twin": "lstsvm", "Bayes": GaussianNB()}, cv=3)
    >>> study.tables["ranks"].shape
    (3, 2)
    """
    plan: Plan = dict(locals())
    del plan["datasets"], plan["estimators"], plan["options"]
    recorded = {name: plan[name] for name in plan if name not in _UNRECORDED} | options
    if not all(isinstance(number, int) for number in (cv, repeats, inner_cv, random_state)):
        raise TypeError("cv, repeats, inner_cv and random_state must be whole numbers")
    reading = {name: options.pop(name) for name in READING if name in options}
    named, results = named_estimators(estimators), listed(results)
    if not named and not results and export_folds is None:
        raise ValueError("name the estimators to compare, as in compare(data, ['svm', 'twin'])")
    plan["scoring"] = _scorers.METRICS.get(scoring, scoring or "")
    by, levels = _levels(by, noise, rows, options | {"scale": scale})
    parts = {name: _part(plan, named, set or {}, shared) for name, shared in levels.items()}
    plan = next(iter(parts.values())).plan

    given = _named_data(datasets)
    inputs = [os.fspath(one) for one in (*given.values(), *results) if is_path(one)]
    if export_folds is not None and os.path.realpath(export_folds) in map(os.path.realpath, inputs):
        raise ValueError(f"export_folds would replace {export_folds}; give it another name")
    if output is not None:
        _core.prepare_study_folder(output, inputs)
    shown = ", ".join(f"{name}={value!r}" for name, value in recorded.items())
    command = f"twinplane.compare({list(given)}, {list(named)}, {shown})"
    study = _core.Study(command, checked := _core.StudyPlan(plan), by)
    sources = {name: add_rows(study, name, one, plan, reading) for name, one in given.items()}
    if not any(sources.values()):
        raise ValueError("\n".join(["a study needs usable data", *study.failures()]))
    for value, part in parts.items():
        study.add_part(value)
        for name, method in part.methods.items():
            study.add_method(name, method.describe(plan["scale"]))
    if export_folds is not None:
        none = _arrays.view(np.empty((0, 0)))
        tables = [one.data.view() if one else none for one in sources.values()]
        _core.export_folds(export_folds, study, tables)
    for path in results:
        _core.add_outside_results(path, study)

    for at, part in enumerate(parts.values()):
        _evaluate(study, at, part, sources)
    if output is not None:
        _core.write_study(output, study)
    for message in study.failures():
        warnings.warn(message, FitFailedWarning, stacklevel=2)
    for message in study.warnings():
        warnings.warn(message, UserWarning, stacklevel=2)
    views = {name: one.data.view() for name, one in sources.items() if one}
    return Study(study, {name: _core.study_splits(views[name], checked) for name in views})


def _levels(
    by: str | None, noise: Sequence[float], rows: Sequence[int], shared: dict[str, Any]
) -> tuple[str, dict[str, dict[str, Any]]]:
    """What has a part for each value, and each part's name and options."""
    given = {"noise": listed(noise), "rows": listed(rows)}
    if by is not None:
        given[by] = listed(shared.get(by, ["linear", "rbf"] if by == "kernel" else []))
        if not given[by]:
            raise ValueError(f"by={by!r} needs a list of values, as in {by}=[A, B]")
    if not (kinds := [name for name, values in given.items() if values]):
        return "", {"": shared}
    if len(kinds) > 1:
        raise ValueError("give one of by, noise and rows; each makes a study of its own")
    return kinds[0], {_level_name(one): shared | {kinds[0]: one} for one in given[kinds[0]]}


def _level_name(value: Any) -> str:
    if isinstance(value, float):
        return f"{value:.15g}"
    return "none" if value is None else getattr(value, "__name__", str(value))


def _part(
    plan: Plan, named: dict[str, Any], own: Mapping[str, Mapping[str, Any]], shared: dict[str, Any]
) -> _Part:
    if unknown := own.keys() - named.keys():
        raise ValueError(f"set names {unknown.pop()!r}, but the estimators are {list(named)}")
    scales = listed(shared["scale"])
    scale = (scales[0] or "none") if len(scales) == 1 else "auto"
    plan = plan | {"scale": scale, "noise": shared.pop("noise", 0), "rows": shared.pop("rows", 0)}
    methods = {name: Method(one, plan, shared, own.get(name, {})) for name, one in named.items()}
    for name in shared.keys() - {"scale"}:
        if not any(name in method.estimator.get_params() for method in methods.values()):
            raise TypeError(
                f"{name!r} is no argument of compare, nor a parameter of its estimators"
            )
    # Outside scores alone leave the task to the metric.
    unnamed = Task.regress if plan["scoring"] in _scorers.OF_NUMBERS else Task.classify
    plan["task"], *others = {method.task for method in methods.values()} or [unnamed]
    if others:
        raise ValueError("a study needs estimators, all of one task: classifiers, or regressors")
    _core.StudyPlan(plan)  # It checks the values.
    return _Part(plan, methods)


def _evaluate(study: _core.Study, at: int, part: _Part, sources: Mapping[str, Rows | None]) -> None:
    output, n_jobs, verbose = (part.plan[name] for name in ("output", "n_jobs", "verbose"))
    experiments, tasks = [], []
    for d, (data, rows) in enumerate(sources.items()):
        for m, (name, method) in enumerate(part.methods.items()):
            if rows is None:
                continue
            try:
                experiment = method.experiment(rows)
            except (TypeError, ValueError) as error:
                study.complete((at, m, d), str(error), _core.Run(0))
                continue
            if output is not None:
                seconds = part.plan["time_limit"] or 0.0
                experiment.resume(output, study.data[d], seconds, method.identity(rows))
            experiments.append(((at, m, d), experiment, f"{name} on {data}", method))
            # On one machine, the library's own threads share the folds of our estimators.
            if not method.is_ours or _run.has_cluster():
                tasks += [(experiment, method, rows, fold) for fold in experiment.missing_folds()]

    records = _run.workers(n_jobs, verbose)(
        delayed(run_fold)(method, rows, fold) for _, method, rows, fold in tasks
    )
    for record, (experiment, _, _, fold) in zip(records, tasks):
        experiment.add(fold, record)
    for place, experiment, title, method in experiments:
        with method.running(title, n_jobs, verbose) as run:
            study.complete(place, experiment, run)


def _named_data(datasets: Any) -> dict[str, Any]:
    if isinstance(datasets, Mapping):
        return {str(name): one for name, one in datasets.items()}
    given = [datasets] if is_path(datasets) else list(datasets)
    paths = [os.fspath(one) if is_path(one) else f"data {at}" for at, one in enumerate(given, 1)]
    return dict(zip(_core.data_names(paths), given))
