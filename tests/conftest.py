"""Synthetic data and a fresh interpreter, for any test."""

import os
import subprocess
import sys
import tracemalloc
from textwrap import dedent

import numpy as np
import pytest


@pytest.fixture
def random():
    return np.random.default_rng(0)


@pytest.fixture
def make_groups(random):
    """Synthetic: n rows in k Gaussian groups of unit spread; row i is in group i mod k."""

    def make(n, d, k, apart=4.0, dtype=np.float64):
        means = random.normal(size=(k, d)) * apart
        return (means[np.arange(n) % k] + random.normal(size=(n, d))).astype(dtype)

    return make


@pytest.fixture
def make_grid(random):
    """Synthetic: side² unit Gaussian groups on a square grid; returns rows and true means."""

    def make(side, size, apart=10.0):
        means = np.indices((side, side)).reshape(2, -1).T * apart
        return np.tile(means, (size, 1)) + random.normal(size=(size * side**2, 2)), means

    return make


def _hostile_values(kind, random, n, d, dtype):
    means = random.normal(size=(7, d)) * 4
    X = means[random.integers(7, size=n)] + random.normal(size=(n, d))
    limits = np.finfo(dtype)
    decades = 36 if dtype == np.float32 else 90
    match kind:
        case "heavy tails":
            X = random.standard_cauchy((n, d)) ** 3
        case "huge column":
            X[:, random.integers(d)] *= 10.0 ** random.choice([3, 7, 15])
        case "huge row":
            X[random.integers(n)] *= 10.0 ** random.choice([5, 12, 13, 14, 15, decades])
        case "huge offset":
            X += 10.0 ** random.uniform(-4, -1) / limits.eps
        case "far groups":
            X += random.choice([-1, 0, 1], (n, 1)) * 10.0 ** random.uniform(2, 7)
        case "all magnitudes":
            X *= 10.0 ** random.uniform(-decades, decades, (n, 1))
        case "huge":
            X *= 10.0**decades
        case "denormals":
            X *= random.choice([100 * limits.smallest_subnormal, np.sqrt(limits.tiny) / 1e6])
        case "exact ties":
            X = random.integers(-1, 2, (n, d))
        case "near ties":
            X = random.integers(-1, 2, (n, d)) + limits.eps * random.integers(-4, 5, (n, d))
        case "duplicates":
            X = means[random.integers(5, size=n)]
        case "mostly equal":
            X[random.random(n) < 0.97] = 0.1
        case "bytes":
            return np.clip(X * 12 + 128, 0, 255).astype(np.uint8)
        case "half steps":
            # Every column lies just short of halfway between two int8 values: the worst rounding.
            X = random.choice([-0.499, 0.499], (n, d)) + random.integers(-1, 2, (n, d))
            X[:, 0] = np.resize([127, 127, -127], n)
    return X.astype(dtype)


_KINDS = [
    "groups",
    "heavy tails",
    "huge column",
    "huge row",
    "huge offset",
    "far groups",
    "all magnitudes",
    "huge",
    "denormals",
    "exact ties",
    "near ties",
    "duplicates",
    "mostly equal",
    "half steps",
    "bytes",
]


@pytest.fixture(params=_KINDS)
def hostile(request, random):
    """Synthetic rows made to defeat the screens: each shape in float32, then float64.

    The kind "bytes" is uint8 both times.
    """

    def matrices(*shapes):
        for n, d in shapes:
            for dtype in (np.float32, np.float64):
                yield _hostile_values(request.param, random, n, d, dtype)

    return matrices


@pytest.fixture
def peak_memory():
    """The most bytes that a call holds at once. The kernels' buffers are traced too."""

    def measure(call):
        tracemalloc.start()
        try:
            call()
            return tracemalloc.get_traced_memory()[1]
        finally:
            tracemalloc.stop()

    return measure


@pytest.fixture
def run_python():
    """Run code in a new interpreter with extra environment variables; return what it prints."""

    def run(code, **environment):
        done = subprocess.run(
            [sys.executable, "-c", dedent(code)],
            env={**os.environ, "OMP_WAIT_POLICY": "passive", **environment},
            capture_output=True,
            text=True,
            timeout=300,  # only to end a deadlock
        )
        assert done.returncode == 0, done.stderr
        return done.stdout.strip()

    return run
