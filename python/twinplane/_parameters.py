"""An estimator's constructor and reference, made from the library's option table.

A class declares each parameter and its type once, as a dataclass would, so that type checkers and
editors see the constructor. The default and the meaning come from the table.
"""

import dataclasses
import inspect
import textwrap
from typing import Any, TypeVar

from . import _core, _options
from ._types import ClassWeight, Kernel, Seed, dataclass_transform

T = TypeVar("T", bound=type)

PRESET: Any = object()  # The default that the estimator's method has.

_NO_OPTIONS = {
    "n_jobs": ("int or None", "The threads. None and -1 take all that threadpoolctl allows."),
    "device": ("cpu or cuda", "Where kernel values are computed, in fitting and in predicting."),
    "verbose": ("bool", "Show progress on standard error."),
    "time_limit": ("float or None", "Seconds, after which the solvers keep what they have."),
    "decision_function_shape": ("ovr or ovo", "A score for each class, or for each pair."),
    "multi_class": ("ovr or crammer_singer", "A plane for each class, found alone or all at once."),
}
_FOR_COMPATIBILITY = ("as in scikit-learn", "Has no effect. A value that would have is an error.")
_ATTRIBUTES = {
    "n_features_in_": "The number of columns in ``X``.",
    "feature_names_in_": "Their names, if ``X`` had names.",
}


@dataclass_transform(kw_only_default=True, eq_default=False, field_specifiers=(dataclasses.field,))
def parameters(cls: T) -> T:
    """Takes a class's annotated attributes as parameters, beside those that it inherits.

    It makes no dataclass of it, since Dask rebuilds those from their fields and so loses the fit.
    """
    own = {name: kind for name, kind in inspect.get_annotations(cls).items() if name[0] != "_"}
    cls._declared = {name: (kind, vars(cls)[name]) for name, kind in own.items()}  # type: ignore[attr-defined]
    for name in own:
        delattr(cls, name)
    if method := vars(cls).get("_method"):
        cls.__init__ = _constructor(cls, method)  # type: ignore[misc]
        cls.__doc__ = _reference(cls, method)
    return cls


def _constructor(cls: type, method: str) -> Any:
    presets = _options.to_parameters(method, _core.Settings(method, {}).options(), {})
    declared = {}
    for base in reversed(cls.__mro__):
        declared.update(vars(base).get("_declared", {}))
    positional = [name for name, (_, one) in declared.items() if isinstance(one, dataclasses.Field)]
    fields = []
    for name in dict.fromkeys([*positional, *presets, *declared]):
        kind, default = declared.get(name, (Any, PRESET))
        spec = dataclasses.field(default=presets.get(name, default), kw_only=name not in positional)
        fields.append((name, kind, spec))
    made = dataclasses.make_dataclass(cls.__name__, fields, eq=False, repr=False)
    return vars(made)["__init__"]


def _reference(cls: type, method: str) -> str:
    """The class's docstring, with its parameters and attributes before the examples."""
    options = _core.Settings(method, {}).describe_options()
    known = {name: options[option] for option, name in _options.parameter_names(method).items()}
    given = {}
    for name, parameter in inspect.signature(cls).parameters.items():
        values, meaning = (known | _NO_OPTIONS).get(name, _FOR_COMPATIBILITY)
        values = f"a function of two sets of rows, {values}" if name == "kernel" else values
        given[f"{name} : {values}, default={parameter.default!r}"] = meaning
    learnt = {"classes_": "The sorted labels."} if "class_weight" in options else {}
    for name in dir(cls):
        if name[0] != "_" and isinstance(attribute := getattr(cls, name), property):
            learnt[name] = " ".join(str(attribute.__doc__).split())
    text, heading, examples = inspect.cleandoc(cls.__doc__ or "").partition("Examples\n")
    for title, entries in (("Parameters", given), ("Attributes", learnt | _ATTRIBUTES)):
        text += f"{title}\n{'-' * len(title)}\n"
        for name, meaning in entries.items():
            text += f"{name}\n{textwrap.indent(textwrap.fill(meaning, 84), '    ')}\n"
        text += "\n"
    return text + heading + examples


@parameters
class Common:
    scale: str | None = PRESET
    random_state: Seed = PRESET
    n_jobs: int | None = None
    time_limit: float | None = None
    verbose: int = False


@parameters
class ForClasses:
    class_weight: ClassWeight = PRESET
    probability: bool = PRESET


@parameters
class Iterative:
    tol: float = PRESET
    max_iter: int = PRESET


@parameters
class WithKernel:
    kernel: Kernel = PRESET
    gamma: float | str = PRESET
    sigma: float | None = PRESET
    degree: int = PRESET
    coef0: float = PRESET
    device: str = "cpu"
