import re
from pathlib import Path
from xml.etree import ElementTree

import numpy as np
import pytest
from sklearn.decomposition import PCA
from sklearn.preprocessing import scale

NUMBER = r"-?[\d.]+"


class Picture:
    """Reads a figure as a person would: positions come from the labels on its axes."""

    def __init__(self, path):
        self.root = ElementTree.parse(path).getroot()
        texts = self.root.findall("{*}text")
        self.texts = [text.text for text in texts]
        self.words = " ".join(self.texts)
        # A second panel has ticks too, which follow the legend.
        if "boundary" in self.texts:
            texts = texts[: self.texts.index("boundary")]
        self._axes = []
        for anchor, coordinate, lift in (("middle", "x", 0), ("end", "y", 4.2)):
            ticks = [
                (float(text.get(coordinate)) - lift, float(text.text.replace("−", "-")))
                for text in texts
                if text.get("text-anchor") == anchor
                and "stroke" not in text.attrib
                and re.fullmatch(r"−?[\d.]+", text.text)
            ]
            self._axes.append(np.polynomial.Polynomial.fit(*zip(*ticks), 1))

    def paths(self, role):
        found = []
        for path in self.root.findall(f"{{*}}path[@class='{role}']"):
            x, y = np.array(re.findall(f"[ML]({NUMBER}) ({NUMBER})", path.get("d")), float).T
            found.append(np.column_stack([self._axes[0](x), self._axes[1](y)]))
        return found


@pytest.fixture
def draw(twinplane):
    def train_and_plot(data, options, plot_options=""):
        twinplane(f"train {data} -o m.model {options}")
        twinplane(f"plot m.model {data} -o m.svg {plot_options}")
        return Picture("m.svg")

    return train_and_plot


@pytest.fixture
def scores_at(twinplane, write):
    def predict(points, header=("x1", "x2")):
        write("at.csv", points.tolist(), header)
        return np.array(
            [float(row["score"]) for row in twinplane.table("predict m.model at.csv --scores")]
        )

    return predict


