"""Models and commands against LIBSVM's own, which Debian's libsvm-tools installs."""

import os
import re
import shlex
import shutil
import subprocess
from pathlib import Path

import numpy as np
import pytest

TYPES = ["-s 0", "-s 1 -n 0.3", "-s 2 -n 0.2", "-s 3 -c 4", "-s 4"]
KERNELS = ["-t 0", "-t 1 -d 2 -r 1", "-t 2 -g 0.3", "-t 3 -g 0.02"]


def libsvm(line):
    if os.name == "nt":
        pytest.skip("needs LIBSVM's commands")
    return subprocess.run(shlex.split(line), check=True, capture_output=True, text=True).stdout


def save(name, x, y, first=1):
    with open(name, "w") as file:
        for row, label in zip(x, y, strict=True):
            print(
                label,
                *(f"{j + first}:{v:.5g}" for j, v in enumerate(row) if v or not first),
                file=file,
            )


def make_files(labels, spread=1):
    """Training rows, and test rows with a feature more. No labels make a regression."""
    rng = np.random.default_rng(0)
    codes = np.arange(300) % max(len(labels), 1)
    x = rng.normal(size=(300, 5)) + rng.normal(size=(6, 5))[codes]
    x *= rng.random(x.shape) < 0.8
    y = np.array(labels)[codes] if labels else (10 + x[:, 0] * x[:, 1] + x[:, 2]).round(3)
    x = x * spread + (spread - 1)
    save("train", x[:120, :4], y[:120])
    save("test", x[120:], y[120:])
    save("narrow", x[120:, :4], y[120:])
    return x, y


def numbers(name, skip=0):
    return np.loadtxt(name, skiprows=skip)


def predictions(twinplane, line):
    found = twinplane.json(f"predict {line}")["predictions"]
    return np.array([{"normal": 1, "outlier": -1}.get(value, value) for value in found], float)


def labels_for(kind):
    return [] if kind[3] in "34" else [7, -2, 3, 0]


@pytest.mark.parametrize("kernel", KERNELS)
@pytest.mark.parametrize("kind", TYPES)
def test_libsvms_models_predict_as_there(twinplane, kind, kernel):
    make_files(labels_for(kind))
    libsvm(f"svm-train {kind} {kernel} train theirs")
    printed = libsvm("svm-predict test theirs expected")
    assert twinplane("svm-predict test theirs found").stdout == printed
    assert numbers("found") == pytest.approx(numbers("expected"), abs=1e-9)
    assert predictions(twinplane, "theirs test") == pytest.approx(numbers("expected"), abs=1e-9)
    twinplane("export theirs -o again")
    libsvm("svm-predict test again found")
    assert numbers("found") == pytest.approx(numbers("expected"), abs=1e-9)


@pytest.mark.parametrize("labels", [[-1, 1], [0, 1], [5, 2], [3, 1, 2]])
def test_probabilities_both_ways(twinplane, labels):
    make_files(labels)
    libsvm("svm-train -b 1 train theirs")
    twinplane("svm-train -b 1 train ours")
    for model in ("theirs", "ours"):
        libsvm(f"svm-predict -b 1 test {model} expected-{model}")
        twinplane(f"svm-predict -b 1 test {model} found")
        assert (
            Path("found").read_text().split("\n")[0]
            == Path("expected-theirs").read_text().split("\n")[0]
        )
        # LIBSVM couples the pairs' probabilities only to 0.005.
        assert numbers("found", 1)[:, 1:] == pytest.approx(
            numbers(f"expected-{model}", 1)[:, 1:], abs=5e-3
        )
        assert twinplane(f"svm-predict test {model} found").stdout == libsvm(
            f"svm-predict test {model} expected"
        )
    assert np.abs(numbers("expected-ours", 1) - numbers("expected-theirs", 1))[:, 1:].mean() < 0.05


