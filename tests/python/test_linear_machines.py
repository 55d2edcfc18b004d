"""LinearSVR, the L1 penalty and Crammer and Singer's SVM against LIBLINEAR, and all linear machines
over the default grid on shifted columns."""

import warnings

import numpy as np
import pytest
from scipy import sparse
from sklearn import svm
from sklearn.exceptions import ConvergenceWarning
from sklearn.model_selection import GridSearchCV as PlainSearch
from test_linear_text import texts

import twinplane
from twinplane import SVC, LinearSVR, Perceptron

pytestmark = [
    pytest.mark.filterwarnings("ignore:the model"),
    pytest.mark.filterwarnings("error::sklearn.exceptions.ConvergenceWarning"),
]

MACHINES = {
    "hinge": ("LinearSVC", {"loss": "hinge"}),
    "squared hinge": ("LinearSVC", {}),
    "l1": ("LinearSVC", {"penalty": "l1"}),
    "joint": ("LinearSVC", {"multi_class": "crammer_singer"}),
    "absolute": ("LinearSVR", {}),
    "tube": ("LinearSVR", {"epsilon": 0.3}),
    "squared tube": ("LinearSVR", {"epsilon": 0.3, "loss": "squared_epsilon_insensitive"}),
}


def make(name, library=twinplane, **options):
    kind, presets = MACHINES[name]
    return getattr(library, kind)(**presets, **options)


def sample(name, rows, features, density=1.0, classes=3, seed=0):
    random = np.random.default_rng(seed)
    X = random.normal(size=(rows, features)) * (random.random((rows, features)) < density)
    scores = X @ random.normal(size=(features, classes)) + random.normal(size=(rows, classes))
    y = 2 + scores[:, 0] if MACHINES[name][0] == "LinearSVR" else scores.argmax(axis=1)
    return X, y, random.integers(1, 4, rows).astype(float)


def objective(model, X, y, weights):
    """As scikit-learn states it, summed over the planes."""
    coef, bias = np.atleast_2d(model.coef_), np.atleast_1d(model.intercept_)
    values = X @ coef.T + bias
    u = np.r_[coef.ravel(), bias / model.intercept_scaling]
    costs = model.C * weights
    if not hasattr(model, "classes_"):
        misses = np.maximum(0, abs(y - values[:, 0]) - model.epsilon)
        return u @ u / 2 + costs @ misses ** (2 if "squared" in model.loss else 1)
    is_own = y[:, None] == model.classes_[-len(coef) :]
    shortfalls = np.maximum(0, 1 - np.where(is_own, values, -values))
    if model.multi_class == "crammer_singer":
        costs = costs * [(model.class_weight or {}).get(label, 1) for label in y]
        if len(coef) == 1:
            return u @ u / 4 + costs @ shortfalls[:, 0]
        return u @ u / 2 + costs @ ((values + ~is_own).max(axis=1) - values[is_own])
    penalty = abs(u).sum() if model.penalty == "l1" else u @ u / 2
    return penalty + costs @ (shortfalls ** (2 if "squared" in model.loss else 1)).sum(axis=1)


def reported(model):
    return sum(problem["objective"] for problem in model.report_["problems"])


@pytest.mark.parametrize(
    ("shape", "store", "options"),
    [
        ((150, 6), np.asarray, {"intercept_scaling": 3}),
        ((150, 6, 1, 2), np.asfortranarray, {}),
        ((200, 50, 0.1), sparse.csr_matrix, {"fit_intercept": False}),
        ((40, 150), np.asarray, {}),
        ((90, 1300, 0.03), sparse.csr_matrix, {}),
    ],
)
@pytest.mark.parametrize("name", ["l1", "joint", "absolute", "tube", "squared tube"])
def test_the_objective_is_liblinears(name, shape, store, options):
    X, y, weights = sample(name, *shape)
    options = options | ({"class_weight": {0: 2.0}} if name == "joint" else {})
    ours = make(name, C=0.5, **options).fit(store(X), y, weights)
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", ConvergenceWarning)
        peer = make(name, svm, C=0.5, tol=1e-6, max_iter=20_000, random_state=0, **options)
        peer.fit(X, y, weights)
    found = objective(ours, X, y, weights)
    assert reported(ours) == pytest.approx(found, rel=1e-9)
    assert found == pytest.approx(objective(peer, X, y, weights), rel=2e-4)


def test_the_l1_penalty_gives_exact_zeros():
    X, y, _ = sample("l1", 300, 40, classes=2)
    ours, peer = (make("l1", at, C=0.02, tol=1e-8).fit(X, y).coef_ for at in (twinplane, svm))
    assert 0 < np.count_nonzero(ours) < 30
    assert np.array_equal(ours != 0, peer != 0)


