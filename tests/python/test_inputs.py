"""Every way of holding the same rows and labels gives the same model."""

import tracemalloc

import numpy as np
import pandas as pd
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse

from twinplane import LinearSVC, TwinSVC, _labels

NAMES = [f"column {at}" for at in range(13)]


def unaligned(X):
    records = np.zeros(len(X), [("pad", "u1"), ("row", "f8", X.shape[1])])
    records["row"] = X
    return records["row"]


def unsorted_csr(X, index_type):
    matrix = sparse.csr_array(X[:, ::-1])
    matrix.indices = (X.shape[1] - 1 - matrix.indices).astype(index_type)
    matrix.indptr = matrix.indptr.astype(index_type)
    matrix.has_sorted_indices = False
    for part in (matrix.data, matrix.indices, matrix.indptr):
        part.flags.writeable = False
    return matrix


def mixed_csr(X):
    matrix = sparse.csr_array(X.astype(np.float32))
    matrix.indptr = matrix.indptr.astype(np.int64)
    return matrix


LAYOUTS = {
    "fortran": np.asfortranarray,
    "float32": lambda X: X.astype(np.float32),
    "float16": lambda X: X.astype(np.float16),
    "integers": lambda X: X.astype(np.int16),
    "big-endian": lambda X: X.astype(">f8"),
    "objects": lambda X: X.astype(object),
    "strided": lambda X: np.repeat(X, 2, axis=1)[:, ::2],
    "reversed": lambda X: X[::-1, ::-1].copy()[::-1, ::-1],
    "unaligned": unaligned,
    "lists": lambda X: X.tolist(),
    "pandas": lambda X: pd.DataFrame(X, columns=NAMES),
    "polars": lambda X: pl.DataFrame(X, schema=NAMES),
    "csc": sparse.csc_matrix,
    "integer coo": lambda X: sparse.coo_array(X.astype(int)),
    "unsorted csr": lambda X: unsorted_csr(X, np.int32),
    "csr of mixed indices": mixed_csr,
    "unsorted 64-bit csr": lambda X: unsorted_csr(X, np.int64),
}


@pytest.mark.parametrize("layout", LAYOUTS)
def test_layouts(kind, layout, wine):
    X, y = np.round(2 * wine[0]), wine[1]
    tight = {"tol": 1e-9} if kind().get_params().get("max_iter") == -1 else {}
    held = LAYOUTS[layout](X)
    expected = kind(**tight).fit(X, y).plane_values(X)
    assert_allclose(kind(**tight).fit(held, y).plane_values(held), expected, atol=1e-4)


@pytest.mark.parametrize("hold", [np.asarray, np.asfortranarray, np.float32, sparse.csr_array])
def test_python_makes_no_copy_of_float_rows(hold, noise):
    X, y = noise(2000, 100)
    X = hold(X)
    tracemalloc.start()
    TwinSVC(kernel="linear").fit(X, y).predict(X)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 2000 * 100


def test_wide_sparse_rows_stay_sparse():
    rows, width = 20_000, 2_000_000  # Dense, they would take 320 GB.
    y = np.arange(rows) % 2
    columns = np.column_stack([y, 2 + 99 * np.arange(rows)]).ravel()
    X = sparse.csr_array((np.ones(2 * rows), columns, 2 * np.arange(rows + 1)), (rows, width))
    assert LinearSVC().fit(X, y).score(X, y) == 1
    assert TwinSVC(kernel="linear").fit(X, y).score(X, y) == 1


@pytest.mark.parametrize(
    "classes",
    [
        np.array([3, 7]),
        np.array([-128, 127], np.int8),
        np.array([2**63, 2**63 + 1], np.uint64),
        np.array([-1.0, 1e20]),
        np.array([False, True]),
        np.array(["10", "9"]),
        np.array(["1", "1.0"]),
        np.array(["zebra", "été"], object),
        np.array([b"a", b"b"]),
        np.array([5, 6], object),
        np.array(["2020-01-01", "2021-01-01"], "datetime64[ns]"),
    ],
    ids=str,
)
def test_labels_come_back_as_they_went_in(classes):
    X, y = np.array([[1.0], [0.0], [1.1], [0.1]]), classes[[1, 0, 1, 0]]
    weights = dict(zip(classes, (1, 1.5)))
    model = TwinSVC(class_weight=weights).fit(X, y)
    assert model.predict(X).dtype == classes.dtype
    assert_array_equal(model.predict(X), y)
    plain = TwinSVC().fit(X, [1, 0, 1, 0])
    assert not np.allclose(model.decision_function(X), plain.decision_function(X))
    plain.set_params(class_weight={1: 1.5}).fit(X, [1, 0, 1, 0])
    assert_array_equal(model.decision_function(X), plain.decision_function(X))


