import csv
import hashlib
import itertools
import json
import os
import shutil
import signal
import subprocess
import time
from pathlib import Path
from xml.etree import ElementTree

import numpy as np
import pytest
from scipy import stats

QUICK = "--kernel linear --folds 3"


def rows_of(path):
    with open(path, encoding="utf-8") as file:
        return list(csv.DictReader(file))


def test_the_best_protocol_is_what_tune_reports(twinplane):
    study = twinplane.json(
        "compare wine.csv glass.csv --methods svm,twin --set svm:C=1,10 --set twin:scale=minmax "
        "--set twin:C=1 --folds 4 --repeats 2 --seed 3 --scoring f1_macro --protocol best"
    )
    for result in study["results"]:
        own = "--C 1,10" if result["method"] == "svm" else "--scale minmax --C 1"
        tuned = twinplane.json(
            f"tune {result['dataset']}.csv -m {result['method']} {own} --folds 4 --repeats 2 "
            "--seed 3 --scoring f1_macro"
        )
        assert result["fold_scores"] == pytest.approx(tuned["fold_scores"])
        assert result["best"] == pytest.approx(tuned["best"])


def test_a_nested_fold_is_tuned_on_its_exported_training_rows_alone(twinplane):
    study = twinplane.json("compare glass.csv --methods lstsvm --folds 3 --export-folds folds.csv")
    header, *lines = Path("glass.csv").read_text().splitlines(keepends=True)
    fold_of = {int(row["row"]): int(row["fold"]) for row in rows_of("folds.csv")}
    for fold, score in enumerate(study["results"][0]["fold_scores"], 1):
        for name, tested in (("train.csv", False), ("test.csv", True)):
            kept = [line for row, line in enumerate(lines, 1) if (fold_of[row] == fold) == tested]
            Path(name).write_text(header + "".join(kept))
        tuned = twinplane.json("tune train.csv -m lstsvm --folds 5 --test test.csv")
        assert score == pytest.approx(tuned["accuracy"])


@pytest.fixture
def outside(twinplane, write, blobs):
    def study(scores):
        """The tests of data sets × methods of made-up scores."""
        for data in range(len(scores)):
            write(f"d{data}.csv", blobs("ab", 2))
        lines = [
            (f"d{d}", f"m{m}", fold, scores[d, m])
            for d, m in np.ndindex(scores.shape)
            for fold in (1, 2)
        ]
        write("results.csv", lines, ["dataset", "method", "fold", "score"])
        files = " ".join(f"d{data}.csv" for data in range(len(scores)))
        return twinplane.json(f"compare {files} --folds 2 --results results.csv")["tests"][0]

    return study


@pytest.mark.parametrize(
    ("data", "methods", "levels"),
    [(5, 3, 2**20), (9, 4, 8), (14, 5, 8), (30, 6, 2**20), (60, 3, 2**20)],
)
def test_the_statistics_equal_scipys(outside, data, methods, levels):
    noise = np.random.default_rng(data).uniform(0, 0.6, (data, methods))
    scores = np.round((noise + np.linspace(0, 0.35, methods)) * levels) / levels
    tests = outside(scores)

    assert list(tests["mean_ranks"].values()) == pytest.approx(
        stats.rankdata(-scores, axis=1).mean(axis=0)
    )
    chi, p = stats.friedmanchisquare(*scores.T)
    assert tests["friedman"] == pytest.approx({"statistic": chi, "p": p})
    f = (data - 1) * chi / (data * (methods - 1) - chi)
    p = stats.f.sf(f, methods - 1, (methods - 1) * (data - 1))
    assert tests["iman_davenport"] == pytest.approx({"statistic": f, "p": p})
    q = stats.studentized_range.ppf(0.95, methods, np.inf) / np.sqrt(2)
    assert tests["critical_difference"] == pytest.approx(
        q * np.sqrt(methods * (methods + 1) / (6 * data))
    )

    pairs = list(itertools.combinations(scores.T, 2))
    ordered = sorted(found["p"] for found in tests["wilcoxon"])
    for found, (a, b) in zip(tests["wilcoxon"], pairs, strict=True):
        assert (found["statistic"], found["p"]) == pytest.approx(tuple(stats.wilcoxon(a, b)))
        assert [found["wins"], found["ties"], found["losses"]] == [
            sum(a > b),
            sum(a == b),
            sum(a < b),
        ]
        holm = max((len(pairs) - at) * p for at, p in enumerate(ordered) if p <= found["p"])
        assert found["holm_p"] == pytest.approx(min(1, holm))


