"""Linear models on sparse rows, beside LIBLINEAR, Snap ML, Cyanure, ReHLine and scikit-learn."""

import importlib
import os
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
from scipy import sparse
from sklearn import linear_model, preprocessing, svm

import datasets
import twinplane
from datasets import Split
from suites.shapes import word_counts
from workloads import Job, Suite, Workload, fitting

CORES = os.cpu_count() or 1
# Takes the rows with a column of ones, and the labels. Its result gives a column for each plane.
Peer = Callable[[Any, Any], tuple[Callable[[], Any], Callable[[Any], Any]]]


def news(classes: int, folder: Path, rows: int | None = None) -> Split:
    data = datasets.split(folder, "news20", rows)
    return data._replace(y=data.y * classes // 20, y_test=data.y_test * classes // 20)


def as_libsvm_has_it(name: str, folder: Path) -> Split:
    """All rows, sparse, with each column scaled to at most 1."""
    X, y = datasets.read(folder, name)
    X = sparse.csr_matrix(preprocessing.maxabs_scale(X.astype(float)))
    return Split(X, y, X, y)


def with_ones(X: Any) -> Any:
    return sparse.hstack([X, np.ones((X.shape[0], 1))], format="csr")


def objective(data: Split, planes: Any) -> float:
    values = with_ones(data.X) @ planes
    is_own = data.y[:, None] == np.unique(data.y)[-planes.shape[1] :]
    shortfalls = np.maximum(0, 1 - np.where(is_own, values, -values))
    return float(np.sum(planes**2) / 2 + np.sum(shortfalls**2))


def estimator(kind: type, data: Split) -> Job:
    return Job(
        lambda: kind().fit(data.X, data.y),
        quality=lambda model: objective(data, np.c_[model.coef_, model.intercept_].T),
    )


def liblinear(flags: str, X: Any, y: Any) -> tuple[Callable[[], Any], Callable[[Any], Any]]:
    library = importlib.import_module("liblinear.liblinearutil")

    def planes(model: Any) -> Any:
        labels = model.get_labels()
        weights = np.ctypeslib.as_array(model.w, (X.shape[1], len(labels) if labels[2:] else 1))
        return weights[:, np.argsort(labels)] if labels[2:] else weights * (2 * labels[0] - 1)

    problem = library.problem(y.astype(float), X)
    return partial(library.train, problem, library.parameter(f"-s 1 -q {flags}")), planes


def snap_ml(X: Any, y: Any) -> tuple[Callable[[], Any], Callable[[Any], Any]]:
    # Its loss is half the square, so its regularizer is 1 / 2C. It computes in single precision.
    model = importlib.import_module("snapml").SupportVectorMachine(
        loss="squared_hinge", regularizer=0.5, n_jobs=CORES
    )
    return partial(model.fit, X.astype(np.float32), y), lambda fitted: fitted.coef_.T


def cyanure(X: Any, y: Any) -> tuple[Callable[[], Any], Callable[[Any], Any]]:
    # Its loss is the mean of half the squares.
    model = importlib.import_module("cyanure.estimators").LinearSVC(
        lambda_1=1 / (2 * len(y)), fit_intercept=False, tol=1e-4, n_threads=CORES, verbose=False
    )
    return partial(model.fit, X, y), lambda fitted: fitted.coef_.reshape(X.shape[1], -1)


def rehline(X: Any, y: Any) -> tuple[Callable[[], Any], Callable[[Any], Any]]:
    make = partial(importlib.import_module("rehline").plqERM_Ridge, {"name": "squared hinge"})
    classes = np.unique(y)
    signs = [np.where(y == label, 1.0, -1.0) for label in classes[int(len(classes) == 2) :]]
    return lambda: [make().fit(X, own).coef_ for own in signs], np.column_stack


def peer_job(peer: Peer, data: Split) -> Job:
    run, planes = peer(with_ones(data.X), data.y)
    return Job(run, quality=lambda result: objective(data, planes(result)))


PEERS: dict[str, Peer] = {
    "LIBLINEAR": partial(liblinear, ""),
    "multi-core LIBLINEAR": partial(liblinear, f"-m {CORES}"),
    "Snap ML": snap_ml,
    "Cyanure": cyanure,
    "ReHLine": rehline,
}
FITS = {
    "twinplane": partial(estimator, twinplane.LinearSVC),
    **{name: partial(peer_job, peer) for name, peer in PEERS.items()},
    "scikit-learn": partial(estimator, svm.LinearSVC),
}
OTHER_SETS: dict[str, Callable[[Path], Split]] = {
    "sms-spam": partial(datasets.split, name="sms-spam"),
    "w8a": partial(as_libsvm_has_it, "w8a"),
    "adult": partial(as_libsvm_has_it, "adult"),
    "made-up words, 6,000 × 30,000": lambda _: word_counts(6000, 30_000),
    "made-up words, 100,000 × 1,000,000": lambda _: word_counts(100_000, 1_000_000),
}


def predict(kind: type, data: Split) -> Job:
    run = partial(kind().fit(data.X, data.y).predict, data.X_test)
    return Job(run, quality=lambda labels: float(np.mean(labels == data.y_test)))


def fit_suite(name: str, title: str, workloads: list[Workload], target: float) -> Suite:
    return Suite(
        name,
        title,
        "`LinearSVC().fit` beside the fastest of LIBLINEAR, its multi-core build, Snap ML, "
        "Cyanure, ReHLine and scikit-learn. Each keeps its default tolerance, but Cyanure has "
        "ours. Giving the peers their rows in their own form is not timed.",
        workloads,
        quality="objective",
        quality_format=".6g",
        each_target=target,
    )


def twin_contenders() -> dict[str, Any]:
    return {
        "twinplane": partial(fitting, twinplane.TwinSVC(kernel="linear")),
        "scikit-learn": partial(fitting, linear_model.RidgeClassifier()),
    }


SUITES = [
    *(
        fit_suite(
            f"text-{classes}",
            f"LinearSVC on news20 in {classes} classes",
            [Workload("news20", partial(news, classes), FITS)],
            target,
        )
        for classes, target in ((2, 4), (20, 12))
    ),
    fit_suite(
        "text-others",
        "LinearSVC on other sparse rows",
        [Workload(name, load, FITS) for name, load in OTHER_SETS.items()],
        1,
    ),
    Suite(
        "text-predict",
        "Predicting text",
        "`LinearSVC.predict` on a fifth of news20, as one batch.",
        [
            Workload(
                f"{classes} classes",
                partial(news, classes),
                {
                    "twinplane": partial(predict, twinplane.LinearSVC),
                    "scikit-learn": partial(predict, svm.LinearSVC),
                },
            )
            for classes in (2, 20)
        ],
        each_target=2,
    ),
    Suite(
        "text-twin",
        "The default linear twin on text",
        "`TwinSVC(kernel='linear').fit` on 6,000 rows of news20, beside `RidgeClassifier`. Of "
        "20 classes, both have one plane for each.",
        [
            Workload(f"{classes} classes", partial(news, classes, rows=6000), twin_contenders())
            for classes in (2, 20)
        ],
        each_target=2,
    ),
]
