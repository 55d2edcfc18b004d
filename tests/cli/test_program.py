"""Usage errors, pipes, outputs and help."""

import gzip
import os
import re
from pathlib import Path

import pytest

LONG_SEARCH = "tune cmc.csv --repeats 100 --search grid"


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("", "Commands:"),
        ("trian wine.csv", "did you mean train?"),
        ("train", "DATA is missing"),
        ("train wine.csv glass.csv", "'glass.csv' is one argument too many"),
        ("train wine.csv --kernal rbf", "did you mean --kernel?"),
        ("train wine.csv --kernel", "--kernel"),
        ("train wine.csv --method twsmv", "did you mean twsvm?"),
        ("train wine.csv --C -1", "--C must be a number above 0"),
        ("train wine.csv --C 1,2", "'twinplane tune' searches"),
        ("train wine.csv --C 1 --C 2", "more than once"),
        ("train wine.csv --C nobody=2", "nobody"),
        ("train wine.csv --class-weight 1=2,2=3", "--class-weight 1=2 --class-weight 2=3"),
        ("train wine.csv --method svm --theta 1", "svm has no option --theta"),
        ("train wine.csv --gamma 1 --sigma 1", "only one"),
        ("train wine.csv --gamma 1=2", "no value per class"),
        ("train wine.csv --C 1=2 --C 1=3", "twice for class 1"),
        ("train wine.csv --calibrate true", "a switch takes no 'true'"),
        ("train wine.csv --json=maybe", "--json is a switch"),
        ("train wine.csv --threads 1.5", "a whole number"),
        ("train wine.csv -- --help", "'--help' is one argument too many"),
        ("train wine.csv -o -", "needs a file's name"),
        ("train wine.csv --memory lots", "500M"),
        ("train wine.csv -o ''", "empty"),
        ("cv wine.csv --folds 1", "--folds must be 2 or more"),
        ("cv wine.csv --scoring best", "balanced_accuracy"),
        ("tune absent.csv --C 0,1", "--C must be"),
        ("tune absent.csv --C 0.1..10", "not a range"),
        ("tune absent.csv --seed 1..9999", "limit"),
        ("tune wine.csv -o m --grid-out ./m", "two outputs"),
        ("completion fish", "bash or zsh"),
    ],
)
def test_bad_usage(twinplane, line, message):
    assert message in twinplane(line, status=2).stderr


def test_an_inactive_option_is_no_error(twinplane):
    found = twinplane.json(
        "tune wine.csv --kernel linear --gamma 1,2 -C 1,2 --theta=1 --max_iter 9"
    )
    assert found["points"] == 2


def test_bad_files(twinplane):
    assert "absent.csv" in twinplane("train absent.csv", status=1).stderr
    twinplane("train wine.csv -o m")
    twinplane("predict wine.csv m", status=1)
    twinplane("predict m glass.csv -o out.csv", status=1)
    assert not Path("out.csv").exists()
    assert "--calibrate" in twinplane("predict m wine.csv --proba", status=2).stderr
    Path("cut").write_bytes(Path("m").read_bytes()[:-1])
    twinplane("inspect cut", status=1)


def test_too_little_memory_is_refused(twinplane):
    assert "memory" in twinplane("train cmc.csv -m twsvm --memory 2M", status=1).stderr


@pytest.mark.parametrize(
    "line",
    [
        "train wine.csv -o wine.csv",
        "train wine.csv -o link",
        "train - -o link",
        "train glass.csv -o wine.csv",
        "tune glass.csv --test wine.csv --grid-out wine.csv",
        "predict m wine.csv -o ./wine.csv",
        "predict m wine.csv -o m",
    ],
)
def test_no_output_replaces_an_input(twinplane, line):
    twinplane("train wine.csv -o m")
    (os.link if os.name == "nt" else os.symlink)("wine.csv", "link")
    before = Path("wine.csv").read_bytes(), Path("m").read_bytes()
    with open("wine.csv", "rb") as data:
        twinplane(line, status=2, stdin=data)
    assert (Path("wine.csv").read_bytes(), Path("m").read_bytes()) == before


