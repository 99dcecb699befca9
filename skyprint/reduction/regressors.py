"""Fitting the map from features to layout."""

import warnings

import numpy as np
from scipy import linalg
from sklearn.exceptions import ConvergenceWarning
from sklearn.linear_model import Lasso, RidgeCV
from sklearn.model_selection import GridSearchCV, ShuffleSplit

from skyprint.reduction.mapping import Mapping, rbf_kernel

PENALTIES = np.logspace(-5, 2, 10)  # the paper's range, for ridge and lasso
LASSO_TRIAL_OUTPUTS = 4
SVR_MOST_STEPS = 2000
RELAXATION = 1.7


def fit_svr(X: np.ndarray, Y: np.ndarray, gamma: float, C: float, epsilon: float, tolerance: float = 1e-4) -> Mapping:
    """One RBF SVR for each column of Y: libsvm's problem, solved for all columns at once.

    The dual is to minimise w'Kw / 2 - y'w + epsilon |w|, with |w| <= C and sum(w) = 0. ADMM splits it into a linear
    system, which all columns share and which is inverted once, and a shrinkage of each weight alone.
    """
    X = X.astype(np.float64)
    system = rbf_kernel(X, X, gamma)
    rho = max(0.3 * float(np.median(1 - np.partition(system[:256], -2, axis=1)[:, -2])) ** 0.5, 0.01)
    system[np.diag_indices(len(X))] += rho
    inverse = linalg.inv(system.T, overwrite_a=True, check_finite=False)
    balance = inverse.sum(axis=1)
    shrunk, dual = np.zeros(Y.shape), np.zeros(Y.shape)
    for _ in range(SVR_MOST_STEPS):
        target = Y + rho * (shrunk - dual)
        intercept = balance @ target / balance.sum()  # the multiplier of sum(w) = 0
        weights = inverse @ (target - intercept)
        dual += RELAXATION * weights + (1 - RELAXATION) * shrunk
        before, shrunk = shrunk, np.clip(dual - np.clip(dual, -epsilon / rho, epsilon / rho), -C, C)
        dual -= shrunk
        if rho * max(np.abs(weights - shrunk).max(), np.abs(shrunk - before).max()) < tolerance:
            break
    return Mapping(weights, intercept, X, gamma)


def fit_ridge(X: np.ndarray, Y: np.ndarray) -> Mapping:
    return _linear(RidgeCV(PENALTIES).fit(X.astype(np.float64), Y))


def fit_lasso(X: np.ndarray, Y: np.ndarray) -> Mapping:
    X = X.astype(np.float64)
    lasso = Lasso(precompute=True, tol=1e-3, max_iter=200)
    held_out = ShuffleSplit(1, test_size=0.2, random_state=0)
    with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
        # No output of a layout is special, so a few choose the penalty for all.
        search = GridSearchCV(lasso, {"alpha": PENALTIES}, scoring="neg_mean_squared_error", cv=held_out, refit=False)
        return _linear(lasso.set_params(**search.fit(X, Y[:, :LASSO_TRIAL_OUTPUTS]).best_params_).fit(X, Y))


def _linear(model: RidgeCV | Lasso) -> Mapping:
    return Mapping(np.atleast_2d(model.coef_).T, np.atleast_1d(model.intercept_))
