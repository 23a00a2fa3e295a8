# The kernels' view of the input: dense or CSR, read as it is stored and never written.

cdef enum Kind:
    # Of an element. Float32 holds every value of each kind but DOUBLE.
    # CSR is FLOAT, DOUBLE or UINT8.
    UINT8
    SIGNED_BYTE
    HALF
    BFLOAT
    FLOAT
    DOUBLE

cdef enum:
    ROW_LOOKAHEAD = 6  # rows prefetched ahead, to cover the latency of memory

# By the name of NumPy's scalar type, so that ml_dtypes need not be imported.
cdef dict KINDS = {
    "uint8": UINT8,
    "int8": SIGNED_BYTE,
    "float16": HALF,
    "bfloat16": BFLOAT,
    "float32": FLOAT,
    "float64": DOUBLE,
}
cdef dict known_kinds = {}
cdef tuple PLAIN_ARRAYS = (np.ndarray, np.memmap)


cdef inline Py_ssize_t item_size(Kind kind) noexcept nogil:
    return 4 if kind == FLOAT else 8 if kind == DOUBLE else 2 if kind >= HALF else 1


cdef int kind_of(dtype) except -2:
    """-1 if the kernels cannot read it."""
    kind = known_kinds.get(dtype)
    if kind is None:
        kind = KINDS.get(dtype.type.__name__, -1) if dtype.isnative else -1
        if kind >= 0:
            known_kinds[dtype] = kind
    return kind


cdef void* address_of(array) except? NULL:
    """Where an array starts. Cheaper than a typed view, and takes any dtype."""
    cdef Py_buffer view
    PyObject_GetBuffer(array, &view, PyBUF_STRIDES)
    cdef void* start = view.buf
    PyBuffer_Release(&view)
    return start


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


cdef inline vf some_floats_at(
    const char* values, Kind kind, Py_ssize_t at, Py_ssize_t count
) noexcept nogil:
    """For any kind but DOUBLE."""
    if kind == FLOAT:
        return load_some(<const float*>values + at, count)
    if kind == HALF:
        return load_halves(<const uint16_t*>values + at, count)
    if kind == BFLOAT:
        return load_bfloats(<const uint16_t*>values + at, count)
    if kind == SIGNED_BYTE:
        return load_signed_bytes(<const uint8_t*>values + at, count)
    return load_bytes(<const uint8_t*>values + at, count)


cdef double small_value_at(const char* values, Kind kind, Py_ssize_t at) noexcept nogil:
    cdef vf found = some_floats_at(values, kind, at, 1)
    return (<float*>&found)[0]


cdef inline double value_at(const char* values, Kind kind, Py_ssize_t at) noexcept nogil:
    if kind == FLOAT:
        return (<const float*>values)[at]
    return (<const double*>values)[at] if kind == DOUBLE else small_value_at(values, kind, at)


cdef inline double entry_at(const Table* table, Py_ssize_t at) noexcept nogil:
    """Of a sparse table. The call in `value_at` would keep a loop's sums out of the registers."""
    if table.kind == FLOAT:
        return (<const float*>table.values)[at]
    if table.kind == DOUBLE:
        return (<const double*>table.values)[at]
    return (<const uint8_t*>table.values)[at]


cdef inline vd doubles_at(const char* values, Kind kind, Py_ssize_t at) noexcept nogil:
    if kind == FLOAT:
        return widen(<const float*>values + at)
    if kind == DOUBLE:
        return (<const vd*>(<const double*>values + at))[0]
    return some_doubles_at(values, kind, at, DOUBLE_LANES)


cdef inline vd some_doubles_at(
    const char* values, Kind kind, Py_ssize_t at, Py_ssize_t count
) noexcept nogil:
    if kind == FLOAT:
        return widen_some(<const float*>values + at, count)
    if kind == DOUBLE:
        return load_some_doubles(<const double*>values + at, count)
    if kind == UINT8:
        return widen_bytes(<const uint8_t*>values + at, count)
    return widen_low(some_floats_at(values, kind, at, min(count, DOUBLE_LANES)))


cdef inline void add_values_as(
    const char* values, Kind kind, Py_ssize_t d, vd scales, vd weights, double* sums
) noexcept nogil:
    cdef Py_ssize_t at = 0
    while at + DOUBLE_LANES <= d:
        (<vd*>(sums + at))[0] += doubles_at(values, kind, at) * scales * weights
        at += DOUBLE_LANES
    if at < d:
        (<vd*>(sums + at))[0] += some_doubles_at(values, kind, at, d - at) * scales * weights


