# The kernels' view of the input: dense or CSR, uint8, float32 or float64, never written.

cdef struct Table:
    Py_ssize_t n_rows
    Py_ssize_t n_columns
    const char* values
    int item  # bytes in a value
    const int64_t* starts  # CSR row starts, NULL when dense
    const int32_t* columns  # CSR columns, without repeats in a row
    const double* scales  # each row is multiplied by its own; NULL for ones
    const double* weights  # NULL for ones
    bint suspect  # a pass met a value that may be NaN, infinite or too large


cdef inline const char* dense_row(const Table* table, Py_ssize_t row) noexcept nogil:
    return table.values + row * table.n_columns * table.item


cdef inline double scale_of(const Table* table, Py_ssize_t row) noexcept nogil:
    return table.scales[row] if table.scales else 1.0


cdef inline double weight_of(const Table* table, Py_ssize_t row) noexcept nogil:
    return table.weights[row] if table.weights else 1.0


cdef inline double value_at(const char* values, int item, Py_ssize_t at) noexcept nogil:
    if item == 1:
        return (<const uint8_t*>values)[at]
    return (<const float*>values)[at] if item == 4 else (<const double*>values)[at]


cdef inline vd doubles_at(const char* values, int item, Py_ssize_t at) noexcept nogil:
    if item == 1:
        return widen_bytes(<const uint8_t*>values + at, DOUBLE_LANES)
    if item == 4:
        return widen(<const float*>values + at)
    return (<const vd*>(<const double*>values + at))[0]


cdef inline vd some_doubles_at(
    const char* values, int item, Py_ssize_t at, Py_ssize_t count
) noexcept nogil:
    if item == 1:
        return widen_bytes(<const uint8_t*>values + at, count)
    if item == 4:
        return widen_some(<const float*>values + at, count)
    return load_some_doubles(<const double*>values + at, count)


cdef inline void prefetch_row(const Table* table, Py_ssize_t row) noexcept nogil:
    """Start loading a dense row; the hardware takes over after the first lines."""
    cdef const char* values = dense_row(table, row)
    cdef Py_ssize_t line, size = table.n_columns * table.item
    if not table.starts:
        for line in range(min(ceil_div(size, 64), 16)):
            prefetch(values + 64 * line)
        prefetch(values + size - 1)


cdef void read_row(const Table* table, Py_ssize_t row, double* out) noexcept nogil:
    """Write a row as scaled, dense float64."""
    cdef double scale = scale_of(table, row)
    cdef const char* values = dense_row(table, row)
    cdef int item = table.item
    cdef Py_ssize_t at
    if table.starts:
        memset(out, 0, 8 * table.n_columns)
        for at in range(table.starts[row], table.starts[row + 1]):
            out[table.columns[at]] = value_at(table.values, item, at) * scale
    else:
        for at in range(table.n_columns):
            out[at] = value_at(values, item, at) * scale


cdef inline Table table_of(const double* values, Py_ssize_t count, Py_ssize_t d) noexcept nogil:
    return Table(count, d, <const char*>values, 8, NULL, NULL, NULL, NULL, False)


@cython.final
cdef class Data:
    """A C-ordered matrix, or the three arrays of a CSR one, with row weights and scales."""

    cdef Table table
    cdef tuple arrays
    cdef double row_cycles  # about one reference distance
    cdef readonly int n_threads

    def __init__(
        self,
        values,
        shape,
        int n_threads,
        const double[::1] weights=None,
        const double[::1] scales=None,
        const int64_t[::1] starts=None,
        const int32_t[::1] columns=None,
    ):
        cdef const uint8_t[::1] raw = values.reshape(-1).view("u1")
        self.arrays = (raw, weights, scales, starts, columns)
        self.n_threads = n_threads
        self.table = table_of(NULL, shape[0], shape[1])
        self.table.item = values.itemsize
        if raw.shape[0]:
            self.table.values = <const char*>&raw[0]
        if weights is not None:
            self.table.weights = &weights[0]
        if scales is not None:
            self.table.scales = &scales[0]
        self.row_cycles = 12 + 0.3 * self.table.n_columns
        if starts is not None:
            self.table.starts = &starts[0]
            self.table.columns = &columns[0] if columns.shape[0] else NULL
            self.row_cycles = 20 + 6.0 * columns.shape[0] / self.table.n_rows

    @property
    def suspect(self):
        return self.table.suspect

    def take(self, const Py_ssize_t[::1] rows):
        """The given rows as scaled, dense float64."""
        result = empty((rows.shape[0], self.table.n_columns))
        cdef double[:, ::1] out = result
        cdef Py_ssize_t i
        with nogil:
            for i in range(rows.shape[0]):
                read_row(&self.table, rows[i], &out[i, 0])
        return result


@cython.final
cdef class InverseLengths(Job):
    cdef Table* table
    cdef double[::1] out

    cdef void run(self, Py_ssize_t first, Py_ssize_t last, int thread) noexcept nogil:
        cdef Py_ssize_t row, start, count
        for row in range(first, last):
            start, count = row * self.table.n_columns, self.table.n_columns
            if self.table.starts:
                start = self.table.starts[row]
                count = self.table.starts[row + 1] - start
            self.out[row] = self.inverse_length(
                self.table.values + start * self.table.item, count
            )

    cdef double inverse_length(self, const char* values, Py_ssize_t count) noexcept nogil:
        cdef int item = self.table.item
        cdef double square = dense_distance(values, item, 1, NULL, count)
        if not square < LARGEST_DISTANCE:
            self.table.suspect = True
        if not square < 1e-200:
            return 1 / sqrt(square)
        square = dense_distance(values, item, ldexp(1, 500), NULL, count)  # squares underflowed
        return min(ldexp(1, 500) / sqrt(square), 1e308) if square > 0 else 0


def inverse_lengths(Data data):
    """The scale that gives each row unit length; zero for a zero row."""
    cdef InverseLengths job = InverseLengths()
    result = empty(data.table.n_rows)
    job.n_threads, job.table, job.out = data.n_threads, &data.table, result
    job.dispatch(data.table.n_rows, data.table.n_rows * data.row_cycles)
    return result