@given(
    st.one_of(
        st.lists(values, min_size=1, max_size=20)
        for values in (st.integers(-9, 9), st.integers(-(2**63), 2**63 - 1), st.text("abé1 "))
    ),
    st.booleans(),
)
def test_label_codes_are_numpys(labels, as_objects):
    y = np.array(labels, object if as_objects else None)
    for ours, numpys in zip(_labels.encode(y), np.unique(y, return_inverse=True)):
        assert_array_equal(ours, numpys)


@given(st.integers(0, 2**31), st.sampled_from(["linear", "rbf"]), st.sampled_from(["ova", "ovo"]))
def test_weights_are_counts_and_order_does_not_matter(seed, kernel, multiclass):
    random = np.random.default_rng(seed)
    y = np.arange(18) % 3
    X = random.normal(size=(18, 3)) + 2 * y[:, None]
    counts = random.integers(4, size=18) + (np.arange(18) < 3)
    repeated = random.permutation(np.repeat(np.arange(18), counts))
    model = TwinSVC(kernel=kernel, multiclass=multiclass, C=2, class_weight="balanced")
    expected = model.fit(X[repeated], y[repeated]).plane_values(X)
    assert_allclose(model.fit(X, y, counts).plane_values(X), expected, atol=1e-8)


@pytest.mark.parametrize("frame", ["pandas", "polars"])
def test_feature_names_are_checked(frame, wine):
    X = LAYOUTS[frame](wine[0])
    model = TwinSVC().fit(X, pd.Series(wine[1]).astype("category"))
    assert model.feature_names_in_.tolist() == NAMES
    with pytest.raises(ValueError, match="same order"):
        model.predict(X[NAMES[::-1]])
    with pytest.warns(UserWarning, match="valid feature names"):
        model.predict(wine[0])
    assert not hasattr(model.fit(*wine), "feature_names_in_")


@pytest.mark.parametrize(
    ("y", "message"),
    [
        ([0, 1, np.nan], r"NaN or infinity at y\[2\]"),
        (["a", None, "b"], r"None at y\[1\]"),
        (pd.array(["a", "b", pd.NA]), r"None at y\[2\]"),
        (["a", "b", np.nan], r"NaN or None at y\[2\]"),
        ([1, "a", "b"], "mixes int and str"),
        ([0, 0.5, 1], "continuous"),
        ([0, 1], "3 rows, and y has 2"),
    ],
)
def test_bad_labels(y, message):
    with pytest.raises(ValueError, match=message):
        TwinSVC().fit(np.eye(3), y)


@pytest.mark.parametrize(
    "parameters",
    [
        {"C": [1, 2]},
        {"C": None},
        {"C": {7: 1}},
        {"kernel": 3},
        {"landmarks": 2.5},
        {"theta": float("nan")},
        {"n_jobs": 0},
        {"time_limit": -1},
        {"random_state": -1},
        {"probability": "yes"},
    ],
    ids=str,
)
def test_a_bad_parameter_is_named(parameters, wine):
    with pytest.raises(ValueError, match=f"^{next(iter(parameters))} "):
        TwinSVC(**parameters).fit(*wine)


def test_a_masked_value_is_not_used():
    with pytest.raises(ValueError, match=r"row 1, column 1 .*NaN"):
        TwinSVC().fit(np.ma.masked_equal(np.eye(2), 1), [0, 1])


def test_numpy_scalars_and_weights_of_absent_classes_are_taken(wine):
    plain = TwinSVC(C=2, landmarks=50, class_weight={1: 3}).fit(*wine)
    weights = {np.int64(0): 1, 1.0: np.float32(3), 2: 1, 3: 5}
    model = TwinSVC(
        C=np.float32(2), landmarks=np.int64(50), class_weight=weights, random_state=None
    )
    assert_array_equal(model.fit(*wine).plane_values(wine[0]), plain.plane_values(wine[0]))


@pytest.mark.parametrize(("part", "value"), [("indptr", 99), ("indices", 99), ("indices", -1)])
def test_a_corrupt_sparse_matrix_is_an_error(part, value):
    X = sparse.csr_matrix(np.eye(3))
    model = TwinSVC().fit(X, [0, 1, 2])
    getattr(X, part)[1] = value
    with pytest.raises(ValueError, match=r"indptr|column"):
        model.predict(X)
    with pytest.raises(ValueError, match=r"indptr|column"):
        model.fit(X, [0, 1, 2])
