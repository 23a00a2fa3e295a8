# A second pass for means that no one origin serves, as when each cluster has a timestamp of its own
# or the rows are sparse: the mean of the rows' offsets from a rounded mean is what rounding took.

cdef enum:
    SPREAD_SAMPLE = 15  # rows; the spread need only be right to some powers of ten
    PROBES_PER_CLUSTER = 8  # among even clusters, this misses a row's own once in 3,000 times
    MOST_COPIES = 4

cdef Py_ssize_t SCATTER = 2654435761  # a prime, so that steps of it visit every row

# Times the spread within a cluster. Beyond it, a sum of a million rows may keep few of its bits.
cdef double SWAMPING = 2.0 ** 32


cdef double distance_between(const Table* table, Py_ssize_t a, Py_ssize_t b) noexcept nogil:
    """The squared distance between two float64 rows."""
    if not table.starts:
        return point_distance(
            <const double*>dense_row(table, a), <const double*>dense_row(table, b), table.n_columns
        )
    cdef const double* values = <const double*>table.values
    cdef Py_ssize_t i = table.starts[a], j = table.starts[b], left, right
    cdef double total = 0, gap
    while i < table.starts[a + 1] or j < table.starts[b + 1]:
        left = table.columns[i] if i < table.starts[a + 1] else table.n_columns
        right = table.columns[j] if j < table.starts[b + 1] else table.n_columns
        gap = (values[i] if left <= right else 0) - (values[j] if right <= left else 0)
        total += gap * gap
        i, j = i + (left <= right), j + (right <= left)
    return total


cdef double distance_to_fellow(
    const Table* table, const int32_t* labels, Py_ssize_t row, Py_ssize_t n_probes
) noexcept nogil:
    """To a differing row of its cluster; 0 if only copies turn up, and infinity if no row does."""
    cdef Py_ssize_t _probe, other = row, n_copies = 0, step = SCATTER % table.n_rows
    cdef double square
    for _probe in range(min(n_probes, table.n_rows - 1)):
        other += step - (table.n_rows if other + step >= table.n_rows else 0)
        if labels[other] == labels[row] and weight_of(table, other) > 0:
            square = distance_between(table, row, other)
            n_copies += 1
            if square > 0 or n_copies == MOST_COPIES:
                return square
    return 0 if n_copies else INFINITY


def typical_spread(Data data, const int32_t[::1] labels, Py_ssize_t n_clusters):
    """The median of `distance_to_fellow` for a few rows, where that is positive and finite.

    Rows are compared with rows, as a distance to a mean may be that mean's rounding. Infinity also
    stands for values narrower than float64 or of unit length, whose sums have digits to spare.
    """
    cdef Py_ssize_t n = data.table.n_rows, count = min(n, <Py_ssize_t>SPREAD_SAMPLE)
    cdef Py_ssize_t i, row, at, found = 0
    cdef double ascending[SPREAD_SAMPLE]
    cdef double square, least = INFINITY
    if data.table.kind != DOUBLE or data.table.scales:
        return INFINITY
    for i in range(count):
        row = i * n // count
        if labels[row] < 0 or weight_of(&data.table, row) == 0:
            continue
        square = distance_to_fellow(&data.table, &labels[0], row, PROBES_PER_CLUSTER * n_clusters)
        least = min(least, square)
        if 0 < square < INFINITY:
            at = found
            while at and ascending[at - 1] > square:
                ascending[at] = ascending[at - 1]
                at -= 1
            ascending[at] = square
            found += 1
    return sqrt(ascending[found // 2] if found else least)


def swamped(const double[:, ::1] means, const double[::1] origin, double spread):
    """Where the means lie so far from the origin that sums drown this spread; None if nowhere."""
    cdef Py_ssize_t j, at, count = 0, d = means.shape[1]
    cdef double limit = SWAMPING * spread
    cdef const double* start = &origin[0] if origin is not None else NULL
    cdef const double* mean
    for j in range(means.shape[0] if limit < INFINITY else 0):
        mean = &means[j, 0]
        for at in range(d):
            count += fabs(mean[at] - start[at] if start else mean[at]) > limit
    return np.abs(np.subtract(means, origin) if start else means) > limit if count else None


@cython.final
cdef class Residuals(Job):
    cdef Table* table
    cdef const int32_t[::1] labels
    cdef const uint8_t[::1] wanted
    cdef const Py_ssize_t[::1] columns
    cdef const double[:, ::1] means
    cdef double[:, ::1] out

    cdef void run(self, Py_ssize_t first, Py_ssize_t last, int thread) noexcept nogil:
        cdef Py_ssize_t row
        for row in range(first, last):
            if self.labels[row] >= 0 and self.wanted[self.labels[row]]:
                self.add(row, self.labels[row])

    cdef void add(self, Py_ssize_t row, Py_ssize_t cluster) noexcept nogil:
        cdef Table* table = self.table
        cdef Py_ssize_t i, column, at = table.starts[row] if table.starts else 0
        cdef double value
        for i in range(self.columns.shape[0]):
            column, value = self.columns[i], 0
            if not table.starts:
                value = value_at(dense_row(table, row), table.kind, column)
            else:
                while at < table.starts[row + 1] and table.columns[at] < column:
                    at += 1
                if at < table.starts[row + 1] and table.columns[at] == column:
                    value = entry_at(table, at)
            self.out[cluster, i] += (value - self.means[cluster, i]) * weight_of(table, row)


def residuals(Data data, labels, wanted, columns, means):
    """The weighted sums of the rows' offsets from `means`, which has only the ascending `columns`.

    They are zero for the clusters that are not `wanted`. A row labelled -1 is left out.
    """
    cdef Residuals job = Residuals()
    job.n_threads, job.table = 1, &data.table  # summed in the order of the rows
    job.labels, job.wanted, job.columns, job.means = labels, wanted.view("u1"), columns, means
    job.out = result = np.zeros(means.shape)
    job.dispatch(data.table.n_rows, data.table.n_rows * (data.row_cycles + 4.0 * len(columns)))
    return result
