import io
import json
from pathlib import Path
from xml.etree import ElementTree

import joblib
import numpy as np
import pandas as pd
import pytest
from sklearn import svm
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.datasets import load_iris
from sklearn.exceptions import FitFailedWarning
from sklearn.linear_model import LogisticRegression, Ridge
from sklearn.model_selection import GridSearchCV, cross_validate
from sklearn.naive_bayes import GaussianNB
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import MinMaxScaler, OneHotEncoder, StandardScaler

import twinplane


class Constant(ClassifierMixin, BaseEstimator):
    answer = 0

    def fit(self, X, y):
        return self

    def predict(self, X):
        return np.full(len(X), self.answer)


def scores_of(study, data, method, column="score"):
    table = study.tables["fold_scores"].reset_index()
    return table[(table.dataset == data) & (table.method == method)][column].tolist()


def test_it_is_the_command_lines_study(command, wine):
    frame = pd.DataFrame(wine[0][:, :3], columns=list("abc")).assign(
        kind=["u", "v"] * 89, label=wine[1]
    )
    frame.loc[5, "b"] = None
    frame.to_csv("table.csv", index=False)
    command("compare table.csv --methods lstsvm,svm --folds 3 --seed 2 -o shell")
    study = twinplane.compare(
        ["table.csv"], [twinplane.method("lstsvm"), "svm"], cv=3, random_state=2, output="python"
    )
    for name in (
        "fold_scores.csv",
        "tables/accuracy.tex",
        "tables/methods.csv",
        "figures/folds-table.svg",
    ):
        assert Path("python", name).read_text() == Path("shell", name).read_text()
    pd.testing.assert_frame_equal(
        study.tables["accuracy"], pd.read_csv("shell/tables/accuracy.csv", index_col=0)
    )
    assert study.html == Path("python/report.html").read_text()


def test_other_classifiers_score_as_in_scikit_learn(wine):
    study = twinplane.compare(
        {"wine": wine}, [GaussianNB(), (twinplane.SVC(C=0.1), {})], cv=4, scale=None
    )
    metrics = {"accuracy": "accuracy", "f1_macro": "f1_macro", "auc": "roc_auc_ovr"}
    expected = cross_validate(GaussianNB(), *wine, cv=study.folds["wine"], scoring=metrics)
    for metric in metrics:
        assert scores_of(study, "wine", "GaussianNB", metric) == pytest.approx(
            expected[f"test_{metric}"]
        )
    expected = cross_validate(twinplane.SVC(C=0.1), *wine, cv=study.folds["wine"])
    assert scores_of(study, "wine", "SVC") == pytest.approx(expected["test_score"])


def test_every_estimator_is_scaled_alike_inside_each_fold(wine):
    X, y = wine[0] * np.arange(1, 14) ** 3, wine[1]
    estimators = {
        "ours": (twinplane.SVC(), {}),
        "theirs": svm.SVC(),
        "own": (twinplane.SVC(scale="minmax"), {}),
        "pipeline": make_pipeline(svm.SVC()),
    }
    study = twinplane.compare({"wine": (X, y)}, estimators, cv=4, scale="standard")
    steps = {"ours": StandardScaler(), "theirs": StandardScaler(), "own": MinMaxScaler()}
    for name in estimators:
        peer = make_pipeline(steps.get(name), svm.SVC())
        expected = cross_validate(peer, X, y, cv=study.folds["wine"])["test_score"]
        assert scores_of(study, "wine", name) == pytest.approx(expected), name


def test_regressors_score_as_in_scikit_learn(prices):
    study = twinplane.compare({"p": prices}, [Ridge(), (twinplane.SVR(), {})], cv=3, scale=None)
    for name, peer in (("Ridge", Ridge()), ("SVR", svm.SVR())):
        expected = cross_validate(peer, *prices, cv=study.folds["p"])["test_score"]
        assert scores_of(study, "p", name) == pytest.approx(expected, abs=1e-3)
    with pytest.raises(ValueError, match="one task"):
        twinplane.compare({"p": prices}, [Ridge(), "svm"])


