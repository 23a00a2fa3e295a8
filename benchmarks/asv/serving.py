"""A loaded model answering small batches, and passes over embeddings as they are stored."""

import numpy as np

import keenmeans

from .synthetic import clustered, fixed_iterations

GROUPS = 50
SHAPES = [(256, 256), (1024, 784), (4096, 128)]


def _model_and_rows(k, d, n):
    X = clustered(k + n, d, GROUPS)
    model = keenmeans.KMeans.from_centers(X[:k])
    model.predict(X[:1])  # prepares the centres
    return model, X[k:]


class Predict:
    param_names, params = ["centres", "n"], [SHAPES, [1, 8, 32, 1000]]

    def setup(self, centres, n):
        self.model, self.X = _model_and_rows(*centres, n)

    def time_predict(self, *_):
        self.model.predict(self.X)


class Nearest:
    param_names, params = ["n", "count"], [[1, 1000], [1, 16, 256]]

    def setup(self, n, count):
        self.model, self.X = _model_and_rows(4096, 128, n)

    def time_nearest(self, n, count):
        self.model.nearest(self.X, count)


class Centres:
    """What one row costs when the model cannot take its prepared centres on trust."""

    def setup(self):
        self.model, self.X = _model_and_rows(4096, 128, 1)

    def time_after_a_read(self):
        self.model.cluster_centers_[0]
        self.model.predict(self.X)

    def time_after_an_edit(self):
        self.model.cluster_centers_[0, 0] += 1
        self.model.predict(self.X)


class Stored:
    param_names, params = ["dtype"], ["float32", "float16", "int8"]

    def setup(self, dtype):
        # Block by block, so that no float32 original hides in the peak memory.
        block = np.rint(4 * clustered(10_000, 160, 256)).astype(dtype)
        self.X = np.tile(block, (20, 1))[:, :128]
        self.model = keenmeans.KMeans(**fixed_iterations(self.X[:256].astype("f4"), 5))
        self.served = keenmeans.KMeans.from_centers(self.X[:256])

    def time_predict(self, _):
        self.served.predict(self.X)

    def time_fit(self, _):
        self.model.fit(self.X)

    def peakmem_fit(self, _):
        self.model.fit(self.X)
