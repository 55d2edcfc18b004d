"""scikit-learn's fitted SVMs, as ours."""

import copy
import inspect
from typing import Any

import numpy as np
from scipy import sparse
from sklearn.pipeline import Pipeline
from sklearn.utils.validation import check_is_fitted

from . import _arrays, _core, _data, _labels
from ._base import Fitted, PlaneEstimator
from ._kernels import FunctionKernel
from ._methods import ESTIMATORS

_BY_NAME = {estimator.__name__: estimator for estimator in ESTIMATORS}


def from_sklearn(fitted: Any) -> Any:
    """Turn a fitted scikit-learn SVM into twinplane's, which predicts the same with no training.

    Parameters
    ----------
    fitted : object
        A fitted estimator of ``sklearn.svm``, or a ``Perceptron``; a search, whose
        ``best_estimator_`` is taken; or a ``Pipeline`` that ends in one of those.

    Returns
    -------
    estimator : object
        twinplane's estimator of the same name, with the same parameters and attributes, or a copy
        of the pipeline that ends in it.

    Examples
    --------
    >>> import sklearn.svm, twinplane
    >>> theirs = sklearn.svm.SVC().fit([[0.0], [1.0]], ["low", "high"])
    >>> twinplane.from_sklearn(theirs).predict([[0.9]]).tolist()
    ['high']
    """
    if isinstance(fitted, PlaneEstimator):
        return fitted
    if hasattr(fitted, "best_estimator_"):
        return from_sklearn(fitted.best_estimator_)
    if isinstance(fitted, Pipeline):
        *earlier, (name, last) = fitted.steps
        pipeline = copy.copy(fitted)
        pipeline.steps = [*copy.deepcopy(earlier), (name, from_sklearn(last))]
        return pipeline
    names = [
        kind.__name__ for kind in type(fitted).__mro__ if kind.__module__.startswith("sklearn.")
    ]
    if not (name := next((name for name in names if name in _BY_NAME), None)):
        raise TypeError(
            f"from_sklearn takes a fitted SVM or Perceptron of scikit-learn's, not a "
            f"{type(fitted).__name__}"
        )
    check_is_fitted(fitted)
    known = inspect.signature(_BY_NAME[name]).parameters
    ours = _BY_NAME[name](**{key: one for key, one in fitted.get_params().items() if key in known})
    if vars(ours).get("probability") == "deprecated":
        ours.set_params(probability=False)
    _copy_model(fitted, ours)
    return ours


def _copy_model(theirs: Any, ours: PlaneEstimator) -> None:
    changes: dict[str, Any] = {name: values[0] for name, values in ours._supported.items()}
    changes.update(random_state=0, class_weight=None)  # They played their part in training.
    function = vars(ours).get("kernel")
    kernel, none = None, np.empty((0, 0))
    width = theirs.shape_fit_[0] if callable(function) else theirs.n_features_in_
    vectors, weights, rows, sizes, duals, sigmoids = np.empty((0, width)), none, [], [], none, []
    if hasattr(theirs, "support_"):
        # scikit-learn publishes neither the gamma that it chose, nor a function's training rows.
        changes["gamma"] = theirs._gamma
        if callable(function):
            kernel = FunctionKernel.of(function, theirs._BaseLibSVM__Xfit, precomputes=True)
            changes["kernel"] = "precomputed"
        elif function != "precomputed":
            vectors = theirs.support_vectors_
        rows, sizes, duals = (
            theirs.support_,
            theirs.n_support_.tolist(),
            _arrays.dense(theirs.dual_coef_),
        )
        sizes = sizes if len(sizes) > 1 else [len(rows)]
        duals = duals if len(rows) else np.empty((max(1, len(sizes) - 1), 0))
        # With two classes, its scores have the opposite sign to LIBSVM's, and its sigmoid does not.
        sign = 1 if len(sizes) == 2 else -1
        sigmoids = list(zip(-theirs._probA, sign * theirs._probB))
        changes["probability"] = bool(sigmoids)
    # Many planes over wide sparse rows are smaller as their support vectors.
    if hasattr(theirs, "coef_") and not (sparse.issparse(vectors) and len(sizes) > 2):
        weights = np.atleast_2d(_arrays.dense(theirs.coef_))

    data, classes = _arrays.view(vectors), getattr(theirs, "classes_", np.empty(0))
    data.set_labels(*_labels.spell_classes(classes), np.empty(0, np.int32))
    for name in ("feature_names_in_", "shape_fit_", "class_weight_"):
        if hasattr(theirs, name):
            setattr(ours, name, getattr(theirs, name))
    ours.n_features_in_ = width
    data.schema = _data.schema_of(ours, None) or data.schema
    bias = np.zeros(len(weights) or 1) + theirs.intercept_  # Without one, it is the number 0.
    settings = ours._settings(classes, changes)
    model = _core.import_model(
        settings, data, bias, weights, np.asarray(rows, np.intp), sizes, duals, sigmoids
    )
    ours._adopt(Fitted(model, sparse.issparse(vectors), kernel, width), classes)