def test_noise_reaches_every_estimator_alike(wine):
    estimators = {"ours": (twinplane.SVC(C=99, gamma=0.1), {}), "theirs": svm.SVC(C=99, gamma=0.1)}
    study = twinplane.compare({"wine": wine}, estimators, cv=3, noise=[0, 0.4])
    ours, theirs = (scores_of(study, "wine", name) for name in estimators)
    assert ours == pytest.approx(theirs, abs=0.02)
    assert min(ours[:3]) > 0.9 > max(ours[3:])


def test_another_librarys_warnings_reach_the_report(wine):
    with pytest.warns(UserWarning, match="converge"):
        study = twinplane.compare({"wine": wine}, [LogisticRegression(max_iter=1)], cv=2)
    assert "failed to converge" in study.html


def test_a_time_limit_in_a_grid_holds(noise):
    limited = twinplane.SVC(C=1e6), {"time_limit": [1e-6]}
    with pytest.warns(UserWarning, match="time limit"):
        twinplane.compare({"noise": noise(2000)}, [limited], cv=2, protocol="best")


def test_a_grid_is_searched_under_both_protocols(wine):
    X, y = wine
    search = GridSearchCV(KNeighborsClassifier(), {"n_neighbors": [1, 9, 60]})
    best = twinplane.compare({"wine": wine}, {"near": search}, cv=3, protocol="best", scale=None)
    folds = best.folds["wine"]
    assert best.tables["accuracy"].loc["wine", "near"] == pytest.approx(
        search.set_params(cv=folds).fit(X, y).best_score_
    )

    nested = twinplane.compare({"wine": wine}, {"near": search}, cv=3, scale=None)
    for (train, test), score in zip(folds, scores_of(nested, "wine", "near"), strict=True):
        inner = twinplane.compare({"train": (X[train], y[train])}, [Constant()], cv=5).folds[
            "train"
        ]
        assert score == pytest.approx(
            search.set_params(cv=inner).fit(X[train], y[train]).score(X[test], y[test])
        )


def test_failures_are_reported_and_the_rest_goes_on(wine):
    words = pd.DataFrame({"word": list("abc") * 10}), ["one", "two", "three"] * 10
    encoded = make_pipeline(OneHotEncoder(), LogisticRegression())
    with pytest.warns(FitFailedWarning):
        study = twinplane.compare(
            {"words": words, "short": (wine[0], wine[1][1:]), "absent": "absent.csv"},
            {"encoded": encoded, "plain": GaussianNB(), "ours": "lstsvm"},
            cv=2,
            scale=None,
        )
    assert study.tables["accuracy"].loc["words", "encoded"] == 1
    assert [message.split()[0] for message in study.failures] == [
        "short",
        "absent",
        "plain",
    ]
    with pytest.raises(ValueError, match="neighbours"):
        twinplane.compare({"wine": wine}, [(KNeighborsClassifier(), {"neighbours": [1]})])


def test_only_results_of_unchanged_code_are_reused(wine, tmp_path, monkeypatch):
    def run():
        study = twinplane.compare({"wine": wine}, [GaussianNB(), Constant()], cv=2, output=tmp_path)
        return study.tables["accuracy"].loc["wine"], json.loads(
            (tmp_path / "study.json").read_text()
        )["results"][0]

    before, kept = run()
    monkeypatch.setattr(Constant, "answer", 1)
    after, reused = run()
    assert reused["fit_seconds"] == kept["fit_seconds"]
    assert after["Constant"] > before["Constant"]


def test_dask_gets_a_task_for_each_fold(wine):
    distributed = pytest.importorskip("distributed")
    arguments = {"wine": wine, "iris": load_iris()}, ["lstsvm", GaussianNB()]
    expected = twinplane.compare(*arguments, cv=3)
    with (
        distributed.Client(
            processes=False, n_workers=1, threads_per_worker=2, dashboard_address=None
        ),
        distributed.get_task_stream() as stream,
        joblib.parallel_config("dask"),
    ):
        study = twinplane.compare(*arguments, cv=3)
    assert sum("run_fold" in str(task["key"]) for task in stream.data) == 12
    pd.testing.assert_frame_equal(study.tables["fold_scores"], expected.tables["fold_scores"])


