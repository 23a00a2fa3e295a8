"""Sparse rows, read in CSR form and never densified."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from .._kernels import kernels
from .base import Labels
from .checks import Floats, for_kernels
from .memory import MemoryRows
from .prepared import Prepared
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

    def tracker(self, brief: bool) -> Tracker:
        return Tracker(self.labeller)

    def _repays_screen(self) -> bool:
        """With fewer entries, transposing the centres would cost more than it saves."""
        return bool(self.source.nnz >= self.shape[1] // 4)

    def labeller(self, centers: Floats) -> kernels.Labeller:
        kind = kernels.SparseLabeller if self._repays_screen() else kernels.Labeller
        return kind(self.data, len(centers))

    def serve(self, prepared: Prepared) -> Labels:
        return self._label(self.labeller(prepared.centers), prepared.for_sparse(self.data))

    def _neighbours(self, prepared: Prepared, count: int) -> tuple[Labels, Floats]:
        centers = prepared.for_sparse(self.data)
        return kernels.listed_neighbours(self.data, centers, count, self._repays_screen())

    def seeder(self, n_trials: int, n_clusters: int) -> kernels.Seeder:
        return kernels.SparseSeeder(self.data, n_trials)

    def _euclidean(self, centers: Floats) -> NDArray[Any]:
        return kernels.sparse_distances(self.data, kernels.Centers(self.data, centers))
