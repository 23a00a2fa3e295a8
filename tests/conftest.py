"""Synthetic data and a fresh interpreter, for any test."""

import os
import subprocess
import sys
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