def test_a_model_draws_itself(kind, wine, tmp_path):
    X = pd.DataFrame(wine[0][:, :3], columns=["a<", "b", "c"])
    assert "image/svg+xml" not in kind()._repr_mimebundle_()
    model = kind().fit(X, wine[1])
    bundle = model._repr_mimebundle_()
    assert bundle["image/svg+xml"] in bundle["text/html"]
    model.plot(X, wine[1], columns=[2, "a<"]).save(tmp_path / "model.svg")
    texts = [text.text for text in ElementTree.parse(tmp_path / "model.svg").findall("{*}text")]
    assert texts.index("c") < texts.index("a<")


def test_it_takes_the_commands_options(command, wine):
    random = np.random.default_rng(0)
    frame = pd.DataFrame(wine[0][:, :4], columns=list("abcd"))
    frame.insert(0, "kind", wine[1])
    frame = frame.assign(count=random.integers(1, 4, 178), site=random.integers(30, size=178))
    frame.to_csv("table.csv", index=False, sep=";")
    lines = (f"table,mine,{fold},0.{fold}\n" for fold in (1, 2, 3))
    Path("mine.csv").write_text("dataset,method,fold,score\n" + "".join(lines))
    command(
        "compare table.csv --methods tbsvm,svm --folds 3 --inner-folds 2 --by kernel --C 1,8 "
        "--gamma 0.3 --set tbsvm:theta=1 --set svm:C=2 --scale minmax --search grid --label kind "
        "--ignore 3 --weight count --groups site --delimiter ; --results mine.csv --time-limit 60 "
        "--export-folds shell.csv --memory 1G -o shell"
    )
    own = {"tbsvm": {"theta": 1}, "svm": {"C": 2}}
    reading = {"label": "kind", "ignore": 2, "weight": "count", "groups": "site", "delimiter": ";"}
    twinplane.compare(
        "table.csv",
        ["tbsvm", "svm"],
        cv=3,
        inner_cv=2,
        by="kernel",
        C=[1, 8],
        gamma=0.3,
        set=own,
        scale="minmax",
        search="grid",
        results="mine.csv",
        time_limit=60,
        **{"export_folds": "python.csv", "memory": 2**30, "output": "python", **reading},
    )
    for name in ("/fold_scores.csv", "/tables/methods-rbf.csv", "/tables/ranks-linear.tex", ".csv"):
        assert Path(f"python{name}").read_text() == Path(f"shell{name}").read_text()
    assert "with scale=minmax" in Path("shell/report.html").read_text()


def test_shared_options_reach_other_estimators_but_not_their_own_values(wine):
    estimators = {"free": svm.SVC(), "own": svm.SVC(kernel="poly")}
    study = twinplane.compare({"wine": wine}, estimators, cv=3, scale=None, kernel="linear", C=0.01)
    for name, kernel in (("free", "linear"), ("own", "poly")):
        expected = cross_validate(svm.SVC(kernel=kernel, C=0.01), *wine, cv=study.folds["wine"])
        assert scores_of(study, "wine", name) == pytest.approx(expected["test_score"])


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"kernal": "rbf"}, "'kernal' is no argument"),
        ({"C": -1}, "C must be"),
        ({"set": {"twin": {"C": 1}}}, "set names 'twin'"),
        ({"by": "C"}, "needs a list"),
        ({"by": "kernel", "noise": [0.1]}, "give one of"),
        ({"rows": [1.5]}, "rows cannot be 1.5"),
        ({"random_state": -1}, "random_state cannot be -1"),
        ({"search": "halving"}, "halving"),
        ({"groups": "site"}, "names a column of a file"),
        ({"results": "mine.csv", "export_folds": "./mine.csv"}, "would replace"),
    ],
)
def test_bad_options(options, message, wine):
    with pytest.raises((TypeError, ValueError), match=message):
        twinplane.compare({"wine": wine}, ["svm"], cv=2, **options)