def test_unanimous_and_tied_ranks_get_their_exact_p(outside):
    assert outside(np.array([[0.5, 0.6], [0.7, 0.9]]))["iman_davenport"]["p"] == pytest.approx(0.5)
    tied = outside(np.full((3, 3), 0.5))
    assert tied["friedman"]["p"] == tied["wilcoxon"][0]["p"] == 1


def test_outside_results_are_read_as_a_spreadsheet_saves_them(twinplane):
    lines = [f"{score};mine;Wine.csv;{fold}" for fold, score in enumerate(["90,5", "80", "70"])]
    Path("r.csv").write_text("\r\n".join(["Score;Method;Dataset;Fold", *lines]), "utf-8-sig")
    study = twinplane.json(f"compare wine.csv --methods lstsvm --results r.csv {QUICK}")
    assert study["results"][1]["fold_scores"] == pytest.approx([0.905, 0.8, 0.7])


@pytest.mark.parametrize(
    ("lines", "message"),
    [
        ("wine,mine,1,0.5", "each of the folds 1 to 2"),
        ("wine,mine,1,0.5\nwine,mine,1,0.6", "line 3: mine on wine has fold 1 twice"),
        ("wine,mine,1,good", "line 2: the score"),
        ("beer,mine,1,0.5", "no data set beer"),
        ("wine,svm,1,0.5\nwine,svm,2,0.6", "already has svm"),
    ],
)
def test_bad_outside_results_are_refused(twinplane, lines, message):
    Path("r.csv").write_text(f"dataset,method,fold,score\n{lines}\n")
    assert (
        message
        in twinplane("compare wine.csv --methods svm --folds 2 --results r.csv", status=1).stderr
    )


def test_by_makes_tables_for_each_value_and_the_folder_records_the_run(twinplane):
    line = "compare wine.csv thyroid.csv --methods lstsvm,perceptron --sigma 2 --folds 3 -o out"
    twinplane(line)
    twinplane(line + " --by kernel")
    assert not Path("out/tables/accuracy.csv").exists()
    for kernel in ("linear", "rbf"):
        alone = twinplane.json(
            f"compare wine.csv --methods lstsvm --kernel {kernel} --sigma 2 --folds 3"
        )
        assert (
            float(rows_of(f"out/tables/accuracy-{kernel}.csv")[0]["lstsvm"])
            == alone["results"][0]["accuracy"]
        )
    record = json.loads(Path("out/study.json").read_text())
    assert record["command"] == f"twinplane {line} --by kernel"
    assert (
        record["datasets"][0]["sha256"] == hashlib.sha256(Path("wine.csv").read_bytes()).hexdigest()
    )
    again = twinplane(
        "compare wine.csv thyroid.csv --methods mine=svm --C 1 --folds 3 --by kernel --json "
        "--results out/fold_scores.csv"
    )
    assert (
        json.loads(again.stdout)["results"][1]["fold_scores"] == record["results"][0]["fold_scores"]
    )


