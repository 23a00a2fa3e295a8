"""The optimum under limits on sizes, by SciPy's assignment solver: slow and readable."""

import numpy as np
from scipy.optimize import linear_sum_assignment


def costs_of(X, centers, weights=None):
    costs = ((X.astype(float)[:, None] - centers) ** 2).sum(axis=2)
    return costs if weights is None else costs * weights[:, None]


def least_cost(costs, least, most):
    """A cluster has `most` seats. Stand-ins take the spare ones, but not the first `least`."""
    n, k = costs.shape
    seats = np.zeros((k * most, k * most))
    seats[:n] = np.repeat(costs, most, axis=1)
    seats[n:, np.tile(np.arange(most) < least, k)] = np.inf
    return seats[linear_sum_assignment(seats)].sum()


def assert_optimal(labels, costs, least, most):
    counts = np.bincount(labels, minlength=costs.shape[1])
    assert least <= counts.min() and counts.max() <= most
    found = costs[np.arange(len(costs)), labels].sum()
    assert found <= least_cost(costs, least, most) * (1 + 1e-11)
