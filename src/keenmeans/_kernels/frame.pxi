# The coordinates that stand-ins are written in: centred, and rescaled by a power of two.

ctypedef int Encoding  # the number of columns in a word

cpdef enum:
    FLOAT32 = 1
    INT16 = 2
    INT8 = 4

HAS_INT8 = HAS_BYTE_DOT

cdef float TINY = 2.0 ** -50  # smaller points may be lost to underflow; every error includes it
cdef float ROW_LIMIT = 2.0 ** 45  # longer rows are left to the reference distance
cdef float CENTER_LIMIT = 2.0 ** 50  # longer centres are replaced by a point half this far out
cdef float DOT_ROUNDING = 2.0 ** -20  # of |x'|^2 + |c'|^2, in |x'|^2 + |c'|^2 - 2 x'.c'
cdef float ROOT_ROUNDING = 2.0 ** -18  # of a distance, by all other float32 steps
cdef float FAR = 2.0 ** 47  # a centre this far away may be a stand-in: no upper bound holds


cdef struct Frame:
    Encoding encoding
    Py_ssize_t n_columns
    Py_ssize_t n_words
    double* origin  # padded with zeros to whole vectors
    float* single_origin  # the same point, when float32 arithmetic is accurate enough; else NULL
    double unit  # a power of two that brings typical rows to length 1


@cython.final
cdef class Framing(Buffers):
    """A frame that suits the points of `data`. Any frame is valid for any points."""

    cdef Frame frame

    def __init__(self, Data data, Encoding encoding):
        cdef Py_ssize_t at, d = data.table.n_columns, padded = round_up(d, LANES)
        cdef double* origin = <double*>self.reserve_zeros(16 * padded)
        cdef double unit = unit_for(find_origin(&data.table, origin, origin + padded))
        self.frame = Frame(encoding, d, ceil_div(d, encoding), origin, NULL, unit)
        if encoding == INT8:  # the screen takes two words at a time
            self.frame.n_words = round_up(self.frame.n_words, 2)
        if data.table.kind != DOUBLE and not data.table.scales and 1e-30 < unit < 1e30:
            self.frame.single_origin = <float*>(origin + padded)
            for at in range(padded):
                origin[at] = <float>origin[at]
                self.frame.single_origin[at] = <float>origin[at]


cdef inline vf framed(
    const Frame* frame,
    const char* row,
    Kind kind,
    double scale,
    Py_ssize_t at,
    Py_ssize_t left,
    bint quick,
) noexcept nogil:
    """Up to `left` columns from `at` on, centred, rescaled and rounded once to float32."""
    cdef vd low, high = splat_double(0)
    cdef vf values
    if quick:
        values = some_floats_at(row, kind, at, left)
        return (values - (<const vf*>(frame.single_origin + at))[0]) * splat(<float>frame.unit)
    low = some_doubles_at(row, kind, at, left) * splat_double(scale)
    low = (low - (<const vd*>(frame.origin + at))[0]) * splat_double(frame.unit)
    if left > DOUBLE_LANES:
        high = some_doubles_at(row, kind, at + DOUBLE_LANES, left - DOUBLE_LANES)
        high = high * splat_double(scale) - (<const vd*>(frame.origin + at))[1]
        high *= splat_double(frame.unit)
    return narrow(low, high)


cdef inline void load_block(
    const Frame* frame,
    const char** starts,
    const double* scales,
    Py_ssize_t at,
    Py_ssize_t left,
    vf* columns,
    Kind kind,
    bint quick,
) noexcept nogil:
    cdef vf block[MOST_LANES]
    cdef Py_ssize_t lane
    for lane in range(LANES):
        prefetch(starts[LANES + lane] + at * item_size(kind))
        if item_size(kind) * LANES > 64:
            prefetch(starts[LANES + lane] + at * item_size(kind) + 64)
        block[lane] = framed(frame, starts[lane], kind, scales[lane], at, left, quick)
    transpose(block)
    for lane in range(LANES):
        columns[at + lane] = block[lane]


cdef inline void load_columns_as(
    const Frame* shared,
    const Table* table,
    const Py_ssize_t* rows,
    vf* columns,
    Kind kind,
    bint quick,
) noexcept nogil:
    cdef Frame frame = shared[0]
    cdef const char* starts[2 * MOST_LANES]
    cdef double scales[MOST_LANES]
    cdef Py_ssize_t lane, at = 0
    for lane in range(2 * LANES):
        starts[lane] = dense_row(table, rows[lane])
    for lane in range(LANES):
        scales[lane] = 1 if quick else scale_of(table, rows[lane])
    while at + LANES <= frame.n_columns:
        load_block(&frame, starts, scales, at, LANES, columns, kind, quick)
        at += LANES
    if at < frame.n_columns:
        load_block(&frame, starts, scales, at, frame.n_columns - at, columns, kind, quick)


cdef inline void load_narrow_columns(
    const Frame* frame, const Table* table, const Py_ssize_t* rows, vf* columns, Kind kind
) noexcept nogil:
    if table.scales or not frame.single_origin:
        load_columns_as(frame, table, rows, columns, kind, False)
    else:
        load_columns_as(frame, table, rows, columns, kind, True)


cdef void load_columns(
    const Frame* frame, const Table* table, const Py_ssize_t* rows, vf* columns
) noexcept nogil:
    """Transpose the first LANES of `rows` into one vector a column; prefetch the next LANES."""
    if table.kind == DOUBLE:
        load_columns_as(frame, table, rows, columns, DOUBLE, False)
    elif table.kind == FLOAT:
        load_narrow_columns(frame, table, rows, columns, FLOAT)
    elif table.kind == HALF:
        load_narrow_columns(frame, table, rows, columns, HALF)
    elif table.kind == BFLOAT:
        load_narrow_columns(frame, table, rows, columns, BFLOAT)
    elif table.kind == SIGNED_BYTE:
        load_narrow_columns(frame, table, rows, columns, SIGNED_BYTE)
    else:
        load_narrow_columns(frame, table, rows, columns, UINT8)
