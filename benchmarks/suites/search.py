"""Grid search from Python, and what Python adds to a call."""

import json
from collections.abc import Mapping
from functools import partial
from pathlib import Path
from typing import Any

from sklearn import model_selection, svm
from sklearn.experimental import enable_halving_search_cv  # noqa: F401

import datasets
import twinplane
from twinplane import _arrays, _core, _data, _labels
from workloads import Job, Suite, Workload, command, fitting

POWERS = [2.0**power for power in range(-8, 9)]
GAMMA = 0.1
LARGE = ("pendigits", "covtype-part", "magic", "letter", "ijcnn1", "bank-marketing", "adult")


def searching(
    search: type, estimator: Any, grid: dict[str, Any], data: Any, **keywords: Any
) -> Job:
    folds = model_selection.StratifiedKFold(10, shuffle=True, random_state=0)
    searcher = search(estimator, grid, cv=folds, **keywords)
    return Job(lambda: searcher.fit(*data), quality=lambda fitted: fitted.best_score_)


def against_scikit_learn(name: str, kernel: str) -> Workload:
    arguments = (twinplane.TwinSVC(kernel=kernel), {"C": POWERS, "theta": POWERS})
    return Workload(
        f"{name}, {kernel}",
        lambda folder: datasets.read(folder, name),
        {
            "twinplane": partial(searching, twinplane.GridSearchCV, *arguments),
            "scikit-learn": partial(searching, model_selection.GridSearchCV, *arguments, n_jobs=-1),
        },
    )


def tune_in_python(path: Path) -> Job:
    data = datasets.read(path.parent, path.stem)
    grid = {"C": POWERS, "theta": POWERS}
    return searching(twinplane.GridSearchCV, twinplane.TwinSVC(gamma=GAMMA), grid, data)


def tune_on_the_command_line(path: Path) -> Job:
    arguments = ("twinplane", "tune", path, "--gamma", str(GAMMA), "--search", "grid", "--json")
    return command(*arguments, quality=lambda output: json.loads(output)["accuracy"])


def through_the_estimator(step: str, data: datasets.Split) -> Job:
    model = twinplane.TwinSVC(kernel="linear").fit(data.X, data.y)
    row = data.X_test[:1]
    return Job((lambda: model.fit(data.X, data.y)) if step == "fit" else lambda: model.predict(row))


def through_the_binding(step: str, data: datasets.Split) -> Job:
    rows, row = _arrays.view(data.X), _arrays.view(data.X_test[:1])
    _data.add_targets(rows, _labels.encode(data.y))
    settings, run = _core.Settings("twin", {"kernel": "linear"}), _core.Run(0)
    fit = partial(_core.fit, rows, settings, run)
    return Job(fit if step == "fit" else partial(fit().evaluate, row, run))


def racing(method: str, data: datasets.Split) -> Job:
    return fitting(twinplane.RaceSearchCV(twinplane.method(method)), data)


def one_fit(data: datasets.Split) -> Job:
    return fitting(twinplane.method("svm", C=10), data)


def default_grid(data: datasets.Split) -> dict[str, list[float]]:
    gamma = 1 / data.X.var(axis=0).sum()
    return {"C": POWERS, "gamma": [gamma * 2.0**power for power in range(-4, 5, 2)]}


def whole_grid(data: datasets.Split) -> Job:
    return fitting(twinplane.GridSearchCV(twinplane.SVC(), default_grid(data), cv=10), data)


def halving(data: datasets.Split) -> Job:
    search = model_selection.HalvingGridSearchCV
    return fitting(search(svm.SVC(), default_grid(data), n_jobs=-1, random_state=0), data)


def default_tune_beside(peer: str, make: Any, names: tuple[str, ...]) -> list[Workload]:
    contenders = {"twinplane": partial(racing, "twin"), peer: make}
    return [Workload(name, partial(datasets.split, name=name), contenders) for name in names]


def share_of_allowance(seconds: Mapping[str, Mapping[str, float]]) -> str:
    shares = [one["twinplane"] / (1 + 60 * one["one fit"]) for one in seconds.values()]
    return f"That is {min(shares):.0%} to {max(shares):.0%} of the allowance of 1 s and 60 fits."


SUITES = [
    Suite(
        "tune",
        "The default tune",
        "`RaceSearchCV(TwinSVC())` with its final fit, beside one fit of `svm` at C = 10.",
        default_tune_beside("one fit", one_fit, LARGE),
        remark=share_of_allowance,
    ),
    Suite(
        "tune-grid",
        "Racing beside the whole grid",
        "The same, beside all 85 points of the default grid of `svm` in 10 folds.",
        default_tune_beside("whole grid", whole_grid, LARGE[:5]),
    ),
    Suite(
        "tune-halving",
        "Racing beside successive halving",
        "The same, beside scikit-learn's `HalvingGridSearchCV` of its `SVC` on that grid.",
        default_tune_beside("scikit-learn", halving, LARGE[:4]),
        mean_target=20,
    ),
    Suite(
        "grid-search",
        "Grid search",
        "`TwinSVC` over 289 values of C and theta in 10 folds, by twinplane's `GridSearchCV` and "
        "by scikit-learn's on all cores.",
        [
            against_scikit_learn(name, kernel)
            for name, kernel in (("wine", "rbf"), ("ecoli", "rbf"), ("cmc", "linear"))
        ],
        quality="best accuracy",
    ),
    Suite(
        "python",
        "What Python adds",
        "A linear `TwinSVC` on wine beside the bare C++ call, and an RBF search of 289 points on "
        "cmc beside `twinplane tune`, whose folds are not the same.",
        [
            *(
                Workload(
                    name,
                    lambda folder: datasets.split(folder, "wine"),
                    {
                        "Python": partial(through_the_estimator, step),
                        "C++": partial(through_the_binding, step),
                    },
                )
                for name, step in (("fit", "fit"), ("predict one row", "predict"))
            ),
            Workload(
                "grid search",
                lambda folder: datasets.find(folder, "cmc"),
                {"Python": tune_in_python, "C++": tune_on_the_command_line},
            ),
        ],
        quality="best accuracy",
    ),
]
