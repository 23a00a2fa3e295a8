# The way of rows down a binary tree of centres, by the exact step that fit and predict share.

cdef inline int nearer_half(
    Table* table, Py_ssize_t row, const Points* centers, Py_ssize_t first, double* gap
) noexcept nogil:
    """Which of two centres a row takes, and how far it is. Ties go to the first."""
    cdef double near = distance(table, row, centers, first)
    cdef double other = distance(table, row, centers, first + 1)
    gap[0] = min(near, other)
    return other < near


@cython.final
cdef class TreeWalk(Job):
    cdef Table* table
    cdef Points centers
    cdef const int32_t[::1] targets
    cdef int32_t[::1] labels
    cdef uint8_t* measured  # by entry, if one thread works out the norms as it meets them

    cdef void run(self, Py_ssize_t first, Py_ssize_t last, int thread) noexcept nogil:
        cdef Py_ssize_t row, target
        cdef double gap
        for row in range(first, last):
            target = 0
            while target >= 0:
                if self.measured and not self.measured[target]:
                    self.measure(target)
                target += nearer_half(self.table, row, &self.centers, target, &gap)
                target = self.targets[target]
            self.labels[row] = ~target

    cdef void measure(self, Py_ssize_t first) noexcept nogil:
        cdef Py_ssize_t entry, d = self.table.n_columns
        for entry in range(first, first + 2):
            self.centers.norms[entry] = norm_of(self.centers.values + entry * d, d)
        self.measured[first] = True


def leaves_of(Data data, const double[:, ::1] centers, const int32_t[::1] targets):
    """The label of the leaf that each row reaches. The tree must have a fork."""
    cdef TreeWalk job = TreeWalk()
    cdef Py_ssize_t entry, n = data.table.n_rows, count = targets.shape[0]
    cdef int32_t* depths = <int32_t*>job.reserve(4 * count)
    cdef int32_t deepest = 1
    depths[0] = 1
    for entry in range(count):  # a fork comes after its parent
        if targets[entry] > 0:
            depths[targets[entry]] = depths[entry & ~1] + 1
            deepest = max(deepest, depths[targets[entry]])
    cdef double cycles = data.row_cycles
    cdef Centers ready
    if data.table.starts and n * deepest < count // 2:  # most forks will not be met
        job.n_threads, cycles = 1, cycles + data.table.n_columns
        job.centers = Points(&centers[0, 0], count, <Norm*>job.reserve(count * sizeof(Norm)))
        job.measured = <uint8_t*>job.reserve_zeros(count)
    else:
        ready = Centers(data, centers)
        job.n_threads, job.centers = data.n_threads, ready.points
    job.table, job.targets = &data.table, targets
    job.labels = labels = empty(n, "i4")
    job.dispatch(n, 2.0 * n * deepest * cycles)
    return labels
