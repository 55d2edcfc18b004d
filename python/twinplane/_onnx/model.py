"""A model as plain ONNX operators, from its cells to its answer.

ONNX's own SVM operators know no twins, and work in float32 alone. Here all is in double, but for
kernel values where the fit found floats accurate enough.
"""

import itertools
from typing import Any

import numpy as np
from numpy.typing import NDArray
from onnx import helper
from sklearn.base import is_outlier_detector, is_regressor

from .. import _arrays
from .._base import PlaneEstimator
from .graph import Graph
from .rule import classify

ML = "ai.onnx.ml"
_LARGEST_FILE = 2**31  # Protocol Buffers' limit, in bytes.


def takes_text(estimator: PlaneEstimator) -> bool:
    return any(categories for _, categories, _ in estimator._model.schema.columns)


def build(graph: Graph, estimator: PlaneEstimator, X: str, dtype: Any) -> list[str]:
    """Adds the model. Returns its prediction, and any probabilities or scores, in double.

    ``X`` has numbers of ``dtype``, or text.
    """
    recipe = estimator._model.recipe()
    is_rbf = estimator._option("kernel") == "rbf"
    in_floats = is_rbf and recipe["single_precision"] and not takes_text(estimator)
    given = np.dtype(dtype if in_floats else np.float64)
    x = _features(graph, estimator, recipe, X, given)
    values = _plane_values(graph, estimator, recipe, x, given)
    if is_regressor(estimator):
        return [graph.Div(graph.sum(values, 1), float(len(estimator._model.bias())))]
    if is_outlier_detector(estimator):
        scores = graph.sum(values, 1)
        return [graph.Where(graph.Greater(scores, 0.0), 1, -1), scores]
    return classify(graph, estimator, recipe, values)


def _features(
    graph: Graph, estimator: PlaneEstimator, recipe: dict[str, Any], X: str, dtype: Any
) -> str:
    """The encoded columns, not yet scaled."""
    columns, state = estimator._model.schema.columns, estimator._fitted()
    if state.width not in (None, estimator._model.features):
        X = graph.columns(X, [position for _, _, position in columns])
    missing = recipe["missing_words"]

    def codes(cells: str, words: dict[str, int]) -> str:
        keys = {"keys_strings": list(words), "values_int64s": list(words.values())}
        return graph.LabelEncoder(cells, domain=ML, default_int64=-1, **keys)

    def numbers(cells: str, fill: Any) -> str:
        if takes_text(estimator):
            is_gap = graph.Equal(codes(cells, dict.fromkeys(missing, 0)), 0)
            cells = graph.Where(is_gap, np.array("nan", object), cells)
        values = graph.Cast(cells, to=helper.np_dtype_to_tensor_dtype(dtype))
        if not recipe["columns"]:
            return values
        is_number = graph.Equal(values, values)
        for word in missing:
            if word.lstrip("+-").replace(".", "", 1).isdecimal():
                is_number = graph.And(is_number, graph.Not(graph.Equal(values, dtype.type(word))))
        return graph.Where(is_number, values, np.array(fill, dtype))

    if not takes_text(estimator):
        return numbers(X, [fill for fill, _ in recipe["columns"]])
    parts = []
    for at, ((_, categories, _), (fill, has_feature)) in enumerate(zip(columns, recipe["columns"])):
        cells = graph.columns(X, [at])
        if not categories:
            parts.append(numbers(cells, fill))
            continue
        words = dict.fromkeys(missing, len(categories)) | dict(zip(categories, itertools.count()))
        parts.append(graph.number(graph.Equal(codes(cells, words), np.flatnonzero(has_feature))))
    return graph.Concat(*parts, axis=1)


def _plane_values(
    graph: Graph, estimator: PlaneEstimator, recipe: dict[str, Any], x: str, dtype: Any
) -> str:
    model, kernel = estimator._model, estimator._option("kernel", "linear")
    if kernel in ("precomputed", "function"):
        raise ValueError("ONNX cannot express a kernel that is precomputed or a function")
    if kernel == "linear":
        return graph.Add(graph.MatMul(x, _dense(model.linear_weights()).T), model.bias())
    shifts, factors, gamma, basis, coefficients = model.kernel_expansion()
    basis, coefficients = _dense(basis), _dense(coefficients)
    if not len(basis):
        return graph.Add(graph.filled(x, 0), model.bias())
    real = np.float32 if recipe["single_precision"] else np.float64
    to = helper.np_dtype_to_tensor_dtype(np.dtype(real))
    if kernel == "rbf":
        # Near the centre, squared distances lose few digits when they come from one product.
        offsets = np.divide(basis.mean(axis=0), factors, np.zeros(len(factors)), where=factors != 0)
        centre = (shifts + offsets).astype(dtype)
        shifts, basis = centre, basis - (centre - shifts) * factors
    x = graph.Sub(x, shifts)
    x = graph.Cast(graph.Mul(x, factors.astype(dtype)) if (factors != 1).any() else x, to=to)
    if kernel == "rbf":
        x = graph.Concat(x, graph.sum(graph.Mul(x, x), 1, keeps=True), axis=1)
        terms = gamma * np.vstack([2 * basis.T, -np.ones(len(basis)), -(basis**2).sum(axis=1)])
        values = graph.Exp(graph.Gemm(x, terms[:-1].astype(real), terms[-1].astype(real)))
    elif kernel in ("poly", "sigmoid"):
        products = graph.MatMul(x, (gamma * basis.T).astype(real))
        products = graph.Add(products, real(estimator._option("coef0")))
        degree = real(estimator._option("degree"))
        values = graph.Pow(products, degree) if kernel == "poly" else graph.Tanh(products)
    else:
        distances = _summed_by_column(graph, x, basis.astype(real), kernel, to)
        values = graph.Exp(graph.Mul(distances, real(-gamma)))
    return graph.Add(graph.number(graph.MatMul(values, coefficients.T.astype(real))), model.bias())


def _summed_by_column(graph: Graph, x: str, basis: NDArray[Any], kernel: str, to: int) -> str:
    """The L1 or χ² distances, a column at a time: all at once would take rows × basis × columns."""
    body = Graph(f"{x}_")
    total, u, v = (f"{x}_{name}" for name in ("total", "u", "v"))
    gap = body.Sub(u, v)
    if kernel == "chi2":
        term = body.Div(body.Mul(gap, gap), body.Max(body.Add(u, v), np.finfo(basis.dtype).tiny))
    else:
        term = body.Abs(gap)
    *inputs, output = (
        helper.make_tensor_value_info(name, to, [None, None])
        for name in (total, u, v, body.Add(total, term))
    )
    step = helper.make_graph(body.nodes, f"{x}_step", inputs, [output], body.constants)
    zeros = graph.MatMul(graph.columns(x, [0]), np.zeros((1, len(basis)), basis.dtype))
    columns = graph.Unsqueeze(graph.Transpose(x), [2])
    return graph.Scan(zeros, columns, basis.T[:, None, :], body=step, num_scan_inputs=2)


def _dense(matrix: Any) -> NDArray[np.float64]:
    if 8 * matrix.shape[0] * matrix.shape[1] > _LARGEST_FILE:
        raise ValueError(f"as a dense {matrix.shape} matrix, the model passes ONNX's limit of 2 GB")
    return _arrays.dense(matrix)