cdef inline void add_values(
    const char* values, Kind kind, Py_ssize_t d, vd scales, vd weights, double* sums
) noexcept nogil:
    """Add a dense row to sums that are padded to whole vectors. Compiled once for each kind."""
    if kind == FLOAT:
        add_values_as(values, FLOAT, d, scales, weights, sums)
    elif kind == DOUBLE:
        add_values_as(values, DOUBLE, d, scales, weights, sums)
    elif kind == UINT8:
        add_values_as(values, UINT8, d, scales, weights, sums)
    elif kind == HALF:
        add_values_as(values, HALF, d, scales, weights, sums)
    elif kind == BFLOAT:
        add_values_as(values, BFLOAT, d, scales, weights, sums)
    else:
        add_values_as(values, SIGNED_BYTE, d, scales, weights, sums)


cdef inline void prefetch_bytes(const char* values, Py_ssize_t size) noexcept nogil:
    """Start loading them; the hardware takes over after the first lines."""
    cdef Py_ssize_t line
    for line in range(min(ceil_div(size, 64), 16)):
        prefetch(values + 64 * line)
    prefetch(values + size - 1)


cdef inline void prefetch_row(const Table* table, Py_ssize_t row) noexcept nogil:
    if not table.starts:
        prefetch_bytes(dense_row(table, row), table.n_columns * item_size(table.kind))


cdef inline void read_values(
    const char* values, Kind kind, Py_ssize_t d, double scale, double* out
) noexcept nogil:
    cdef Py_ssize_t at
    for at in range(d // DOUBLE_LANES):
        (<vd*>out)[at] = doubles_at(values, kind, at * DOUBLE_LANES) * splat_double(scale)
    for at in range(d - d % DOUBLE_LANES, d):
        out[at] = value_at(values, kind, at) * scale


cdef void read_row(const Table* table, Py_ssize_t row, double* out) noexcept nogil:
    """Write a row as scaled, dense float64."""
    cdef double scale = scale_of(table, row)
    cdef const char* values = dense_row(table, row)
    cdef Kind kind = table.kind
    cdef Py_ssize_t at
    if table.starts:
        memset(out, 0, 8 * table.n_columns)
        for at in range(table.starts[row], table.starts[row + 1]):
            out[table.columns[at]] = entry_at(table, at) * scale
    elif kind == FLOAT:
        read_values(values, FLOAT, table.n_columns, scale, out)
    elif kind == DOUBLE:
        read_values(values, DOUBLE, table.n_columns, scale, out)
    else:
        read_values(values, kind, table.n_columns, scale, out)


cdef inline Table table_of(const double* values, Py_ssize_t count, Py_ssize_t d) noexcept nogil:
    return Table(count, d, <const char*>values, DOUBLE, 8 * d, NULL, NULL, NULL, NULL, False)


cdef bint describe(matrix, Table* table) except -1:
    """Point the table at a dense matrix, if it has rows that can be read where they lie."""
    cdef Py_buffer view
    cdef int kind = kind_of(matrix.dtype) if type(matrix) in PLAIN_ARRAYS else -1
    if kind < 0:
        return False
    PyObject_GetBuffer(matrix, &view, PyBUF_STRIDES)
    cdef bint readable = (
        view.ndim == 2
        and view.len > 0
        and (view.strides[1] == view.itemsize or view.shape[1] == 1)
        and (<Py_ssize_t>view.buf | view.strides[0]) % view.itemsize == 0
    )
    if readable:
        table[0] = table_of(<const double*>view.buf, view.shape[0], view.shape[1])
        table.kind, table.row_stride = <Kind>kind, view.strides[0]
    PyBuffer_Release(&view)
    return readable


def is_readable(matrix):
    """Whether this is a non-empty, aligned array of a known kind, with each row in one piece."""
    cdef Table table
    return describe(matrix, &table)


cdef inline double distance_cycles(Py_ssize_t d) noexcept nogil:
    """About one dense reference distance."""
    return 12 + 0.3 * d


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
        self.arrays = (values, weights, scales, starts, columns)
        self.n_threads = n_threads
        self.table = table_of(<const double*>address_of(values), shape[0], shape[1])
        self.table.kind = KINDS[values.dtype.type.__name__]
        self.table.row_stride = values.strides[0]
        if weights is not None:
            self.table.weights = &weights[0]
        if scales is not None:
            self.table.scales = &scales[0]
        self.row_cycles = distance_cycles(self.table.n_columns)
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