def test_folds_go_out_and_scores_come_back(wine, tmp_path):
    folds = twinplane.compare({"wine": wine}, cv=2, export_folds=tmp_path / "folds.csv").folds
    table = pd.read_csv(tmp_path / "folds.csv")
    assert np.array_equal(np.flatnonzero(table.fold == 2), folds["wine"][1][1])
    (tmp_path / "r.csv").write_text("dataset,method,fold,score\nwine,a,1,50\nwine,a,2,70\n")
    study = twinplane.compare({"wine": wine}, cv=2, results=tmp_path / "r.csv")
    assert study.tables["accuracy"].loc["wine", "a"] == pytest.approx(0.6)


def test_values_of_each_row_are_sliced_by_fold(wine):
    random = np.random.default_rng(0)
    given = {"far_weight": random.random(178) / 50, "far_target": random.normal(0.2, 1, 178)}
    groups = random.integers(20, size=178)

    class Mine(twinplane.TwinSVC):
        pass

    estimators = {"ours": (twinplane.TwinSVC(), {}), "subclass": Mine(), "other": GaussianNB()}
    study = twinplane.compare({"wine": (*wine, given | {"groups": groups})}, estimators, cv=3)
    folds = study.folds["wine"]
    assert not any(set(groups[train]) & set(groups[test]) for train, test in folds)
    expected = cross_validate(twinplane.TwinSVC(), *wine, cv=folds, params=given)["test_score"]
    assert expected.mean() < 0.95
    for name in ("ours", "subclass"):
        assert scores_of(study, "wine", name) == pytest.approx(expected)


def test_a_membership_function_sees_training_rows_with_their_flipped_labels(wine):
    X, y = np.c_[wine[0], np.arange(178)], wine[1]
    seen = []

    def is_true(rows, labels):
        seen.append(set(rows[:, -1]))
        return labels == y[rows[:, -1].astype(int)]

    def broken(rows, labels):
        raise KeyError("radius")

    twins = {one.__name__: twinplane.TwinSVC(membership=one) for one in (is_true, broken)}
    options = {"cv": 2, "inner_cv": 2, "noise": [0.4], "C": [1, 30], "theta": 0.01, "gamma": 0.1}
    with pytest.warns(FitFailedWarning, match="membership raised KeyError: 'radius'"):
        study = twinplane.compare({"wine": (X, y)}, twins | {"plain": "twin"}, **options)
    assert all(any(rows <= set(train) for train, _ in study.folds["wine"]) for rows in seen)
    means = study.tables["accuracy-0_4"].loc["wine"]
    assert means["is_true"] > means["plain"] + 0.1
    assert "membership by is_true" in study.html


def test_a_studys_figures_are_saved_in_any_format(wine, tmp_path):
    figure = twinplane.compare({"wine": wine}, [GaussianNB()], cv=2).figures["folds-wine"]
    for name, start in (("a.pdf", b"%PDF"), ("a.png", b"\x89PNG"), ("a.svg", b"<svg")):
        figure.save(tmp_path / name)
        assert (tmp_path / name).read_bytes().startswith(start)


def test_a_model_draws_on_matplotlibs_axes_in_the_datas_units():
    ax = pytest.importorskip("matplotlib.figure").Figure().subplots()
    X = np.random.default_rng(0).normal(size=(80, 2)) * (1, 100) + (0, 5000)
    y = np.where(np.hypot(X[:, 0], (X[:, 1] - 5000) / 100) < 1, "$in^", "$a$ out")
    model = twinplane.method("tbsvm").fit(X, y)
    assert model.plot(X, y, ax=ax, title="$\\bad$") is ax
    drawn = {artist.get_label(): artist for artist in ax.get_children()}
    for label in model.classes_:
        assert np.asarray(drawn[label].get_offsets()) == pytest.approx(X[y == label])
    assert len(drawn["support vector"].get_offsets()) == len(model.support_)
    for name, level in (("plane of $in^", 0), ("unit line of $in^", 1)):
        points = drawn[name].get_xydata()
        values = model.plane_values(points[~np.isnan(points[:, 0])])[:, 1]
        assert values == pytest.approx(level, abs=0.01)
    ax.figure.savefig(io.BytesIO())
