"""Sparse rows, read in CSR form and never densified."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from .._kernels import kernels
from .base import Labels
from .checks import Floats, for_kernels
from .memory import MemoryRows


class SparseRows(MemoryRows):
    _kept: tuple[int, kernels.Labeller] | None = None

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

    def _label(self, centers: Floats, distances: Floats | None, descending: bool) -> Labels:
        if self._kept is None or self._kept[0] != len(centers):
            self._kept = None  # free the old table first
            self._kept = len(centers), self._labeller(centers)
        labeller = self._kept[1]
        labeller.label(kernels.Centers(self.data, centers), distances)
        return labeller.labels

    def _labeller(self, centers: Floats) -> kernels.Labeller:
        if self.source.nnz < self.shape[1] // 4:  # transposing the centres would cost more
            return kernels.Labeller(self.data, len(centers))
        return kernels.SparseLabeller(self.data, len(centers))

    def _seeder(self, n_trials: int, n_clusters: int) -> kernels.Seeder:
        return kernels.SparseSeeder(self.data, n_trials)

    def _euclidean(self, centers: Floats) -> NDArray[Any]:
        return kernels.sparse_distances(self.data, kernels.Centers(self.data, centers))
