"""Which scorers a shared search can serve, and how."""

import warnings
from dataclasses import dataclass
from typing import Any

import numpy as np
from sklearn.base import is_classifier, is_regressor
from sklearn.metrics import check_scoring, make_scorer, recall_score

from . import _labels
from ._base import PlaneEstimator
from ._types import Prediction


def g_mean(y_true: Any, y_pred: Any, sample_weight: Any = None) -> float:
    """The geometric mean of the recalls of the classes that have rows."""
    present = np.asarray(y_true)[... if sample_weight is None else np.asarray(sample_weight) > 0]
    recalls = recall_score(
        y_true, y_pred, labels=np.unique(present), average=None, sample_weight=sample_weight
    )
    return float(np.prod(recalls ** (1 / len(recalls))))


@dataclass(frozen=True)
class _Recall:
    """The recall of the positive class, which is the second or the outliers, or of the other."""

    of_positive: bool

    def __call__(self, estimator: Any, X: Any, y: Any, sample_weight: Any = None) -> float:
        if len(classes := getattr(estimator, "classes_", (1, -1))) != 2:
            raise ValueError(f"sensitivity and specificity need two classes, not {len(classes)}")
        label = classes[int(self.of_positive)]
        recalls = recall_score(
            y, estimator.predict(X), labels=[label], average=None, sample_weight=sample_weight
        )
        return float(recalls[0])


# The library's metrics, each with the scorer that it is in scikit-learn.
SCORERS = {
    "accuracy": "accuracy",
    "balanced_accuracy": "balanced_accuracy",
    "f1_macro": "f1_macro",
    "g_mean": make_scorer(g_mean),
    "sensitivity": _Recall(of_positive=True),
    "specificity": _Recall(of_positive=False),
    "auc": "roc_auc",
    "average_precision": "average_precision",
    "log_loss": "neg_log_loss",
    "r2": "r2",
    "rmse": "neg_root_mean_squared_error",
    "mae": "neg_mean_absolute_error",
}
METRICS = {scorer: metric for metric, scorer in SCORERS.items()}
_OF_LABELS = ("accuracy", "balanced_accuracy", "f1_macro", "g_mean")
OF_NUMBERS = ("r2", "rmse", "mae")
_MadeScorer = type(SCORERS["g_mean"])


def sign_of(metric: str) -> int:
    """scikit-learn negates a loss, so that larger is always better."""
    return -1 if str(SCORERS.get(metric)).startswith("neg_") else 1


def for_scikit_learn(scoring: Any) -> Any:
    """``scoring`` with scikit-learn's scorers in place of the names that only the library has."""
    is_list = isinstance(scoring, (list, tuple)) and all(isinstance(one, str) for one in scoring)
    if is_list and 0 < len(scoring) == len(set(scoring)):  # Any other is scikit-learn's to refuse.
        scoring = {name: name for name in scoring}
    if isinstance(scoring, dict):
        return {name: for_scikit_learn(scorer) for name, scorer in scoring.items()}
    return SCORERS.get(scoring, scoring) if isinstance(scoring, str) else scoring


def by_name(scoring: Any) -> dict[str, Any] | None:
    """The scorers by their names in the results; None if one may need more than predictions."""
    scorers = scoring if isinstance(scoring, dict) else {"score": scoring}
    served = all(isinstance(one, str | _MadeScorer | _Recall | None) for one in scorers.values())
    return scorers if served else None


def reads_only_labels(scorer: Any) -> bool:
    return scorer is None or METRICS.get(scorer) in _OF_LABELS


def takes_weights(scorer: Any) -> bool:
    """True if sure. Of the named scorers, only some that end in "_score" take none."""
    return reads_only_labels(scorer) or (isinstance(scorer, str) and not scorer.endswith("_score"))


def native_metrics(scorers: list[Any], estimator: PlaneEstimator, targets: Any) -> list[str]:
    """The library's names of the scorers, if it computes them all as scikit-learn would."""
    classes = _labels.classes_of(targets).tolist()
    alike = [*_OF_LABELS] * is_classifier(estimator) + [*OF_NUMBERS] * is_regressor(estimator)
    if len(classes) == 2:
        # scikit-learn's positive class for this one is the label 1, wherever that sorts.
        alike += ["auc", "average_precision"] if classes[1] == 1 else ["auc"]
    metrics = [METRICS.get(scorer) if scorer or not alike else alike[0] for scorer in scorers]
    return [metric for metric in metrics if metric] if set(metrics) <= set(alike) else []


def replaying(estimator: PlaneEstimator, changes: Any, classes: Any, made: Prediction) -> Any:
    """A stand-in for a fitted candidate, which repeats what that made of the test rows."""
    stand_in = object.__new__(type(estimator))
    stand_in.__dict__.update(vars(estimator), **changes, classes_=classes, _evaluate=lambda _: made)
    return stand_in


def rate(scorer: Any, stand_in: Any, truth: Any, weights: Any, error_score: Any) -> float:
    keywords = {} if weights is None else {"sample_weight": weights}
    try:
        rows = np.empty((len(truth), 0))
        return float(check_scoring(stand_in, scorer)(stand_in, rows, truth, **keywords))
    except Exception as error:
        if error_score == "raise":
            raise
        message = f"Scoring failed, so this split scores {error_score}: {error}"
        warnings.warn(message, UserWarning, stacklevel=1)
        return float(error_score)
