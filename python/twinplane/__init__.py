"""Twin SVMs, every SVM of ``sklearn.svm`` and the perceptron, as scikit-learn estimators."""

from . import _core
from ._compare import Study, compare
from ._drawing import Figure
from ._linear import LinearSVC, LinearSVR, Perceptron
from ._methods import export, load, method, methods
from ._onnx import to_onnx
from ._race import RaceSearchCV
from ._search import GridSearchCV
from ._sklearn import from_sklearn
from ._svm import SVC, SVR, NuSVC, NuSVR, OneClassSVM
from ._twins import GEPSVC, ProjectionTwinSVC, TwinSVC, TwinSVR

__version__: str = _core.version

__all__ = [
    "GEPSVC",
    "SVC",
    "SVR",
    "Figure",
    "GridSearchCV",
    "LinearSVC",
    "LinearSVR",
    "NuSVC",
    "NuSVR",
    "OneClassSVM",
    "Perceptron",
    "ProjectionTwinSVC",
    "RaceSearchCV",
    "Study",
    "TwinSVC",
    "TwinSVR",
    "compare",
    "export",
    "from_sklearn",
    "load",
    "method",
    "methods",
    "to_onnx",
]
