"""Frames with text and gaps, against the same table on the command line."""

import io

import numpy as np
import pandas as pd
import polars as pl
import pytest
from numpy.testing import assert_allclose
from sklearn import model_selection

import twinplane
from twinplane import SVC, GridSearchCV, RaceSearchCV, TwinSVC, TwinSVR

READERS = {
    "pandas": pd.read_csv,
    "polars": pl.read_csv,
    "nullable": lambda path: pd.read_csv(path, na_values="?").convert_dtypes(),
    "objects": lambda path: pd.read_csv(path).astype(object),
}


@pytest.fixture
def people(command):
    random = np.random.default_rng(0)
    columns = {
        "age": ["22", "35.5", "", "61", "?"],
        "fare": ["7.25", "", "80"],
        "port": ["Cherbourg", " Queenstown", "", "Southampton", "southampton"],
        "deck": ["a", "A", "12"],
        "alone": ["True", "False"],
    }
    frame = pd.DataFrame({name: random.choice(cells, 90) for name, cells in columns.items()})
    frame.insert(0, "name", [f"person {chr(200 + at)}" for at in range(90)])
    frame.assign(fate=np.where(frame.alone == "True", "lost", "saved")).to_csv(
        "people.csv", index=False
    )
    return pd.read_csv("people.csv").drop(columns=["name", "fate"]), pd.read_csv("people.csv").fate


@pytest.mark.parametrize("read", READERS)
@pytest.mark.parametrize("name", ["twin", "svm"])
def test_a_frame_gives_the_command_lines_model(read, name, people, command):
    frame = READERS[read]("people.csv")
    X = frame[list(frame.columns[:-1])]
    with pytest.warns(UserWarning, match="'name' is left out"):
        model = twinplane.method(name).fit(X, frame["fate"])
    model.save("python.model")
    command(f"train people.csv --method {name} -o shell.model")
    for path in ("python.model", "shell.model"):
        printed = pd.read_csv(io.StringIO(command(f"predict {path} people.csv --scores")))
        assert_allclose(model.decision_function(X), printed.iloc[:, -1], atol=1e-6)


@pytest.mark.filterwarnings("ignore:.*categories that training")
def test_searches_learn_the_encoding_inside_each_fold(people):
    X, y = people[0].assign(rare=["once"] + ["often"] * 89), people[1]
    grid = {"C": [0.01, 1], "theta": [1, 50]}
    ours, theirs = (
        search(TwinSVC(), grid, scoring="roc_auc").fit(X, np.arange(90) % 2)
        for search in (GridSearchCV, model_selection.GridSearchCV)
    )
    assert ours.shared_work_
    assert_allclose(ours.cv_results_["mean_test_score"], theirs.cv_results_["mean_test_score"])
    assert RaceSearchCV(TwinSVC(), grid).fit(X, y).score(X, y) == 1
    assert TwinSVR().fit(X, y == "lost").score(X, y == "lost") > 0.9


def test_a_gap_that_training_never_saw_takes_the_mean(wine):
    X = pd.DataFrame(wine[0] + 3).add_prefix("x")
    model = TwinSVC().fit(X, wine[1])
    assert_allclose(model.plane_values(X.assign(x0=np.nan)), model.plane_values(X.assign(x0=3.0)))


def test_declared_categories_are_categories_even_if_numbers():
    X = pd.DataFrame({"code": pd.Categorical([1, 2, 3] * 10)})
    assert TwinSVC(kernel="linear").fit(X, X.code == 2).score(X, X.code == 2) == 1


def test_what_is_refused(people):
    X, y = people
    with pytest.raises(ValueError, match="could not convert"):
        SVC().fit(X, y)
    with pytest.raises(ValueError, match="NaN"):
        SVC().fit(X[["fare"]], y)
    days = pd.date_range("2020-01-01", periods=90)
    for dates in (days, days.tz_localize("UTC"), days.date, days - days[0]):
        with pytest.raises(ValueError, match=r"'seen' holds dates.*days since"):
            TwinSVC().fit(X.assign(seen=dates), y)
    with pytest.raises(ValueError, match=r"size.*1O"):
        TwinSVC().fit(X.assign(size=[*range(89), "1O"]), y)


def test_a_column_that_numbers_the_rows_does_not_leak_their_order():
    random = np.random.default_rng(0)
    X = pd.DataFrame({"Id": range(200), "x": random.normal(size=200)})
    y = np.arange(200) < 100
    with pytest.warns(UserWarning, match="'Id' is left out"):
        model = TwinSVC().fit(X, y)
    assert_allclose(
        model.decision_function(X), TwinSVC().fit(X[["x"]], y).decision_function(X[["x"]])
    )
    assert TwinSVC().fit(X.astype(float), y).score(X.astype(float), y) > 0.95


def test_units_and_decimal_commas_are_numbers_and_the_model_remembers_them(tmp_path):
    sizes = np.arange(40) / 4 + 0.25
    X = pd.DataFrame({"size": [f"{size} cm".replace(".", ",") for size in sizes]})
    plain, y = pd.DataFrame({"size": sizes}), sizes > 4
    TwinSVC().fit(X, y).save(tmp_path / "m.model")
    model = twinplane.load(tmp_path / "m.model")
    assert_allclose(model.decision_function(X), TwinSVC().fit(plain, y).decision_function(plain))
    with pytest.raises(ValueError, match="units are not converted"):
        model.predict(pd.DataFrame({"size": ["30 mm"]}))


@pytest.mark.parametrize("read", [pd.DataFrame, pl.DataFrame])
def test_ids_with_a_gap_are_left_out_though_they_become_floats(read, wine):
    X = read({"size": wine[0][:, 0], "patient_id": [None, *range(177)], "hue": wine[0][:, 10]})
    with pytest.warns(UserWarning, match="'patient_id' is left out"):
        model = TwinSVC().fit(X, wine[1])
    without = TwinSVC().fit(wine[0][:, [0, 10]], wine[1])
    assert_allclose(model.plane_values(X), without.plane_values(wine[0][:, [0, 10]]))


@pytest.mark.parametrize("classes", [2, 4])
def test_a_column_of_many_categories_scores_as_its_weights_say(classes):
    words = np.arange(2000) % 200
    sizes = np.random.default_rng(0).normal(5, 1, size=2000)
    frame = pd.DataFrame({"word": [f"w{word:03}" for word in words], "size": sizes})
    model = twinplane.method("linear-svm").fit(frame, words % classes)
    encoded = np.column_stack([np.eye(200)[words], sizes])
    expected = encoded @ model.coef_.T + model.intercept_
    assert_allclose(model.decision_function(frame), expected.squeeze(), atol=1e-10)
