"""Small learners. Each takes rows in which one column is constant, and returns weights."""

import warnings

import numpy as np
from scipy.special import expit
from sklearn.exceptions import ConvergenceWarning
from sklearn.linear_model import LogisticRegression
from sklearn.neural_network import MLPClassifier
from sklearn.svm import LinearSVC

from ..arrays import Array

_RVM_ROUNDS, _IRRELEVANT = 40, 1e4
_NETWORK_ROWS = 500_000  # Shown to it in all.
_RIDGE = 50.0


def svm(rows: Array, is_right: Array, cost: float = 0.02) -> Array:
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", ConvergenceWarning)
        return (
            LinearSVC(C=cost, dual=False, fit_intercept=False)
            .fit(*_with_both_kinds(rows, is_right))
            .coef_[0]
        )


def logistic(rows: Array, is_right: Array) -> Array:
    model = LogisticRegression(C=0.3, fit_intercept=False, solver="liblinear", random_state=0)
    return model.fit(*_with_both_kinds(rows, is_right)).coef_[0]


def network(rows: Array, is_right: Array, size: int) -> tuple[Array, Array]:
    """A hidden layer of rectifiers, and the output's weights and bias. The last column is one."""
    centre, scale = rows.mean(axis=0), rows.std(axis=0) + 0.01
    model = MLPClassifier(
        hidden_layer_sizes=(size,),
        alpha=0.1,
        max_iter=_NETWORK_ROWS // len(rows) + 1,
        random_state=0,
    )
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", UserWarning)  # It is stopped early on purpose.
        model.fit(*_with_both_kinds((rows - centre) / scale, is_right))
    hidden = model.coefs_[0] / scale[:, None]
    hidden[-1] += model.intercepts_[0] - centre @ hidden
    return hidden, np.append(model.coefs_[1], model.intercepts_[1])


def ridge(rows: Array, targets: Array) -> Array:
    return np.linalg.solve(rows.T @ rows + _RIDGE * np.eye(rows.shape[1]), rows.T @ targets)


def rvm(rows: Array, is_right: Array) -> Array:
    """A relevance vector machine (Tipping, 2001) on the features: sparse, and gives log-odds.

    Each weight has its own prior precision, which the evidence drives to infinity for most.
    """
    weights, precisions = np.zeros(rows.shape[1]), np.ones(rows.shape[1])
    for _ in range(_RVM_ROUNDS):
        kept = precisions < _IRRELEVANT
        own, chances = rows[:, kept], expit(rows @ weights)
        scaled = own * np.sqrt(chances * (1 - chances))[:, None]
        covariance = np.linalg.inv(scaled.T @ scaled + np.diag(precisions[kept]))
        weights[kept] += covariance @ (
            own.T @ (is_right - chances) - precisions[kept] * weights[kept]
        )
        determined = 1 - precisions[kept] * covariance.diagonal()
        precisions[kept] = np.maximum(determined / (weights[kept] ** 2 + 1e-12), 0.1)
        weights[precisions >= _IRRELEVANT] = 0
    return weights


def _with_both_kinds(rows: Array, is_right: Array) -> tuple[Array, Array]:
    """Rows of zeros change no weight, and let a small training set lack one of the classes."""
    return np.vstack([rows, np.zeros((2, rows.shape[1]))]), np.append(is_right, [False, True])
