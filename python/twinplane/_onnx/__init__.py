"""Exports to ONNX, alone or as a step that skl2onnx converts."""

from typing import TYPE_CHECKING, Any

import numpy as np
from sklearn.base import is_classifier, is_outlier_detector, is_regressor
from sklearn.pipeline import Pipeline
from sklearn.utils.validation import check_is_fitted

from .. import _core

if TYPE_CHECKING:
    from .._base import PlaneEstimator

_OPSETS = {"": 17, "ai.onnx.ml": 2}
_IR_VERSION = 8  # The oldest that has those.


def to_onnx(model: Any, *, dtype: Any = np.float32) -> Any:
    """Export a fitted model, with its encoding, scaling, rule and probabilities.

    It needs ``pip install 'twinplane[onnx]'``.

    Parameters
    ----------
    model : object
        One of twinplane's estimators, a search that has refitted one, or a ``Pipeline`` of numeric
        steps that ends in one. Its kernel must be one with a name, and not ``"precomputed"``.
    dtype : numpy.float32 or numpy.float64, default=numpy.float32
        The type of the numbers that go in and come out.

    Returns
    -------
    onnx_model : onnx.ModelProto
        Its input ``"X"`` has a row for each sample. If the model has text columns, every cell is
        given as text. The first output is ``"prediction"``; a classifier or a novelty detector also
        has ``"probabilities"`` if it is calibrated, and else ``"scores"``.
    """
    try:
        from onnx import TensorProto, helper

        from .graph import Graph
        from .model import build, takes_text
    except ImportError as error:
        raise ImportError("to_onnx needs onnx: pip install 'twinplane[onnx]'") from error

    if np.dtype(dtype) not in (np.float32, np.float64):
        raise ValueError(f"dtype must be numpy.float32 or numpy.float64, not {dtype!r}")
    model = getattr(model, "best_estimator_", model)
    if isinstance(model, Pipeline):
        try:
            import skl2onnx
        except ImportError as error:
            raise ImportError(
                "a Pipeline needs a skl2onnx that works with this scikit-learn; without one, give "
                f"to_onnx the last step alone ({error})"
            ) from error
        return skl2onnx.to_onnx(model, np.zeros((1, model.n_features_in_), dtype))
    if not isinstance(model, Exportable):
        raise TypeError(f"to_onnx takes twinplane's estimators, not a {type(model).__name__}")
    estimator: PlaneEstimator = model  # type: ignore[assignment]
    graph, real = Graph("n"), helper.np_dtype_to_tensor_dtype(np.dtype(dtype))
    check_is_fitted(estimator)
    outputs = _outputs(estimator, real)
    for (name, kind, _), value in zip(outputs, build(graph, estimator, "X", dtype)):
        graph.Cast(value, to=kind, output=name)
    kind = TensorProto.STRING if takes_text(estimator) else real
    source = helper.make_tensor_value_info("X", kind, [None, estimator.n_features_in_])
    results = [helper.make_tensor_value_info(*one) for one in outputs]
    return helper.make_model(
        helper.make_graph(
            graph.nodes, type(estimator).__name__, [source], results, graph.constants
        ),
        opset_imports=[helper.make_opsetid(*opset) for opset in _OPSETS.items()],
        ir_version=_IR_VERSION,
        producer_name="twinplane",
        producer_version=_core.version,
    )


def _outputs(estimator: "PlaneEstimator", real: int) -> list[tuple[str, int, list[int | None]]]:
    """The name, type and shape of each."""
    from onnx import TensorProto, helper

    from .rule import label_array

    if is_regressor(estimator):
        return [("prediction", real, [None])]
    if is_outlier_detector(estimator):
        return [("prediction", TensorProto.INT64, [None]), ("scores", real, [None])]
    labels = label_array(vars(estimator)["classes_"])
    second = "probabilities" if estimator._option("calibrate") else "scores"
    label_type = helper.np_dtype_to_tensor_dtype(labels.dtype)
    return [("prediction", label_type, [None]), (second, real, [None, len(labels)])]


class Exportable:
    """The hooks that skl2onnx looks for on an estimator, so that no one has to register it."""

    def onnx_shape_calculator(self: Any) -> Any:
        """For skl2onnx: the function that gives the types of the outputs."""

        def calculate(operator: Any) -> None:
            from onnx import TensorProto
            from skl2onnx.common import data_types

            types: dict[int, Any] = {
                TensorProto.DOUBLE: data_types.DoubleTensorType,
                TensorProto.FLOAT: data_types.FloatTensorType,
                TensorProto.INT64: data_types.Int64TensorType,
                TensorProto.BOOL: data_types.BooleanTensorType,
                TensorProto.STRING: data_types.StringTensorType,
            }
            for output, (_, kind, shape) in zip(operator.outputs, _step_outputs(operator)):
                output.type = types[kind](shape)

        return calculate

    def onnx_converter(self: Any) -> Any:
        """For skl2onnx: the function that adds the nodes."""
        return _convert


def _step_outputs(operator: Any) -> list[tuple[str, int, list[int | None]]]:
    """skl2onnx gives a regressor's and a detector's answers as columns."""
    from onnx import TensorProto
    from skl2onnx.common.data_types import DoubleTensorType

    is_double = isinstance(operator.inputs[0].type, DoubleTensorType)
    outputs = _outputs(
        operator.raw_operator, TensorProto.DOUBLE if is_double else TensorProto.FLOAT
    )
    if is_classifier(operator.raw_operator):
        return outputs
    return [(name, kind, [None, 1]) for name, kind, _ in outputs]


def _convert(scope: Any, operator: Any, container: Any) -> None:
    from onnx import helper

    from .graph import Graph
    from .model import build

    graph = Graph(scope.get_unique_variable_name("twinplane") + "_")
    X = graph.Concat(*operator.input_full_names, axis=1)
    values = build(graph, operator.raw_operator, X, np.float64)
    for name, value, (_, kind, shape) in zip(
        operator.output_full_names, values, _step_outputs(operator)
    ):
        graph.Cast(graph.Reshape(value, [-1, *shape[1:]]), to=kind, output=name)
    for constant in graph.constants:
        content = list(constant.string_data) or constant  # It copies only raw bytes of a tensor.
        container.add_initializer(constant.name, constant.data_type, list(constant.dims), content)
    for node in graph.nodes:
        attributes = {one.name: helper.get_attribute_value(one) for one in node.attribute}
        version = _OPSETS[node.domain] if node.domain else container.target_opset
        container.add_node(
            node.op_type,
            list(node.input),
            list(node.output),
            node.domain,
            version,
            node.name,
            **attributes,
        )
