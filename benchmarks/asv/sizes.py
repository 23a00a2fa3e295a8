"""Clusters of limited size, on synthetic groups of uneven size."""

from math import ceil, floor

import keenmeans

from .synthetic import clustered

K = 100


class Sizes:
    """`play` is how far a cluster's size may be from the mean, as a share of it."""

    param_names, params = ["n", "play"], ([10_000, 100_000, 1_000_000], [0, 0.05])
    timeout = 900

    def setup(self, n, play):
        self.X = clustered(n, 16, K)
        limits = floor(n / K * (1 - play)), ceil(n / K * (1 + play))
        self.model = keenmeans.KMeansConstrained(K, *limits, random_state=0)

    def time_fit(self, *_):
        self.model.fit(self.X)

    def peakmem_fit(self, *_):
        self.model.fit(self.X)

    def track_inertia(self, *_):
        return self.model.fit(self.X).inertia_

    track_inertia.unit = "SSE"