@pytest.mark.parametrize("kernel", ["linear", "rbf", "poly --coef0 1 --degree 2"])
@pytest.mark.parametrize("features", [2, 4])
def test_an_svms_curves_lie_at_scores_0_and_1(draw, write, blobs, scores_at, kernel, features):
    X = np.random.default_rng(0).normal([0, 0, 50, -3], 1, (60, 4))[:, :features]
    X[:, :2] = np.array([row[:2] for row in blobs("ab", 30, 0.7)]) * [100, 0.01] + [2000, 0]
    names = [f"x{at + 1}" for at in range(features)]
    write("d.csv", [[*row, "ab"[at // 30]] for at, row in enumerate(X)], [*names, "label"])
    picture = draw("d.csv", f"--method svm --kernel {kernel}", "--columns x1,2")
    assert ("A slice of 4 features" in picture.words) == (features == 4)
    for curve, score in zip(
        picture.paths("boundary") + picture.paths("margin"), (0, -1, 1), strict=True
    ):
        rows = np.hstack([curve, np.tile(X[:, 2:].mean(axis=0), (len(curve), 1))])
        assert scores_at(rows, names) == pytest.approx(score, abs=0.02)
    assert np.allclose(np.vstack(picture.paths("points")[:2]), X[:, :2], atol=[0.5, 1e-4])


def test_support_vectors_are_marked_with_their_distance(draw, write):
    write("d.csv", [[0, 0, "a"], [-1, -1, "a"], [3, 4, "b"], [5, 5, "b"]])
    picture = draw("d.csv", "--method hard-svm")
    assert picture.paths("support-vectors")[0] == pytest.approx(
        np.array([[0, 0], [3, 4]]), abs=0.01
    )
    assert picture.texts.count("2.5") == 2
    assert "The margin is 5 wide" in picture.words


@pytest.mark.parametrize(
    "method", ["twsvm --C 1e-4", "gepsvm --theta 1e-6", "ptsvm --C 1e-4 --theta 1e-6"]
)
def test_each_twin_plane_runs_along_its_class(draw, write, method):
    """With C near 0, the far rows hardly pull a plane off its own."""
    write(
        "d.csv",
        [[x, slope * x, label] for slope, label in ((1, "a"), (-1, "b")) for x in range(-3, 9)],
    )
    first, second = draw("d.csv", f"--method {method} --kernel linear").paths("plane")
    assert first[:, 1] == pytest.approx(first[:, 0], abs=0.05)
    assert second[:, 1] == pytest.approx(-second[:, 0], abs=0.05)


def test_the_default_slice_follows_the_principal_components(draw):
    picture = draw("wine.csv", "--scale standard")
    wine = np.loadtxt("wine.csv", delimiter=",", skiprows=1)
    expected = PCA(2).fit_transform(scale(wine[:, :-1]))[wine[:, -1] == 1]
    assert picture.paths("points")[0] == pytest.approx(expected, abs=0.01)
    assert "principal component 1 (36% of the variance)" in picture.texts


def test_many_rows_give_a_small_file_that_keeps_a_rare_class(draw, write, blobs):
    write("d.csv", blobs("ab", 50_000, 1) + [[5, 5 + at, "rare"] for at in range(3)])
    picture = draw("d.csv", "--kernel linear")
    assert Path("m.svg").stat().st_size < 150_000
    assert len(picture.paths("points")[2]) == 3
    assert "100,003 rows" in picture.words


def test_labels_stay_text(draw, write, blobs):
    labels = ["<b>", "50%_a&b", "=1+1", "葡萄\x1b"]
    write("d.csv", blobs(labels), ["</text><script>", '长度"', "label"])
    texts = draw("d.csv", "").texts
    assert {*labels[:3], "葡萄\\x1b", "</text><script>", '长度"'} <= set(texts)


@pytest.mark.parametrize(
    "options",
    ["-m perceptron", "-m linear-svm", "-m mbsvm", "-m ptsvm --directions 2", "-m svm --calibrate"],
)
def test_every_kind_of_model_draws_with_or_without_data(twinplane, write, blobs, options):
    write(
        "d.csv",
        [[*row, "uv"[at % 2]] for at, row in enumerate(blobs("abc"))],
        ["x", "y", "label", "kind"],
    )
    twinplane(f"train d.csv --label label -o m.model {options}")
    for data in ("d.csv", ""):
        figure = ElementTree.fromstring(twinplane(f"plot m.model {data} --columns x,y -o -").stdout)
        assert len(figure.findall("{*}path[@class='region']")) == 3


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("", "-o picture.svg"),
        ("-o m.jpg", "SVG, PDF or PNG"),
        ("-o wine.csv", "also the input"),
        ("-o m.svg --columns ash", "two columns"),
        ("-o m.svg --columns ash,3", "two different"),
        ("-o m.svg --columns ash,colour", "no column 'colour'"),
    ],
)
def test_bad_usage_is_explained(twinplane, arguments, message):
    twinplane("train wine.csv -o m.model")
    assert message in twinplane(f"plot m.model wine.csv {arguments}", status=2).stderr


@pytest.mark.parametrize("kernel", ["laplacian", "chi2"])
def test_any_kernels_boundary_lies_at_score_0(draw, write, blobs, scores_at, kernel):
    write("d.csv", [[x + 4, y + 4, label] for x, y, label in blobs("ab", 30, 0.7)])
    (boundary,) = draw("d.csv", f"--method svm --kernel {kernel}").paths("boundary")
    assert scores_at(boundary) == pytest.approx(0, abs=0.02)


def test_a_hinge_twins_support_vectors_lie_on_or_inside_its_unit_lines(
    twinplane, draw, write, blobs
):
    write("d.csv", blobs("ab", 30, 0.3))
    picture = draw("d.csv", "--method twsvm --kernel linear --C 1000")
    planes = twinplane.json("inspect m.model")["planes"]
    values = [lambda at, plane=plane: at @ plane["w"] + plane["b"] for plane in planes]
    for value, line in zip(values, picture.paths("margin"), strict=True):
        assert value(line) == pytest.approx(1, abs=0.01)
    rings = picture.paths("support-vectors")[0]
    assert np.min([abs(value(rings) - 1) for value in values], axis=0) == pytest.approx(0, abs=0.01)


def test_a_perceptron_shows_the_lines_of_its_epochs(draw, write):
    write("d.csv", [[3, 3, 1], [4, 3, 1], [1, 1, -1], [0, 0, -1]])
    picture = draw("d.csv", "--method perceptron --no-shuffle")
    w, b, lines = np.zeros(2), 0, []
    for _ in range(20):
        for *x, y in np.loadtxt("d.csv", delimiter=",", skiprows=1):
            if y * (w @ x + b) <= 0:
                w, b = w + y * np.array(x), b + y
        lines.append((w, b))
    epochs = re.findall(r"after epoch (\d+)", picture.words)
    assert epochs
    for epoch, line in zip(epochs, picture.paths("epoch"), strict=True):
        w, b = lines[int(epoch) - 1]
        assert line @ w + b == pytest.approx(0, abs=0.02)


@pytest.fixture
def wave(write):
    rng = np.random.default_rng(0)
    x = rng.uniform(0, 6, 80)
    y = 100 + 20 * np.sin(x) + rng.normal(0, 2, 80)
    write("d.csv", np.column_stack([x, y]).tolist(), ["x", "y"])
    write("two.csv", np.column_stack([x, rng.normal(size=80), y]).tolist(), ["x", "z", "y"])
    return x, y


def test_a_regression_is_a_curve_with_its_tube(twinplane, draw, write, wave):
    picture = draw("d.csv", "--method svr --epsilon 0.2")
    (curve,), (tube,) = picture.paths("prediction"), picture.paths("tube")
    write("at.csv", curve[:, :1].tolist(), ["x"])
    predicted = np.array(twinplane.json("predict m.model at.csv")["predictions"])
    radius = 0.2 * wave[1].std()
    assert curve[:, 1] == pytest.approx(predicted, abs=0.05)
    assert tube[:, 1] == pytest.approx(np.r_[predicted - radius, predicted + radius], abs=0.05)
    x, y = picture.paths("support-vectors")[0].T
    assert min(abs(y - np.interp(x, *curve.T))) > 0.95 * radius


def test_a_regression_of_several_columns_is_drawn_against_the_truth(twinplane, draw, wave):
    points = draw("two.csv", "--method svr").paths("points")[0]
    predicted = twinplane.json("predict m.model two.csv")["predictions"]
    assert points == pytest.approx(np.column_stack([wave[1], predicted]), abs=0.05)
    assert "A slice of 2 features" in draw("two.csv", "--method svr", "--columns x").words


def test_a_one_class_boundary_lies_at_score_0(draw, write, scores_at):
    write("d.csv", np.random.default_rng(0).normal(size=(100, 2)).tolist(), ["x1", "x2"])
    picture = draw("d.csv", "--method one-class --nu 0.1")
    assert scores_at(picture.paths("boundary")[0]) == pytest.approx(0, abs=0.02)
    assert {"normal", "outlier"} <= set(picture.texts)


def test_a_figure_is_what_its_name_says(twinplane, draw):
    size = [2 * int(draw("wine.csv", "").root.get(side)) for side in ("width", "height")]
    for name in ("m.PNG", "m.pdf"):
        twinplane(f"plot m.model wine.csv -o {name}")
    png = Path("m.PNG").read_bytes()
    assert png.startswith(b"\x89PNG")
    assert np.frombuffer(png[16:24], ">u4").tolist() == size
    assert Path("m.pdf").read_bytes().startswith(b"%PDF-1.5")


def test_rows_on_a_line_are_drawn_on_one(draw, write):
    write("d.csv", [[x, 2 * x, 3 * x, "ab"[x > 2]] for x in range(1, 5)], [*"uvw", "label"])
    picture = draw("d.csv", "")
    assert np.vstack(picture.paths("points")[:2])[:, 1] == pytest.approx(0, abs=0.01)
    assert "principal component 2 (0% of the variance)" in picture.texts


@pytest.mark.parametrize(("prefix", "mark"), [("c", "c{}"), ("a rather long name ", "[{}]")])
def test_many_regions_carry_their_labels_or_numbers(draw, write, blobs, prefix, mark):
    write("d.csv", blobs([f"{prefix}{k}" for k in range(1, 9)], 8))
    picture = draw("d.csv", "--multiclass ovo")
    on_regions = [text.text for text in picture.root.findall("{*}text[@stroke]")]
    assert on_regions == [mark.format(k) for k in range(1, 9)]
    assert f"{prefix}8" in picture.words
    assert "The 56 planes are too many to draw." in picture.texts
