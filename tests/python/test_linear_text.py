"""Linear models on wide sparse rows whose columns are as uneven as words."""

import numpy as np
import pytest
from scipy import sparse
from sklearn import linear_model, svm
from sklearn.base import clone
from sklearn.preprocessing import normalize

from twinplane import GridSearchCV, LinearSVC, Perceptron, TwinSVC, load, to_onnx

pytestmark = [
    pytest.mark.filterwarnings("ignore:the model"),
    pytest.mark.filterwarnings("error::sklearn.exceptions.ConvergenceWarning"),
]


def texts(rows, classes, words=6000, length=25, seed=0):
    random = np.random.default_rng(seed)
    y = np.arange(rows) % classes
    is_topical = random.random((rows, length)) < 0.25
    columns = (random.zipf(1.3, is_topical.shape) + 37 * is_topical * y[:, None]) % words
    places = (np.arange(rows).repeat(length), columns.ravel())
    return normalize(sparse.csr_matrix((np.ones(columns.size), places), (rows, words))), y


def objectives(model, X, y, weights):
    values = X @ model.coef_.T + model.intercept_
    is_own = y[:, None] == model.classes_[-len(model.coef_) :]
    shortfalls = np.maximum(0, 1 - np.where(is_own, values, -values))
    penalties = (model.coef_**2).sum(axis=1) + (model.intercept_ / model.intercept_scaling) ** 2
    return penalties / 2 + model.C * weights @ shortfalls ** (1 if model.loss == "hinge" else 2)


@pytest.mark.parametrize(
    "options",
    [
        {},
        {"loss": "hinge", "intercept_scaling": 3},
        {"C": 30, "fit_intercept": False},
        {"C": 0.003, "loss": "hinge"},
    ],
)
@pytest.mark.parametrize("classes", [2, 7, 19])
def test_each_planes_gap_is_true(classes, options):
    X, y = texts(1200, classes, seed=classes)
    weights = 1.0 + np.arange(len(y)) % 3
    ours = LinearSVC(**options).fit(X, y, weights)
    peer = svm.LinearSVC(tol=1e-6, max_iter=10**5, random_state=0, **options).fit(X, y, weights)
    found, least = (objectives(model, X, y, weights) for model in (ours, peer))
    problems = ours.report_["problems"]
    gaps = np.array([problem["gap"] for problem in problems])
    assert [problem["objective"] for problem in problems] == pytest.approx(found, rel=1e-9)
    assert np.all(gaps <= 1e-4)
    assert np.all(found * (1 - gaps) <= least * (1 + 1e-12))
    assert ("lanes" in ours.report_["plan"]) == (classes > 2)


def test_threads_do_not_change_the_planes():
    X, y = texts(1200, 19)
    one, two = (LinearSVC(n_jobs=jobs).fit(X, y).coef_ for jobs in (1, 2))
    assert np.array_equal(one, two)


def test_costs_beyond_single_precision_are_solved_in_double():
    X, y = texts(600, 7)
    ours = LinearSVC(C=1e-60).fit(X, y)
    signs = np.where(y[:, None] == ours.classes_, 1.0, -1.0)
    assert ours.coef_ * 1e60 == pytest.approx(2 * (X.T @ signs).T, abs=1e-6)


def disordered(X):
    """The same rows, each with its values backwards and then again, all halved."""
    pairs = zip(X.indptr[:-1], X.indptr[1:], strict=True)
    order = np.concatenate([np.r_[np.arange(a, b)[::-1], a:b] for a, b in pairs])
    return sparse.csr_matrix((X.data[order] / 2, X.indices[order], 2 * X.indptr), X.shape)


def with_long_indices(X):
    X = X.copy()
    X.indices, X.indptr = X.indices.astype(np.int64), X.indptr.astype(np.int64)
    return X


@pytest.mark.parametrize("store", [disordered, with_long_indices])
@pytest.mark.parametrize("kind", [LinearSVC, Perceptron])
def test_rows_read_in_place_give_what_a_copy_gives(kind, store):
    X, y = texts(900, 3, words=3000)
    in_place, copied = (kind(random_state=0).fit(rows, y) for rows in (X, store(X)))
    assert copied.coef_ == pytest.approx(in_place.coef_, abs=1e-9)
    values = X @ in_place.coef_.T + in_place.intercept_
    assert in_place.decision_function(store(X)) == pytest.approx(values, abs=1e-12)


@pytest.mark.parametrize(
    ("array", "bad", "message"),
    [("indices", 3000, "column"), ("indices", -1, "column"), ("data", np.nan, "NaN")],
)
def test_a_broken_row_is_named(array, bad, message):
    X, y = texts(900, 3, words=3000)
    model = LinearSVC().fit(X, y)
    getattr(X, array)[X.indptr[7] + 3] = bad
    for work in (lambda: model.predict(X), lambda: LinearSVC().fit(X, y)):
        with pytest.raises(ValueError, match=f"row 8.*{message}"):
            work()


