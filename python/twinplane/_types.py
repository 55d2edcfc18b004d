"""The types that the package's annotations use."""

from collections.abc import Callable, Mapping
from typing import TYPE_CHECKING, Any, TypeAlias, TypedDict, TypeVar

import numpy as np
from numpy.typing import NDArray

if TYPE_CHECKING:
    from typing_extensions import Self as Self
    from typing_extensions import dataclass_transform as dataclass_transform
else:  # Python has them from 3.11, and only type checkers read them.
    Self = TypeVar("Self")

    def dataclass_transform(**_):
        return lambda decorator: decorator


Floats: TypeAlias = NDArray[np.float64]
Positions: TypeAlias = NDArray[np.intp]
Split: TypeAlias = tuple[Positions, Positions]  # Training rows and test rows.
# The classes or a regression's values, the scores, and any probabilities.
Prediction: TypeAlias = tuple[NDArray[Any], Floats, Floats | None]

PerClass: TypeAlias = float | Mapping[Any, float]
ClassWeight: TypeAlias = str | Mapping[Any, float] | None
Kernel: TypeAlias = str | Callable[[Any, Any], Any]
Membership: TypeAlias = Callable[[Any, Any], Any]
Seed: TypeAlias = int | np.random.RandomState | None


class Epoch(TypedDict):
    """One pass of the perceptron. The error rate is that of the weights at its end."""

    updates: int
    error_rate: float


class Problem(TypedDict):
    """How one subproblem was solved. ``gap`` is the quantity that ``tol`` bounds."""

    problem: str
    solver: str
    stop: str
    iterations: int
    objective: float
    gap: float
    history: list[Epoch]


class Report(TypedDict):
    """What a fit did: what it chose by itself, such as ``gamma``, and its plan for solving."""

    problems: list[Problem]
    choices: dict[str, Any]
    plan: dict[str, Any]
    notes: list[str]
    warnings: list[str]