@pytest.mark.parametrize(
    "line",
    [
        "train glass.csv -o rows",
        "predict m wine.csv -o other",
        "predict m wine.csv -o book.xlsx",
        "tune glass.csv --grid-out other",
    ],
)
def test_no_output_replaces_a_file_of_another_kind(twinplane, line):
    twinplane("train wine.csv -o m")
    for name, source in (("other", "m"), ("rows", "wine.csv"), ("book.xlsx", "wine.csv")):
        Path(name).write_bytes(Path(source).read_bytes())
    target = Path(line.split()[-1])
    before = target.read_bytes()
    twinplane(line, status=2)
    assert target.read_bytes() == before


@pytest.mark.parametrize("flag", ["-o", "--grid-out"])
def test_an_unwritable_output_is_found_before_the_work(twinplane, flag):
    done = twinplane(f"{LONG_SEARCH} {flag} absent/file", status=1)
    assert "absent/file" in done.stderr
    assert done.stdout == ""


def test_a_closed_pipe_is_quiet_and_loses_no_model(twinplane):
    reader, writer = os.pipe()
    os.close(reader)
    for line in ("train wine.csv -o m", "predict m wine.csv"):
        assert twinplane(line, status=1, stdout=writer).stderr == ""
    os.close(writer)
    assert twinplane.json("inspect m")["rows"] == 178


def test_each_command_has_help_whose_examples_parse(twinplane):
    listing = twinplane("--help").stdout.split("Commands:\n")[1].split("\n\n")[0]
    for name in (line.split()[0] for line in listing.splitlines()):
        text = twinplane(f"{name} --help").stdout
        assert text == twinplane(f"help {name}").stdout
        assert max(map(len, text.splitlines())) <= 100
        examples = text.split("Examples:\n")[1].split("\n\n")[0]
        assert f"twinplane {name}" in examples
        for flag in re.findall(r" --([\w-]+)", examples):
            assert re.search(rf"^  (-\w, )?--(\[no-\])?{flag.removeprefix('no-')}\b", text, re.M)
    assert re.match(r"twinplane \d.*\nBLAS: .+\nSIMD: \w+", twinplane("--version").stdout)


def test_the_option_reference_is_current(twinplane):
    page = Path(__file__).parents[2] / "docs" / "options.md"
    assert page.read_text("utf-8") == twinplane("reference").stdout, (
        "twinplane reference >docs/options.md"
    )


def test_files_may_have_names_in_any_alphabet(twinplane, write, blobs):
    folder = Path("данные 数据 😀")
    folder.mkdir()
    write(folder / "λίστα.csv", blobs(["é", "猫"]))
    packed = gzip.compress((folder / "λίστα.csv").read_bytes())
    (folder / "ملف.gz").write_bytes(packed)
    twinplane(f"train '{folder}/λίστα.csv' -o '{folder}/模型'")
    twinplane(f"predict '{folder}/模型' '{folder}/ملف.gz' -o '{folder}/ответ.csv'")
    assert set((folder / "ответ.csv").read_text("utf-8").split()) == {"prediction", "é", "猫"}
    assert sorted(os.listdir(folder)) == sorted(["λίστα.csv", "ملف.gz", "模型", "ответ.csv"])
    assert "нет.csv" in twinplane("train нет.csv", status=1).stderr


def test_a_file_is_replaced_whole_or_not_at_all(twinplane):
    twinplane("train wine.csv -o m")
    Path("out.csv").write_text("old")
    Path("bad.csv").write_text(Path("wine.csv").read_text() + "1,2\n")
    files = sorted(os.listdir())
    twinplane("predict m bad.csv -o out.csv", status=1)
    assert Path("out.csv").read_text() == "old"
    twinplane("predict m wine.csv -o out.csv")
    assert len(Path("out.csv").read_text().splitlines()) == 179
    assert sorted(os.listdir()) == files


def test_a_pipe_leaves_no_scratch_file(twinplane):
    Path("scratch").mkdir()
    env = os.environ | dict.fromkeys(("TMPDIR", "TMP", "TEMP"), os.path.abspath("scratch"))
    assert twinplane.json("inspect -", input=Path("wine.csv").read_text(), env=env)["rows"] == 178
    assert os.listdir("scratch") == []
