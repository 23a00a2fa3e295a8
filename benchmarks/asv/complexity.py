"""Lloyd's O(n K I d), one factor at a time."""

import keenmeans

from .synthetic import fixed_iterations, structureless

BASE = {"n": 100_000, "K": 64, "I": 16, "d": 32}
AXES = {
    "n": [25_000, 50_000, 100_000, 200_000, 400_000, 800_000],
    "K": [16, 32, 64, 128, 256, 512],
    "I": [2, 4, 8, 16, 32, 64],
    "d": [8, 16, 32, 64, 128, 256],
}


def lloyd_problem(factor, value):
    """An unfitted model and its rows, with one factor moved from the base shape."""
    shape = BASE | {factor: value}
    X = structureless(shape["n"], shape["d"])
    return keenmeans.KMeans(**fixed_iterations(X[: shape["K"]], shape["I"])), X


class _Sweep:
    def setup(self, value):
        self.model, self.X = lloyd_problem(self.param_names[0], value)

    def time_fit(self, _):
        self.model.fit(self.X)

    def peakmem_fit(self, _):
        self.model.fit(self.X)

    def track_inertia(self, _):
        return self.model.fit(self.X).inertia_

    track_inertia.unit = "SSE"


class Rows(_Sweep):
    param_names, params = ["n"], AXES["n"]


class Clusters(_Sweep):
    param_names, params = ["K"], AXES["K"]


class Iterations(_Sweep):
    param_names, params = ["I"], AXES["I"]


class Columns(_Sweep):
    param_names, params = ["d"], AXES["d"]