def test_a_row_scores_the_same_before_and_after_a_large_batch():
    X, y = texts(900, 7, words=9000)
    model = LinearSVC().fit(X, y)
    first = model.decision_function(X[:2])
    assert np.array_equal(model.decision_function(X)[:2], first)
    assert first == pytest.approx(X[:2] @ model.coef_.T + model.intercept_, abs=1e-12)


@pytest.mark.parametrize("C", [1, 3])
@pytest.mark.parametrize(("rows", "tolerance"), [(750, 1e-12), (4000, 1e-4)])
def test_each_twin_plane_is_a_ridge_regression(rows, tolerance, C):
    X, y = texts(rows, 5, words=9000)
    model = TwinSVC(kernel="linear", multiclass="ovo", C=C).fit(X, y)
    pairs = [(a, b) for a in range(5) for b in range(a + 1, 5)]
    for plane, (near, far) in enumerate(order for a, b in pairs for order in ((a, b), (b, a))):
        own, targets = X[(y == near) | (y == far)], 1.0 * (y[(y == near) | (y == far)] == far)
        costs = 1 + (C - 1) * targets
        peer = linear_model.Ridge(alpha=0.25, tol=1e-10).fit(own, targets, costs)
        found, least = (
            (w @ w / 4 + costs @ (targets - own @ w - b) ** 2) / 2
            for w, b in (
                (model.plane_coef_[plane], model.plane_intercept_[plane]),
                (peer.coef_, peer.intercept_),
            )
        )
        assert found == pytest.approx(least, rel=tolerance)
        assert model.report_["problems"][plane]["objective"] == pytest.approx(found, rel=1e-9)


def test_among_many_classes_the_first_highest_score_wins():
    X, y = texts(950, 19)
    model = LinearSVC(fit_intercept=False).fit(X, y)
    # An empty row ties all classes, and a huge one has scores whose squares overflow.
    for rows in (X, sparse.vstack([X[:5], 0 * X[0]]), sparse.vstack([X[:5], 1e200 * X[7]])):
        scores = rows @ model.coef_.T
        assert model.decision_function(rows) == pytest.approx(scores, rel=1e-9, abs=1e-12)
        assert np.array_equal(model.predict(rows), scores.argmax(axis=1))


def test_the_linear_twin_gives_text_a_plane_a_class(tmp_path):
    X, y = texts(600, 6)
    model = TwinSVC(kernel="linear").fit(X, y)
    assert model.report_["choices"]["multiclass"] == "avo"
    # With C = 1, all-versus-one is ridge regression on 0 and 1.
    ridge = linear_model.Ridge(alpha=model.theta, solver="cholesky").fit(X.toarray(), np.eye(6)[y])
    np.testing.assert_allclose(model.coef_, ridge.coef_, atol=1e-6)
    dense = TwinSVC(kernel="linear").fit(X.toarray(), y)
    np.testing.assert_allclose(dense.decision_function(X), model.decision_function(X), atol=1e-6)
    model.save(tmp_path / "text.model")
    np.testing.assert_array_equal(load(tmp_path / "text.model").coef_, model.coef_)


def test_text_is_exported_with_its_strategy():
    runtime = pytest.importorskip("onnxruntime")
    pytest.importorskip("onnx")
    X, y = texts(120, 3, words=3000)
    model = TwinSVC(kernel="linear").fit(X, y)
    session = runtime.InferenceSession(to_onnx(model).SerializeToString())
    labels = session.run(None, {"X": X.toarray().astype(np.float32)})[0]
    np.testing.assert_array_equal(labels.ravel(), model.predict(X))


def test_searches_and_calibration_take_the_strategy_of_the_fit():
    X, y = texts(300, 4)
    auto, avo = (TwinSVC(kernel="linear", multiclass=word) for word in ("auto", "avo"))
    found = [GridSearchCV(model, {"C": [0.25, 4]}, cv=3).fit(X, y) for model in (auto, avo)]
    np.testing.assert_array_equal(*(search.cv_results_["mean_test_score"] for search in found))
    calibrated = [model.set_params(probability=True).fit(X, y) for model in (auto, avo)]
    np.testing.assert_array_equal(*(model.predict_proba(X) for model in calibrated))


@pytest.mark.parametrize(
    ("options", "shape", "length"),
    [
        ({"kernel": "rbf"}, {}, 1),
        ({"loss": "hinge"}, {}, 1),
        ({"multiclass": "ovo"}, {}, 1),
        ({}, {"words": 500}, 1),
        ({}, {"classes": 2}, 1),
        ({}, {}, 3),
    ],
)
def test_all_else_goes_by_pairs(options, shape, length):
    X, y = texts(200, **{"classes": 4, **shape})
    model = TwinSVC(**{"kernel": "linear", **options}).fit(length * X, y)
    by_pairs = clone(model).set_params(multiclass="ovo").fit(length * X, y)
    assert model.report_["choices"].get("multiclass", "ovo") == "ovo"
    np.testing.assert_array_equal(model.plane_values(X), by_pairs.plane_values(X))
