# Where the rows lie and how far they spread, judged from a few of them.

cdef enum:
    ORIGIN_SAMPLE = 64

cdef double FAR_OFFSET = 2.0 ** 16  # times the spread; raw sums would lose as many bits of it


cdef double find_origin(Table* table, double* origin, double* scratch) noexcept nogil:
    """Write a mean of some rows that outliers do not drag; return their typical distance to it."""
    cdef Py_ssize_t count = min(table.n_rows, <Py_ssize_t>ORIGIN_SAMPLE), d = table.n_columns
    cdef Py_ssize_t _round, i, at, kept
    cdef double lengths[ORIGIN_SAMPLE]
    cdef double share, typical = 0
    memset(lengths, 0, sizeof(lengths))
    for _round in range(3):
        memset(origin, 0, 8 * d)
        kept = 0
        for i in range(count):
            if lengths[i] <= 4 * typical:
                read_row(table, i * table.n_rows // count, scratch)
                kept += 1
                share = 1.0 / kept
                for at in range(d):  # a running mean is exact on a constant column
                    origin[at] += (scratch[at] - origin[at]) * share
            else:
                lengths[i] = INFINITY
        typical = 0
        for i in range(count):
            if lengths[i] < INFINITY:
                read_row(table, i * table.n_rows // count, scratch)
                lengths[i] = sqrt(point_distance(scratch, origin, d))
                typical += lengths[i] / kept
        for i in range(count):
            kept -= lengths[i] <= 4 * typical
        if kept == 0:
            break
    return typical


cdef double unit_for(double length) noexcept nogil:
    cdef int exponent = 0
    if 0 < length < INFINITY:
        frexp(length, &exponent)
    return ldexp(1, -min(max(exponent, -400), 280))


cdef Py_ssize_t drop_unshared(
    const Table* table, double* origin, int32_t* columns, Py_ssize_t count
) noexcept nogil:
    """Zero the origin in the listed columns where it would swamp some row; return how many stay."""
    cdef Py_ssize_t row, i
    cdef double value
    for row in range(table.n_rows):
        for i in range(count - 1, -1, -1):
            value = (<const double*>dense_row(table, row))[columns[i]]
            if fabs(value) < fabs(value - origin[columns[i]]) and weight_of(table, row) > 0:
                count -= 1
                origin[columns[i]], columns[i] = 0, columns[count]
    return count


def far_origin(Data data):
    """The point to sum from if an offset, such as a timestamp's, dwarfs the spread; else None.

    It is zero in the other columns. Float64 sums of narrower values have digits to spare.
    """
    cdef Table* table = &data.table
    if table.kind != DOUBLE or table.starts or table.scales:
        return None
    cdef Py_ssize_t at, d = table.n_columns
    cdef double[::1] origin = empty(2 * d)
    cdef double limit = FAR_OFFSET * (find_origin(table, &origin[0], &origin[d]) or 1)
    cdef int32_t[::1] far = empty(d, "i4")
    cdef Py_ssize_t n_far = 0
    for at in range(d):
        if limit < fabs(origin[at]) < INFINITY:
            far[n_far] = at
            n_far += 1
        else:
            origin[at] = 0
    if n_far:
        with nogil:
            n_far = drop_unshared(table, &origin[0], &far[0], n_far)
    return np.asarray(origin[:d]) if n_far else None
