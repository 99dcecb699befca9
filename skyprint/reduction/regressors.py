"""Fitting the map from features to layout."""

import os
import warnings
from concurrent.futures import ThreadPoolExecutor

import numpy as np
from sklearn.exceptions import ConvergenceWarning
from sklearn.linear_model import Lasso, RidgeCV
from sklearn.model_selection import GridSearchCV, ShuffleSplit
from sklearn.svm import SVR

from skyprint.reduction.mapping import Mapping, rbf_kernel

PENALTIES = np.logspace(-5, 2, 10)  # the paper's range, for ridge and lasso
LASSO_TRIAL_OUTPUTS = 4


def fit_svr(X: np.ndarray, Y: np.ndarray, gamma: float, C: float, epsilon: float) -> Mapping:
    """One RBF SVR for each column of Y, all on one kernel matrix."""
    X = X.astype(np.float64)
    kernel = rbf_kernel(X, X, gamma)

    def fit_column(y: np.ndarray) -> SVR:
        return SVR(kernel="precomputed", C=C, epsilon=epsilon).fit(kernel, y)

    with ThreadPoolExecutor(os.cpu_count()) as pool:  # libsvm releases the interpreter lock
        fitted = list(pool.map(fit_column, Y.T))
    weights = np.zeros(Y.shape)
    for column, svr in enumerate(fitted):
        weights[svr.support_, column] = svr.dual_coef_[0]
    used = weights.any(axis=1)
    return Mapping(weights[used], np.array([svr.intercept_[0] for svr in fitted]), X[used], gamma)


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