@pytest.mark.parametrize(
    "flags", [*TYPES, "-t 0", "-t 1", "-c 3 -w7 4 -w-2 0.5 -m 500 -h 0", "-s 3 -t 0 -p 0.5"]
)
def test_svm_train_finds_libsvms_model(twinplane, flags):
    regresses = re.match("-s [34]", flags)
    make_files([] if regresses else [7, -2, 3])
    theirs = libsvm(f"svm-train -e 1e-6 {flags} train theirs")
    ours = twinplane(f"svm-train -e 1e-6 {flags} train").stdout

    def header(name):
        lines = Path(name).read_text().split("\nSV\n")[0].splitlines()
        return {line.split()[0]: line.split()[1:] for line in lines}

    found, expected = header("train.model"), header("theirs")
    assert list(found) == list(expected)
    for keyword in expected.keys() & {"svm_type", "kernel_type", "label", "nr_class"}:
        assert found[keyword] == expected[keyword]
    for keyword in expected.keys() & {"gamma", "rho"}:
        assert np.array(found[keyword], float) == pytest.approx(
            np.array(expected[keyword], float), abs=2e-3
        )
    assert int(*found["total_sv"]) == pytest.approx(int(*expected["total_sv"]), abs=2)
    for figure, slack in (("obj", 1e-2), ("nBSV", 2)):
        mine, wanted = (
            np.array(re.findall(rf"{figure} = ([-\d.]+)", text), float) for text in (ours, theirs)
        )
        assert mine == pytest.approx(wanted, abs=slack, rel=1e-3)
    libsvm("svm-predict test train.model found")
    libsvm("svm-predict test theirs expected")
    assert np.isclose(numbers("found"), numbers("expected"), atol=1e-2).mean() > 0.99


@pytest.mark.parametrize(("flags", "labels"), [("", [1, 2]), ("-s 3", []), ("-s 2 -n 0.1", [1])])
def test_cross_validation_prints_libsvms_lines(twinplane, flags, labels):
    make_files(labels)
    # With a fold for each row, the dealing plays no part.
    line = f"svm-train -q -v 120 -e 1e-5 {flags} train"
    ours, theirs = (
        re.split(r"= ([\d.]+)", text) for text in (twinplane(line).stdout, libsvm(line))
    )
    assert ours[::2] == theirs[::2]
    assert np.array(ours[1::2], float) == pytest.approx(np.array(theirs[1::2], float), rel=1e-2)
    assert not Path("train.model").exists()


def test_a_regression_has_libsvms_laplace_scale(twinplane):
    make_files([])
    line = "svm-train -s 3 -b 1 train"
    ours, theirs = (
        float(re.search(r"sigma= ?([\d.]+)", text)[1])
        for text in (twinplane(line).stdout, libsvm(f"{line} theirs"))
    )
    assert ours == pytest.approx(theirs, rel=0.15)  # The folds differ.
    line = "svm-predict -b 1 test train.model found"
    assert twinplane(line).stdout == libsvm(line)


@pytest.mark.parametrize(
    ("line", "status", "message"),
    [
        ("svm-train -z 1 train", 2, "no flag -z"),
        ("svm-train -wx 1 train", 2, "no flag -wx"),
        ("svm-train -c train", 2, "-c needs a number"),
        ("svm-train -s 5 train", 2, "from 0 to 4"),
        ("svm-train -v 0 train", 2, "from 2 to"),
        ("svm-train -s 2 -b 1 train", 2, "no probabilities"),
        ("svm-train train train", 2, "also the input"),
        ("svm-train -c -1 -c 1 -w9 2 train", 0, "class label 9 specified in weight is not found"),
        ("svm-predict -c 1 test train found", 2, "no flag -c"),
        ("svm-predict test train found", 1, "no LIBSVM model"),
    ],
)
def test_libsvms_flags_are_checked(twinplane, line, status, message):
    make_files([1, 2])
    assert message in twinplane(line, status=status).stderr


def test_a_precomputed_kernel_both_ways(twinplane):
    x, y = make_files([1, 2, 3])
    kernel = np.c_[np.arange(1, 301), x @ x[:150].T]
    save("train", kernel[149:30:-1], y[149:30:-1], first=0)
    save("test", kernel[150:], y[150:], first=0)
    libsvm("svm-train -t 4 -e 1e-6 train theirs")
    libsvm("svm-predict test theirs expected")
    twinplane("svm-train -t 4 -e 1e-6 train ours")
    libsvm("svm-predict test ours from-ours")
    twinplane("svm-predict test theirs found")
    assert (numbers("found") == numbers("expected")).all()
    assert (predictions(twinplane, "theirs test") == numbers("expected")).all()
    assert (numbers("from-ours") == numbers("expected")).mean() > 0.99


