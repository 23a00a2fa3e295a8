"""Many fits in one call: small groups, weighted palettes, and a product quantiser."""

import numpy as np

import keenmeans

from .synthetic import clustered

# Groups, rows, columns and K.
SHAPES = {
    "records": (1000, 200, 16, 8),
    "pixels": (200, 1024, 3, 5),
    "long palettes": (500, 4096, 1, 16),
    "short palettes": (5000, 128, 1, 8),
}


class Groups:
    param_names, params = ["shape", "effort"], [list(SHAPES), ["plain", "auto"]]

    def setup(self, shape, effort):
        count, n, d, self.k = SHAPES[shape]
        self.X = clustered(count * n, d, 3 * self.k).reshape(count, n, d)
        weights = np.random.default_rng(0).lognormal(0, 1.5, (count, n)) if d == 1 else None
        self.options = {"sample_weight": weights, "effort": effort, "random_state": 0}

    def time_fit(self, *_):
        keenmeans.k_means_batch(self.X, self.k, **self.options)

    def track_inertia(self, *_):
        return keenmeans.k_means_batch(self.X, self.k, **self.options)[2].sum()

    track_inertia.unit = "SSE"


class Product:
    param_names, params = ["effort"], ["quick", "auto"]

    def setup(self, effort):
        self.X = clustered(30_000, 64, 1000)
        self.model = keenmeans.ProductQuantizer(8, effort=effort, random_state=0).fit(self.X)

    def time_fit_transform(self, _):
        self.model.fit_transform(self.X)

    def time_transform(self, _):
        self.model.transform(self.X)

    def track_inertia(self, _):
        return self.model.inertia_

    track_inertia.unit = "SSE"
