# Labels by the reference distance alone. Screened labellers extend this and must agree with it.

cdef inline bint is_nearer(
    double candidate, Py_ssize_t index, double held, Py_ssize_t held_index
) noexcept nogil:
    """Ties go to the lowest index."""
    return candidate < held or (candidate == held and index < held_index)


cdef class Labeller(Job):
    """Finds each row's nearest of a fixed number of centres."""

    cdef Data data
    cdef Table* table
    cdef Points centers
    cdef int32_t* row_labels
    cdef const int32_t* barred
    cdef double* distances
    cdef readonly object labels  # overwritten by each call of `label`

    def __init__(self, Data data, Py_ssize_t n_clusters):
        self.data, self.table, self.n_threads = data, &data.table, data.n_threads
        padded = np.zeros(round_up(self.table.n_rows, LANES), "i4")
        cdef int32_t[::1] view = padded
        self.row_labels = &view[0]
        self.labels = padded[:self.table.n_rows]

    def label(self, Centers centers, double[::1] distances=None, const int32_t[::1] barred=None):
        """Update `labels`, and `distances` if given. No row gets the label that bars it."""
        self.centers = centers.points
        self.distances = &distances[0] if distances is not None else NULL
        self.barred = &barred[0] if barred is not None else NULL
        self.label_all(centers)

    cdef int label_all(self, Centers centers) except -1:
        cdef Py_ssize_t n = self.table.n_rows
        return self.dispatch(n, n * self.centers.count * self.data.row_cycles)

    cdef void run(self, Py_ssize_t first, Py_ssize_t last, int thread) noexcept nogil:
        cdef Py_ssize_t row
        for row in range(first, last):
            self.decide_row(row, NULL, 0)

    cdef void decide_row(self, Py_ssize_t row, const double* floors, double reach) noexcept nogil:
        """Label a row, passing over centres whose floor (a lower bound) is beyond `reach`."""
        cdef Py_ssize_t j, best = -1
        cdef double candidate, held = 0
        for j in range(self.centers.count):
            if (floors and floors[j] > reach) or (self.barred and j == self.barred[row]):
                continue
            candidate = distance(self.table, row, &self.centers, j)
            if best < 0 or is_nearer(candidate, j, held, best):
                best, held = j, candidate
        self.row_labels[row] = best
        if self.distances:
            self.distances[row] = held


def count_distinct(const int32_t[::1] labels, Py_ssize_t n_clusters):
    cdef uint8_t[::1] seen = np.zeros(n_clusters, "u1")
    cdef Py_ssize_t row = 0, count = 0
    with nogil:
        while count < n_clusters and row < labels.shape[0]:
            if not seen[labels[row]]:
                seen[labels[row]] = 1
                count += 1
            row += 1
    return count
