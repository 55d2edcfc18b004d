"""Files that do not fit in the budget of --memory."""

import functools
import random
from pathlib import Path

import pytest

ROWS = 60_000
SMALL = "--memory 8M"


@functools.cache
def long_text():
    """Sorted by class, with a category and missing cells that only come late."""
    noise = random.Random(0)
    lines = [",".join([*(f"x{j}" for j in range(12)), "colour", "label"])]
    for i in range(ROWS):
        k = 3 * i // ROWS
        cells = [f"{noise.gauss(k * (j % 3 == k), 1):.3f}" for j in range(12)]
        if i > 50_000 and i % 9 == 0:
            cells[2] = ""
        colour = noise.choice(["red", "blue"] if i < 55_000 else ["red", "green"])
        lines.append(",".join([*cells, colour, "abc"[k]]))
    return "\n".join(lines) + "\n"


@pytest.fixture(autouse=True)
def long_file(twinplane):
    Path("long.csv").write_text(long_text())
    lines = long_text().splitlines(keepends=True)
    Path("some.csv").write_text("".join(lines[:1] + lines[1::600]))


def was_streamed(found):
    return any("in passes" in note for note in found["notes"])


def test_passes_give_the_model_of_loaded_rows(twinplane):
    loaded = twinplane.json("train long.csv --kernel linear -o loaded")
    streamed = twinplane.json(f"train - --kernel linear -o streamed {SMALL}", input=long_text())
    assert (was_streamed(loaded), was_streamed(streamed)) == (False, True)
    for key in ("rows", "features", "classes", "confusion"):
        assert streamed[key] == loaded[key]
    expected, found = (
        [value for plane in twinplane.json(f"inspect {name}")["planes"] for value in plane["w"]]
        for name in ("loaded", "streamed")
    )
    assert found == pytest.approx(expected, abs=1e-8)


def test_cv_and_tune_in_passes(twinplane):
    expected = twinplane.json("cv long.csv --kernel linear --folds 3")["accuracy"]
    found = twinplane.json(f"cv long.csv --kernel linear --folds 3 {SMALL}")
    assert was_streamed(found)
    assert found["accuracy"] == pytest.approx(expected, abs=0.005)
    grid = "--kernel linear -C 1 --theta 1e9,1 --folds 3"
    found = twinplane.json(f"tune long.csv {grid} --test some.csv -o m {SMALL}")
    assert found["best"] == {"theta": 1}
    assert found["accuracy"] == twinplane.json("predict m some.csv")["accuracy"]
    assert any("100 of the 100 test rows" in warning for warning in found["warnings"])


def test_passes_search_around_the_gamma_of_loaded_rows(twinplane):
    def gammas(options):
        grid = "--landmarks 20 -C 1 --theta 1 --folds 2 --search grid --grid-out grid.csv"
        assert was_streamed(twinplane.json(f"tune long.csv {grid} {options}")) == bool(options)
        return [float(line.split(",")[0]) for line in Path("grid.csv").read_text().split()[1:]]

    assert gammas(SMALL) == pytest.approx(gammas(""))


def test_fewer_folds_get_the_same_note_everywhere(twinplane):
    note = "enough groups for only 3 of the 10 folds"
    options = "--kernel linear -C 1 --theta 1 --groups colour"
    streamed = twinplane(f"cv long.csv {options} {SMALL}").stderr
    assert "in passes" in streamed
    assert note in streamed
    assert note in twinplane(f"cv some.csv {options}").stderr
    assert note in twinplane(f"compare some.csv --methods twin {options}").stderr


def test_landmarks_shrink_to_fit(twinplane):
    found = twinplane.json(f"train long.csv {SMALL}")
    assert any("landmarks were cut" in note for note in found["notes"])
    assert found["accuracy"] > 0.85


def test_a_long_file_is_tested_predicted_and_inspected_in_pieces(twinplane):
    tested = twinplane.json(f"train some.csv --kernel linear --test long.csv -o m {SMALL}")
    assert tested["confusion"] == twinplane.json("predict m long.csv -o out")["confusion"]
    line = "predict m long.csv --keep x0 --scores"
    assert twinplane(f"{line} {SMALL}").stdout == twinplane(line).stdout
    whole, pieces = (twinplane.json(f"inspect long.csv {m}")["columns"][2] for m in ("", SMALL))
    assert pieces == whole | {"mean": pytest.approx(whole["mean"])}


def test_a_method_that_cannot_stream_names_those_that_can(twinplane):
    assert "lstsvm" in twinplane("train long.csv -m svm --memory 4M", status=1).stderr


def test_a_metric_of_scores_says_that_it_needs_all_rows(twinplane):
    failed = twinplane("cv long.csv --scoring auc --memory 4M", status=1)
    assert "the AUC needs all rows in memory" in failed.stderr


def test_a_bad_row_deep_in_the_file_is_named_and_nothing_is_written(twinplane):
    lines = long_text().splitlines(keepends=True)
    lines[58_000] = "1,2,3\n"
    Path("long.csv").write_text("".join(lines))
    assert "line 58001" in twinplane(f"train long.csv -o m {SMALL}", status=1).stderr
    assert not Path("m").exists()


def test_copies_share_a_fold_in_passes(twinplane):
    # With as many columns as distinct rows, a plane learns random labels by heart.
    noise = random.Random(0)
    rows = [",".join(f"{noise.gauss(0, 1):.3f}" for _ in range(100)) for _ in range(100)]
    lines = [f"{row},{'ab'[at % 2]}\n" for at, row in enumerate(rows)]
    Path("copies.csv").write_text("".join(lines * 150))
    line = f"cv copies.csv --kernel linear --folds 3 {SMALL}"
    together, split = twinplane.json(line), twinplane.json(line + " --split-copies")
    assert was_streamed(together)
    assert together["accuracy"] < 0.7 < 0.95 < split["accuracy"]
