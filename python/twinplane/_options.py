"""An estimator's parameters as the library's options, and back."""

import functools
import operator
from collections.abc import Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray

from . import _core, _labels

# Only scikit-learn's LinearSVC has a parameter for the strategy, with a word of its own for "ova".
_LINEAR_SVM = _core.Settings("linear-svm", {}).family

_PLAIN = frozenset((float, int, str, bool, type(None)))
# scikit-learn's words for some values. "deprecated" is what its SVC's get_params() hands over.
_SPELLINGS = {("seed", None): 0, ("calibrate", "deprecated"): False, ("multiclass", "ovr"): "ova"}


@functools.cache
def parameter_names(method: str) -> dict[str, str]:
    """The parameter that holds each option of a method."""
    settings = _core.Settings(method, {})
    names = {option: _core.parameter_name(option) for option in settings.options()}
    return {**names, "multiclass": "multi_class"} if settings.family == _LINEAR_SVM else names


def to_settings(
    method: str, parameters: Mapping[str, Any], classes: NDArray[Any]
) -> _core.Settings:
    values = operator.itemgetter(*parameter_names(method).values())(parameters)
    if _PLAIN.issuperset(map(type, values)):
        return _kept_settings(method, None, *values)
    return _make_settings(method, classes, *values)


def _make_settings(method: str, classes: Any, *values: Any) -> _core.Settings:
    given = zip(parameter_names(method), values)
    return _core.Settings(method, {name: to_value(name, one, classes) for name, one in given})


# Checking thirty options is much of a small fit.
_kept_settings = functools.lru_cache(typed=True)(_make_settings)


def to_axes(given: Mapping[str, Any], classes: NDArray[Any]) -> dict[str, list[Any]]:
    """Lists of values by option, as the library takes them."""
    return {name: [to_value(name, one, classes) for one in given[name]] for name in given}


def to_value(option: str, value: Any, classes: NDArray[Any]) -> Any:
    value = value.item() if isinstance(value, np.generic) else value
    if type(value) in _PLAIN:
        return _SPELLINGS.get((option, value), value)
    if isinstance(value, np.random.RandomState):
        return int(value.randint(2**31))
    if isinstance(value, Mapping):
        names = dict(zip(classes.tolist(), _labels.spell_classes(classes)[0]))
        # A fold may lack a class. Only beside a class that is left out is another key a slip.
        if names.keys() <= value.keys():
            return {name: value[label] for label, name in names.items()}
        return {names.get(key, _labels.spell(key)): number for key, number in value.items()}
    return value


def to_parameters(
    method: str, options: Mapping[str, Any], labels: Mapping[str, Any]
) -> dict[str, Any]:
    """``labels`` gives the label that each class name stands for."""
    parameters = {}
    for option, value in options.items():
        if isinstance(value, dict):
            value = {labels.get(name, name): number for name, number in value.items()}
        parameters[parameter_names(method)[option]] = value
    if parameters.get("multi_class") == "ova":
        parameters["multi_class"] = "ovr"
    return parameters