@pytest.mark.parametrize("C", [1, 16, 1000])
@pytest.mark.parametrize("shape", [(3000, 6), (60, 200)])
def test_the_l1_penalty_takes_a_column_of_raw_times(shape, C):
    X, y, weights = sample("l1", *shape, classes=2)
    X[:, 0] = 1.7e9 + 1e7 * X[:, 0]
    model = make("l1", C=C).fit(X, y, weights)
    # Shrunk, the column is well conditioned, and its weight is still all but free.
    X_small = X * np.r_[1e-5, np.ones(shape[1] - 1)]
    small = make("l1", C=C).fit(X_small, y, weights)
    found = objective(model, X, y, weights)
    assert found == pytest.approx(objective(small, X_small, y, weights), rel=2e-4)


@pytest.mark.parametrize("shape", [(120, 7), (70, 40)])
def test_the_l1_penalty_converges_beside_raw_times_whatever_the_rounding(shape):
    for seed in range(40):
        X, y, weights = sample("l1", *shape, seed=seed)
        X[:, 0] = 1.7e9 + 1e5 * X[:, 0]
        for C in (4, 64, 256):
            problems = make("l1", C=C).fit(X, y, weights).report_["problems"]
            assert max(problem["gap"] for problem in problems) <= 1e-4


def test_large_common_columns_that_tell_the_class_are_damped_less_until_the_fit_converges():
    X, y = texts(1500, 2)
    y = y == 0
    X = sparse.hstack([X, 30 * np.c_[y, np.ones(1500), 1 + 0.01 * y]], format="csr")
    model = make("squared hinge", tol=1e-6).fit(X, y)
    signs = 2.0 * y - 1
    alphas = 2 * np.maximum(0, 1 - signs * model.decision_function(X))
    u = np.r_[X.T @ (signs * alphas), signs @ alphas]
    # Any dual point bounds the minimum from below.
    bound = alphas.sum() - alphas @ alphas / 4 - u @ u / 2
    assert bound == pytest.approx(objective(model, X, y, np.ones(1500)), rel=2e-6)


@pytest.mark.parametrize("shift", [0, 1e3, 1.7e9])
@pytest.mark.parametrize("name", MACHINES)
def test_the_report_describes_the_model_over_the_whole_grid(name, shift):
    for seed, shape in enumerate([(31, 1), (120, 7), (70, 40)]):
        X, y, weights = sample(name, *shape, classes=2 + seed, seed=seed)
        X[:, 0] = X[:, 0] * (1e5 if shift > 1e6 else 1) + shift
        for C in 2.0 ** np.arange(-8, 9, 2):
            with warnings.catch_warnings():
                # Several penalised biases beside raw times can be past what doubles certify.
                may_stall = shift > 1e6 and name == "joint"
                warnings.simplefilter("ignore" if may_stall else "error", ConvergenceWarning)
                model = make(name, C=C).fit(X, y, weights)
            assert reported(model) == pytest.approx(objective(model, X, y, weights), rel=1e-6)
            for problem in model.report_["problems"]:
                assert (problem["stop"] == "converged") == (problem["gap"] <= 1e-4)


@pytest.mark.parametrize("name", MACHINES)
def test_a_fit_that_stops_short_says_so_and_beats_doing_nothing(name):
    X, y, weights = sample(name, 300, 20)
    best = reported(make(name, C=100).fit(X, y, weights))
    for limit in ({"max_iter": 1}, {"time_limit": 1e-9}):
        with pytest.warns(ConvergenceWarning, match="limit"):
            model = make(name, C=100, **limit).fit(X, y, weights)
        found = objective(model, X, y, weights)
        nothing = 100 * weights @ (3 + y**2 if name != "joint" else np.ones(len(y)))
        assert reported(model) == pytest.approx(found, rel=1e-9)
        assert best < found <= nothing * (1 + 1e-12)


@pytest.mark.parametrize("name", MACHINES)
def test_a_sweep_scores_as_single_fits_do(name):
    X, y, _ = sample(name, 200, 8)
    model, grid = make(name, tol=1e-8), {"C": [4, 0.01, 0.3]}
    shared, plain = (
        search(model, grid, cv=3).fit(X, y).cv_results_["mean_test_score"]
        for search in (twinplane.GridSearchCV, PlainSearch)
    )
    assert shared == pytest.approx(plain, abs=1e-3)


@pytest.mark.parametrize("name", [*MACHINES, "free bias", "perceptron"])
def test_a_fit_repeats_on_any_threads(name):
    X, y, _ = sample(name if name in MACHINES else "hinge", 12_000, 12)
    kinds = {
        "free bias": lambda **options: SVC(kernel="linear", **options),
        "perceptron": Perceptron,
    }
    one, two, again = (
        (make(name, n_jobs=n) if name in MACHINES else kinds[name](n_jobs=n)).fit(X, y).coef_
        for n in (1, 2, 2)
    )
    assert np.array_equal(two, again)
    assert one == pytest.approx(two, abs=1e-9)


def test_a_regression_without_error_has_no_gap():
    X = np.random.default_rng(0).normal(size=(50, 3))
    model = LinearSVR(epsilon=1).fit(X, np.full(50, 0.5))
    assert (reported(model), abs(model.coef_).max()) == (0, 0)
