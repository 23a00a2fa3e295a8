"""Sparse rows, read in CSR form and never densified."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from .._kernels import kernels
from .checks import Floats, for_kernels
from .memory import MemoryRows
from .screens import Tracker


class SparseRows(MemoryRows):
    def _describe(self) -> kernels.Data:
        X = self.source
        return kernels.Data(
            for_kernels(X.data, X.dtype),
            self.shape,
            self.n_threads,
            self.weights,
            self._scales,
            np.ascontiguousarray(X.indptr, np.int64),
            np.ascontiguousarray(X.indices, np.int32),
        )

    def tracker(self) -> Tracker:
        return Tracker(self.labeller)

    def labeller(self, centers: Floats) -> kernels.Labeller:
        if self.source.nnz < self.shape[1] // 4:  # transposing the centres would cost more
            return kernels.Labeller(self.data, len(centers))
        return kernels.SparseLabeller(self.data, len(centers))

    def seeder(self, n_trials: int, n_clusters: int) -> kernels.Seeder:
        return kernels.SparseSeeder(self.data, n_trials)

    def _euclidean(self, centers: Floats) -> NDArray[Any]:
        return kernels.sparse_distances(self.data, kernels.Centers(self.data, centers))
