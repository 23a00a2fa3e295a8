"""Thousands of centres, as for a vector index."""

import keenmeans

from .synthetic import structureless


class Codebook:
    param_names, params = ("K", "even_sizes"), ([1024, 4096, 16_384, 65_536], [False, True])
    timeout = 300

    def setup(self, k, even):
        self.X = structureless(1_000_000, 128)
        self.model = keenmeans.KMeans(
            k, effort="quick", even_sizes=even, compute_labels=False, random_state=0
        )

    def time_fit(self, *_):
        self.model.fit(self.X)

    def peakmem_fit(self, *_):
        self.model.fit(self.X)


class Labelling:
    param_names, params = ("K", "d"), ([1024, 16_384], [3, 32])

    def setup(self, k, d):
        self.X = structureless(200_000, d)
        self.model = keenmeans.KMeans.from_centers(self.X[:k])

    def time_predict(self, *_):
        self.model.predict(self.X)