def test_a_study_reuses_only_results_of_the_same_data_and_options(twinplane):
    line = "compare wine.csv --methods lstsvm --kernel linear -o out "
    first = twinplane.json(line)
    assert twinplane.json(line) == first
    for change in (
        "--seed 1",
        "--folds 9",
        "--repeats 2",
        "--inner-folds 3",
        "--protocol best",
        "--scoring auc",
        "--C 1",
        "--C 1,2",
        "--C 1,4",
        "--scale none",
        "--ignore ash",
    ):
        assert "resuming" not in twinplane(line + change).stderr, change
    assert "resuming 10 finished folds" in twinplane(line).stderr
    for journal in Path("out/finished-folds").iterdir():
        journal.write_text(journal.read_text()[:-50])
    assert "resuming" not in twinplane(line).stderr
    Path("wine.csv").write_text(Path("wine.csv").read_text().replace("14.23", "14.24", 1))
    assert "resuming" not in twinplane(line).stderr


def test_the_best_point_keeps_its_refits_and_its_time_when_resumed(twinplane):
    line = f"compare glass.csv -m svm --C 1,2 --max-iter 1 --protocol best {QUICK} -o out"
    first = twinplane.json(line)
    assert first["warnings"]
    assert twinplane.json(line) == first


def test_an_interrupted_study_resumes(twinplane):
    line = "compare glass.csv --methods twin --sigma 2 --folds 8 --inner-folds 3 --threads 1"
    running = twinplane.start(line + " -o out", stderr=subprocess.DEVNULL)
    while running.poll() is None and not list(Path().glob("out/finished-folds/*.json")):
        time.sleep(0.01)
    running.send_signal(signal.SIGTERM if os.name == "nt" else signal.SIGINT)
    running.wait()
    resumed = twinplane(line + " -o out --json")
    assert "resuming" in resumed.stderr
    scores = json.loads(resumed.stdout)["results"][0]["fold_scores"]
    assert scores == twinplane.json(line)["results"][0]["fold_scores"]


def test_a_bad_file_and_a_failed_fit_leave_the_rest(twinplane):
    done = twinplane(
        f"compare absent.csv wine.csv glass.csv thyroid.csv --methods hard-svm,lstsvm "
        f"{QUICK} --scale standard -o out",
        status=1,
    )
    table = {row["dataset"]: row for row in rows_of("out/tables/accuracy.csv")}
    assert table["glass"]["hard-svm"] == ""
    assert float(table["glass"]["lstsvm"]) > 0.4
    assert float(table["wine"]["hard-svm"]) > 0.9
    for text in (done.stderr, Path("out/report.html").read_text()):
        assert "absent is left out" in text
        assert "not separable" in text


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("", "name the methods"),
        ("--methods svm,svm", "a name of its own"),
        ("--methods svm --theta 1", "none of the methods has the option --theta"),
        ("--methods svm --set twin:C=1", "METHOD:OPTION=VALUE"),
        ("--methods svm --set svm:theta=1", "no option --theta"),
        ("--methods svm --by scale", "needs one list"),
        ("--methods svm --protocol fair", "nested or best"),
        ("wine.csv --methods svm", "given twice"),
        ("--methods svm -o .", "not written by a study"),
        ("--export-folds wine.csv", "also the input"),
    ],
)
def test_bad_usage_is_explained(twinplane, arguments, message):
    Path("report.html").write_text("mine")
    assert message in twinplane(f"compare wine.csv {arguments}", status=2).stderr
    assert Path("report.html").read_text() == "mine"


AWKWARD = ["<b>", "50%_a&b", "=1+1", "葡萄酒", r"[\input{x}$^~#", "é ą 😀"]


@pytest.fixture
def awkward(twinplane, write, blobs):
    if os.name == "nt":
        pytest.skip("Windows has no files of such names")
    for name in AWKWARD:
        write(f"{name}.csv", blobs(AWKWARD, 6))
    files = " ".join(f"'{name}.csv'" for name in AWKWARD)
    twinplane(
        f"compare {files} --methods '<b>=svm,50%_a&b=twin,=1+1=lstsvm' {QUICK} "
        "--protocol best -o out"
    )


