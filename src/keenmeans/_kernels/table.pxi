# The kernels' view of the input: dense or CSR, uint8, float32 or float64, never written.

cdef enum Kind:
    # Of an element. Float32 holds every value of each kind but DOUBLE.
    UINT8
    FLOAT
    DOUBLE

cdef enum:
    ROW_LOOKAHEAD = 6  # rows prefetched ahead, to cover the latency of memory

cdef dict KINDS = {"B": UINT8, "f": FLOAT, "d": DOUBLE}  # by NumPy's character codes


cdef inline Py_ssize_t item_size(Kind kind) noexcept nogil:
    return 1 if kind == UINT8 else 4 if kind == FLOAT else 8


cdef struct Table:
    Py_ssize_t n_rows
    Py_ssize_t n_columns
    const char* values
    Kind kind
    Py_ssize_t row_stride  # in bytes, when dense
    const int64_t* starts  # CSR row starts, NULL when dense
    const int32_t* columns  # CSR columns, ascending in each row
    const double* scales  # each row is multiplied by its own; NULL for ones
    const double* weights  # NULL for ones
    bint suspect  # a pass met a value that may be NaN, infinite or too large


cdef inline const char* dense_row(const Table* table, Py_ssize_t row) noexcept nogil:
    return table.values + row * table.row_stride


cdef inline const char* stored_values(
    const Table* table, Py_ssize_t row, Py_ssize_t* count
) noexcept nogil:
    """All of a dense row, or the entries of a sparse one; `count` gets their number."""
    if not table.starts:
        count[0] = table.n_columns
        return dense_row(table, row)
    count[0] = table.starts[row + 1] - table.starts[row]
    return table.values + table.starts[row] * item_size(table.kind)


cdef inline double scale_of(const Table* table, Py_ssize_t row) noexcept nogil:
    return table.scales[row] if table.scales else 1.0


cdef inline double weight_of(const Table* table, Py_ssize_t row) noexcept nogil:
    return table.weights[row] if table.weights else 1.0


cdef inline double value_at(const char* values, Kind kind, Py_ssize_t at) noexcept nogil:
    if kind == UINT8:
        return (<const uint8_t*>values)[at]
    return (<const float*>values)[at] if kind == FLOAT else (<const double*>values)[at]


cdef inline vd doubles_at(const char* values, Kind kind, Py_ssize_t at) noexcept nogil:
    if kind == UINT8:
        return widen_bytes(<const uint8_t*>values + at, DOUBLE_LANES)
    if kind == FLOAT:
        return widen(<const float*>values + at)
    return (<const vd*>(<const double*>values + at))[0]


cdef inline vd some_doubles_at(
    const char* values, Kind kind, Py_ssize_t at, Py_ssize_t count
) noexcept nogil:
    if kind == UINT8:
        return widen_bytes(<const uint8_t*>values + at, count)
    if kind == FLOAT:
        return widen_some(<const float*>values + at, count)
    return load_some_doubles(<const double*>values + at, count)


cdef inline void prefetch_row(const Table* table, Py_ssize_t row) noexcept nogil:
    """Start loading a dense row; the hardware takes over after the first lines."""
    cdef const char* values = dense_row(table, row)
    cdef Py_ssize_t line, size = table.n_columns * item_size(table.kind)
    if not table.starts:
        for line in range(min(ceil_div(size, 64), 16)):
            prefetch(values + 64 * line)
        prefetch(values + size - 1)


cdef void read_row(const Table* table, Py_ssize_t row, double* out) noexcept nogil:
    """Write a row as scaled, dense float64."""
    cdef double scale = scale_of(table, row)
    cdef const char* values = dense_row(table, row)
    cdef Kind kind = table.kind
    cdef Py_ssize_t at
    if table.starts:
        memset(out, 0, 8 * table.n_columns)
        for at in range(table.starts[row], table.starts[row + 1]):
            out[table.columns[at]] = value_at(table.values, kind, at) * scale
    else:
        for at in range(table.n_columns):
            out[at] = value_at(values, kind, at) * scale


cdef inline Table table_of(const double* values, Py_ssize_t count, Py_ssize_t d) noexcept nogil:
    return Table(count, d, <const char*>values, DOUBLE, 8 * d, NULL, NULL, NULL, NULL, False)


@cython.final
cdef class Data:
    """A matrix of contiguous rows, or the arrays of a CSR one, with row weights and scales."""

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
        cdef const uint8_t[:, :] raw = (values if starts is None else values[None]).view("u1")
        self.arrays = (raw, weights, scales, starts, columns)
        self.n_threads = n_threads
        self.table = table_of(NULL, shape[0], shape[1])
        self.table.kind, self.table.row_stride = KINDS[values.dtype.char], raw.strides[0]
        if raw.shape[1]:
            self.table.values = <const char*>&raw[0, 0]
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
