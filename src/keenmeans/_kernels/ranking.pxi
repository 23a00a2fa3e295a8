# The farthest rows by weight, found without a sort: each pass over the rows settles one more digit
# of the distance at which the allowance runs out.

cdef enum:
    DIGIT_BITS = 11  # the buckets of one digit fit the first-level cache
    N_BUCKETS = 1 << DIGIT_BITS


@cython.final
cdef class FarthestShare(Job):
    cdef const uint64_t* keys  # the bits of non-negative floats sort as the floats do
    cdef const double* weights
    cdef double* loads
    cdef Py_ssize_t* counts
    cdef uint8_t* marks  # NULL until the last pass
    cdef uint64_t prefix  # the settled digits, which lie above `shift`
    cdef int shift, digit_shift
    cdef double room

    cdef void run(self, Py_ssize_t first, Py_ssize_t last, int thread) noexcept nogil:
        if self.marks:
            self.mark(first, last)
        else:
            self.count(first, last)

    cdef void count(self, Py_ssize_t first, Py_ssize_t last) noexcept nogil:
        cdef uint64_t prefix = self.prefix, bucket
        cdef int shift = self.shift, digit_shift = self.digit_shift
        cdef Py_ssize_t row
        for row in range(first, last):
            if self.keys[row] >> shift == prefix:
                bucket = (self.keys[row] >> digit_shift) - (prefix << (shift - digit_shift))
                self.loads[bucket] += self.weights[row] if self.weights else 1
                self.counts[bucket] += 1

    cdef void mark(self, Py_ssize_t first, Py_ssize_t last) noexcept nogil:
        cdef Py_ssize_t row
        for row in range(first, last):
            self.marks[row] = self.keys[row] >> self.shift > self.prefix
            if self.keys[row] >> self.shift == self.prefix:
                self.room -= self.weights[row] if self.weights else 1
                self.marks[row] = self.room >= 0

    cdef Py_ssize_t settle_digit(self, Py_ssize_t n_rows) except -1:
        """Return the number of rows that are still in doubt."""
        self.digit_shift = max(self.shift - DIGIT_BITS, 0)
        cdef Py_ssize_t bucket = (1 << (self.shift - self.digit_shift)) - 1
        memset(self.loads, 0, N_BUCKETS * sizeof(double))
        memset(self.counts, 0, N_BUCKETS * sizeof(Py_ssize_t))
        self.dispatch(n_rows, 4.0 * n_rows)
        while bucket and self.loads[bucket] <= self.room:
            self.room -= self.loads[bucket]
            bucket -= 1
        self.prefix = (self.prefix << (self.shift - self.digit_shift)) + bucket
        self.shift = self.digit_shift
        return self.counts[bucket]


def farthest_share(const double[::1] distances, const double[::1] weights, double allowance):
    """Mark rows, farthest first and then by position, while they weigh at most `allowance`."""
    cdef FarthestShare job = FarthestShare()
    cdef Py_ssize_t n_rows = distances.shape[0], in_doubt = n_rows
    job.n_threads = 1  # the loads are summed in the order of the rows
    job.keys, job.shift, job.room = <const uint64_t*>&distances[0], 63, allowance
    if weights is not None:
        job.weights = &weights[0]
    job.loads = <double*>job.reserve(N_BUCKETS * sizeof(double))
    job.counts = <Py_ssize_t*>job.reserve(N_BUCKETS * sizeof(Py_ssize_t))
    while job.shift and in_doubt > 1:
        in_doubt = job.settle_digit(n_rows)
    result = empty(n_rows, "?")
    cdef uint8_t[::1] marks = result.view("u1")
    job.marks = &marks[0]
    job.dispatch(n_rows, 4.0 * n_rows)
    return result
