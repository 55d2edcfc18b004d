"""Estimators from a method's name or from a model file, and to another library's file."""

import os
import warnings
from collections.abc import Mapping
from typing import Any

import numpy as np

from . import _core, _labels, _options
from ._base import Fitted, PlaneEstimator
from ._linear import LinearSVC, LinearSVR, Perceptron
from ._svm import SVC, SVR, NuSVC, NuSVR, OneClassSVM
from ._twins import GEPSVC, ProjectionTwinSVC, TwinSVC, TwinSVR

CLASSIFIERS = (TwinSVC, ProjectionTwinSVC, GEPSVC, SVC, NuSVC, LinearSVC, Perceptron)
REGRESSORS = (TwinSVR, SVR, NuSVR, LinearSVR)
ESTIMATORS = (*CLASSIFIERS, *REGRESSORS, OneClassSVM)

_BY_FAMILY: dict[int, type[PlaneEstimator]] = {
    _core.Settings(estimator._method, {}).family: estimator for estimator in ESTIMATORS
}


def methods() -> dict[str, str]:
    """The names that ``method`` takes, each with a line on what it is.

    Examples
    --------
    >>> import twinplane
    >>> twinplane.methods()["tbsvm"]
    'twin bounded SVM'
    """
    return _core.methods()


def method(name: str, **parameters: Any) -> Any:
    """Make the estimator of a published method: what the command line's ``--method`` runs.

    Parameters
    ----------
    name : str
        One of ``twinplane.methods()``.
    **parameters
        Parameters of the estimator. They win over what the method presets.

    Returns
    -------
    estimator : object
        An unfitted estimator of the method's family.

    Examples
    --------
    >>> import twinplane
    >>> twinplane.method("npsvm", kernel="linear").get_params()["near_loss"]
    'tube'
    """
    estimator = _estimator_for(_core.Settings(name, {}), {})
    estimator.set_params(**parameters)
    return estimator


def load(path: str | os.PathLike[str]) -> Any:
    """Read a model file, whether Python, the command line, C++, Octave or LIBSVM wrote it.

    A model that was trained on a file takes what that file held: a DataFrame may have text, blanks
    and other columns, in any order.

    Parameters
    ----------
    path : str or path
        The model file.

    Returns
    -------
    estimator : object
        A fitted estimator, with the parameters that the model was trained with.

    Examples
    --------
    >>> import twinplane
    >>> twinplane.TwinSVC().fit([[0.0], [1.0]], ["low", "high"]).save("level.model")
    >>> twinplane.load("level.model").predict([[0.9]]).tolist()
    ['high']
    """
    model = _core.load(path)
    has_labels = _BY_FAMILY[model.settings.family] in CLASSIFIERS
    classes = _labels.parse_classes(model.classes if has_labels else [], model.label_kind)
    estimator = _estimator_for(model.settings, dict(zip(model.classes, classes.tolist())))
    estimator._adopt(Fitted(model), classes)
    estimator.n_features_in_ = model.features
    names = [name for name, _, _ in model.schema.columns]
    if any(names):
        estimator.feature_names_in_ = np.array(names, dtype=object)
    return estimator


def export(model: Any, path: str | os.PathLike[str], *, format: str = "libsvm") -> None:
    """Write a fitted model for another library.

    If the model scales its columns, ``path`` with ``.range`` added is written too, for
    ``svm-scale -r``. A warning says what else it takes to get the same answers.

    Parameters
    ----------
    model : object
        One of twinplane's estimators, or a search that has refitted one. A model that the format
        cannot hold, such as a twin, raises ``ValueError``.
    path : str or path
        The file to write.
    format : {"libsvm"}, default="libsvm"
        Whose model file it is.
    """
    model = getattr(model, "best_estimator_", model)
    if format != "libsvm":
        raise ValueError(f"format must be 'libsvm', not {format!r}; for ONNX use to_onnx")
    if not isinstance(model, PlaneEstimator):
        raise TypeError(f"export takes twinplane's estimators, not a {type(model).__name__}")
    if model._fitted().kernel:
        raise ValueError("LIBSVM's files cannot hold a kernel that is a function")
    for note in model._model.export_libsvm(path):
        warnings.warn(note, UserWarning, stacklevel=2)


def _estimator_for(settings: _core.Settings, labels: Mapping[str, Any]) -> Any:
    parameters = _options.to_parameters(settings.method, settings.options(), labels)
    estimator = _BY_FAMILY[settings.family](**parameters)
    estimator._method = settings.method
    return estimator