@pytest.mark.parametrize(
    ("options", "labels", "has_range"),
    [
        ("-m svm", [-1, 1], True),
        ("-m svm --no-break-ties --kernel poly --scale minmax", [4, 1, 2], True),
        ("-m svm --no-break-ties --kernel linear", [4, 1, 2], False),
        ("-m nu-svm --scale none", [0, 1], False),
        ("-m linear-svm", [0, 1], False),
        ("-m one-class", [1], True),
        ("-m svr", [], True),
        ("-m twin-svr", [], True),
        ("-m linear-svr", [], False),
    ],
)
def test_exported_models_predict_as_here(twinplane, options, labels, has_range):
    make_files(labels, spread=30)
    twinplane(f"train train {options} -o m")
    notes = twinplane("export m -o exported --format libsvm").stderr
    assert ("svm-scale -r exported.range" in notes) == has_range == Path("exported.range").exists()
    Path("rows").write_text(
        libsvm("svm-scale -r exported.range narrow") if has_range else Path("narrow").read_text()
    )
    libsvm("svm-predict rows exported found")
    assert numbers("found") == pytest.approx(predictions(twinplane, "m narrow"), abs=1e-3)


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ("wine.csv", "twin classifier"),
        ("wine.csv -m ova-svm", "each pair votes"),
        ("wine.csv -m svm --kernel laplacian", "'laplacian'"),
        ("wine.csv -m svm --categorical 1", "text column"),
        ("words.csv -m svm", "the class 'a'"),
    ],
)
def test_what_the_format_cannot_hold(twinplane, write, blobs, options, cause):
    write("words.csv", blobs("ab"))
    twinplane(f"train {options} -o m")
    assert cause in twinplane("export m -o exported", status=2).stderr
    assert not list(Path().glob("exported*"))


@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [
        (r"\n\Z", "", "cut short"),
        (r"(?s)\nSV\n.*", "\nSV\n", "cut short"),
        ("kernel_type rbf", "kernel_type wavelet", "'wavelet'"),
        ("label 1 2", "label 1 1", "occurs twice"),
        ("nr_sv ", "nr_sv 1", "nr_sv"),
        ("rho ", "rho 1 ", "rho should have 1 value"),
        (" 2:", " 2;", "index:value"),
        ("nr_class 2", "nr_class 1", "only one class"),
        ("label 1 2", "label 1 2.5", "no whole number"),
        (r"nr_sv \d+", "nr_sv 0", "does not add up"),
        (r"\Z", "1 1:1\n", "more vectors than total_sv"),
        ("rho ", "bias ", "'bias' in place of one of LIBSVM's keywords"),
        ("svm_type c_svc", "solver_type L2R_LR", "LIBLINEAR"),
    ],
)
def test_a_damaged_model_says_what_it_is(twinplane, old, new, cause):
    make_files([1, 2])
    libsvm("svm-train train theirs")
    Path("theirs").write_text(re.sub(old, new, Path("theirs").read_text(), count=1))
    assert cause in twinplane("predict theirs test", status=1).stderr


@pytest.mark.skipif(os.name == "nt", reason="needs symbolic links")
def test_links_act_as_libsvms_commands(twinplane):
    make_files([1, 2])
    for name in ("svm-train", "svm-predict"):
        Path(name).symlink_to(shutil.which("twinplane"))
    assert libsvm("./svm-train -q -h 0 train") == ""
    assert libsvm("./svm-predict test train.model a") == libsvm("svm-predict test train.model b")
    assert Path("a").read_text() == Path("b").read_text()
    assert "index:value" in twinplane("svm-train wine.csv", status=1).stderr
    assert "no flag -z" in twinplane("svm-train -z 1 train", status=2).stderr