def test_names_stay_text_in_csv_and_svg(awkward):
    table = rows_of("out/tables/accuracy.csv")
    assert [row["dataset"] for row in table[:3]] == ["<b>", "50%_a&b", "'=1+1"]
    assert list(table[0])[1::2] == ["<b>", "50%_a&b", "'=1+1"]
    texts = {
        text.text
        for path in Path("out/figures").glob("*.svg")
        for text in ElementTree.parse(path).findall("{*}text")
    }
    assert set(AWKWARD) <= texts


@pytest.mark.skipif(not shutil.which("pdflatex"), reason="needs pdflatex")
def test_the_tables_compile_under_pdflatex(awkward):
    document = Path("out/tables.tex").read_text()
    Path("out/plain.tex").write_text(document.replace(",graphicx", ""))
    for name in ("tables.tex", "plain.tex"):
        done = subprocess.run(
            ["pdflatex", "-halt-on-error", "-interaction=nonstopmode", name],
            cwd="out",
            capture_output=True,
        )
        assert done.returncode == 0, done.stdout.decode(errors="replace")
    table = Path("out/tables/accuracy.tex").read_text()
    assert r"dataset & \textless{}b\textgreater{} & 50\%\_a\&b & =1+1 \\" in table
    assert r"\textbf{" in table


def test_latex_splits_a_wide_table_and_sets_powers(twinplane, write, blobs):
    write("d.csv", blobs("ab"))
    methods = ",".join(f"method{at}=lstsvm" for at in range(8))
    twinplane(f"compare d.csv --methods {methods} --kernel linear --C 2^-7 --folds 2 -o out")
    table = Path("out/tables/accuracy.tex").read_text()
    assert (
        table.count(r"\begin{tabular}") == table.count("\nd & ") == table.count("Continued") + 1 > 1
    )
    described = Path("out/tables/methods.tex").read_text()
    assert "2^{-7}" in described and "10^{-6}" in described


@pytest.mark.skipif(not shutil.which("chromium"), reason="needs Chromium")
def test_the_report_opens_in_chromium(awkward, tmp_path):
    page = subprocess.run(
        [
            *["chromium", "--headless", "--no-sandbox", "--disable-gpu", "--dump-dom"],
            *["--disable-background-networking", "--host-resolver-rules=MAP * ~NOTFOUND"],
            f"--user-data-dir={tmp_path / 'profile'}",
            (tmp_path / "out" / "report.html").as_uri(),
        ],
        capture_output=True,
        encoding="utf-8",
        timeout=120,
        check=True,
    ).stdout
    assert page.count("<table>") == len(list(Path("out/tables").glob("*.csv")))
    assert page.count("<svg ") == len(list(Path("out/figures").glob("*.svg")))
    assert ">&lt;b&gt;</td>" in page
    assert ">葡萄酒</td>" in page
    assert not any(tag in page for tag in ("<b>", "<script", "<link", " src="))


def test_each_data_set_is_described(twinplane):
    told = twinplane("compare wine.csv --methods lstsvm --kernel linear --C 1").stderr
    assert "column 14" in told
    assert "1 (71 rows)" in told


@pytest.mark.parametrize(("scores", "status"), [("97 0.98", 1), ("97% 0.98", 0), ("97 98", 0)])
def test_outside_scores_are_in_one_unit(twinplane, scores, status):
    lines = [f"wine,mine,{fold},{score}" for fold, score in enumerate(scores.split(), 1)]
    Path("mine.csv").write_text("\n".join(["dataset,method,fold,score", *lines]))
    line = "compare wine.csv --folds 2 --results mine.csv --json"
    done = twinplane(line, status=status)
    if status:
        assert "mix percentages and fractions" in done.stderr
    else:
        assert json.loads(done.stdout)["results"][0]["fold_scores"] == [0.97, 0.98]


def test_figures_keep_their_own_files_where_case_does_not_count(twinplane):
    twinplane(f"compare wine.csv --methods a=lstsvm,A=lstsvm --C 1,2 --theta 1,2 {QUICK} -o out")
    names = sorted(path.name.lower() for path in Path("out/figures").glob("grid-*.svg"))
    assert names == ["grid-wine-a-2.svg", "grid-wine-a.svg"]
