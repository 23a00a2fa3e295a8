# The reference distance, which alone decides labels, and sums built on it. Nothing here may use
# fused multiply-add, and the order of every sum is the same for all vector widths.

cdef double LARGEST_DISTANCE = 1e200
# Shares of a squared length, which is held to about 106 bits. What a subtraction leaves below the
# first has too few of them, and cannot include a square above the second.
cdef double LOST_SHARE = 2.0 ** -50
cdef double LIGHT_SHARE = 2.0 ** -48

cdef enum:
    PARTIAL_SUMS = 16
    CHUNK_ROWS = 256  # rows whose sum is formed before it joins a total


cdef struct Norm:
    # A centre's squared length as an unevaluated sum, and its number of non-zeros.
    double high
    double low
    Py_ssize_t non_zeros
    # The same sum over the squares below LIGHT_SHARE of it.
    double light_high
    double light_low


cdef struct Points:
    const double* values
    Py_ssize_t count
    Norm* norms  # only for use with sparse rows


cdef inline double fold_partial_sums(vd* sums) noexcept nogil:
    cdef Py_ssize_t stage, part, half
    for stage in range(first_bit(PARTIAL_SUMS // DOUBLE_LANES)):
        half = (PARTIAL_SUMS // DOUBLE_LANES // 2) >> stage
        for part in range(half):
            sums[part] += sums[part + half]
    return fold(sums[0])


cdef inline double dense_distance(
    const char* row, Kind kind, double scale, const double* center, Py_ssize_t d
) noexcept nogil:
    """Column c goes to partial sum c mod 16; the sums are folded in halves. NULL is the origin."""
    cdef vd sums[PARTIAL_SUMS]
    cdef vd gap, factor = splat_double(scale)
    cdef Py_ssize_t part, at, start = 0
    for part in range(PARTIAL_SUMS // DOUBLE_LANES):
        sums[part] = splat_double(0)
    while start + PARTIAL_SUMS <= d:
        for part in range(PARTIAL_SUMS // DOUBLE_LANES):
            at = start + part * DOUBLE_LANES
            gap = doubles_at(row, kind, at) * factor
            if center:
                gap -= (<const vd*>(center + at))[0]
            sums[part] += gap * gap
        start += PARTIAL_SUMS
    for part in range(PARTIAL_SUMS // DOUBLE_LANES):
        at = start + part * DOUBLE_LANES
        if at < d:
            gap = some_doubles_at(row, kind, at, d - at) * factor
            if center:
                gap -= load_some_doubles(center + at, d - at)
            sums[part] += gap * gap
    return fold_partial_sums(sums)


cdef inline double row_distance(
    const char* row, Kind kind, double scale, const double* center, Py_ssize_t d
) noexcept nogil:
    """`dense_distance`, compiled once for each kind."""
    if kind == DOUBLE:
        return dense_distance(row, DOUBLE, scale, center, d)
    if kind == FLOAT:
        return dense_distance(row, FLOAT, scale, center, d)
    return small_row_distance(row, kind, scale, center, d)


cdef double small_row_distance(
    const char* row, Kind kind, double scale, const double* center, Py_ssize_t d
) noexcept nogil:
    if kind == UINT8:
        return dense_distance(row, UINT8, scale, center, d)
    if kind == HALF:
        return dense_distance(row, HALF, scale, center, d)
    if kind == BFLOAT:
        return dense_distance(row, BFLOAT, scale, center, d)
    return dense_distance(row, SIGNED_BYTE, scale, center, d)


cdef inline double point_distance(const double* a, const double* b, Py_ssize_t d) noexcept nogil:
    return dense_distance(<const char*>a, DOUBLE, 1, b, d)


cdef inline void add_exactly(double* high, double* low, double term) noexcept nogil:
    """Knuth's two-sum: `low` collects what rounding drops from `high`."""
    cdef double total = high[0] + term
    cdef double kept = total - high[0]
    low[0] += (high[0] - (total - kept)) + (term - kept)
    high[0] = total


cdef inline void add_lanes_exactly(vd* high, vd* low, vd term) noexcept nogil:
    cdef vd total = high[0] + term
    cdef vd kept = total - high[0]
    low[0] += (high[0] - (total - kept)) + (term - kept)
    high[0] = total


cdef Norm norm_of(const double* center, Py_ssize_t d) noexcept nogil:
    cdef vd highs[PARTIAL_SUMS]
    cdef vd lows[PARTIAL_SUMS]
    cdef vd values
    cdef Norm norm = Norm(0, 0, 0, 0, 0)
    cdef Py_ssize_t block, part, at, non_zeros = 0, n_heavy = 0
    for part in range(PARTIAL_SUMS // DOUBLE_LANES):
        highs[part] = lows[part] = splat_double(0)
    for block in range(d // PARTIAL_SUMS):
        for part in range(PARTIAL_SUMS // DOUBLE_LANES):
            values = (<const vd*>(center + block * PARTIAL_SUMS))[part]
            add_lanes_exactly(&highs[part], &lows[part], values * values)
    for at in range(d - d % PARTIAL_SUMS, d):
        add_exactly(&norm.high, &norm.low, center[at] * center[at])
    for part in range(PARTIAL_SUMS):
        add_exactly(&norm.high, &norm.low, (<double*>highs)[part])
        norm.low += (<double*>lows)[part]
    cdef double light = LIGHT_SHARE * norm.high
    for at in range(d):
        non_zeros += ((<const uint64_t*>center)[at] << 1) != 0  # on the bits, to be vectorised
        n_heavy += center[at] * center[at] >= light
    norm.non_zeros = non_zeros
    if n_heavy < non_zeros:
        for at in range(d):
            if 0 < center[at] * center[at] < light:
                add_exactly(&norm.light_high, &norm.light_low, center[at] * center[at])
    return norm


cdef double light_rest(
    const Table* table, Py_ssize_t row, const double* center, const Norm* norm, double beside
) noexcept nogil:
    """The centre's squares outside a row that has all its huge columns, to be added to `beside`."""
    cdef double high = norm.light_high, low = norm.light_low, square
    cdef Py_ssize_t at, column, stop = table.starts[row + 1]
    for at in range(table.starts[row], stop):
        square = center[table.columns[at]] * center[table.columns[at]]
        if square < LIGHT_SHARE * norm.high:
            add_exactly(&high, &low, -square)
    if beside + (high + low) >= LOST_SHARE * norm.light_high:
        return max(high + low, 0.0)
    # That cancelled too, so every column is visited.
    high, low, at = 0, 0, table.starts[row]
    for column in range(table.n_columns):
        if at < stop and table.columns[at] == column:
            at += 1
        else:
            add_exactly(&high, &low, center[column] * center[column])
    return high + low


cdef double sparse_distance(
    const Table* table, Py_ssize_t row, const double* center, const Norm* norm
) noexcept nogil:
    """The sum over the row's entries, plus what they leave of the centre's squared length."""
    cdef double total = 0, scale = scale_of(table, row), gap, coordinate
    cdef Norm rest = norm[0]
    cdef Py_ssize_t at
    for at in range(table.starts[row], table.starts[row + 1]):
        coordinate = center[table.columns[at]]
        gap = entry_at(table, at) * scale - coordinate
        total += gap * gap
        add_exactly(&rest.high, &rest.low, -coordinate * coordinate)
        rest.non_zeros -= coordinate != 0
    if not rest.non_zeros:
        return total
    if total + (rest.high + rest.low) < LOST_SHARE * norm.high:
        return total + light_rest(table, row, center, norm, total)
    return total + max(rest.high + rest.low, 0.0)


cdef inline double distance(
    Table* table, Py_ssize_t row, const Points* centers, Py_ssize_t index
) noexcept nogil:
    """The reference (squared) distance from a row to a centre."""
    cdef const double* center = centers.values + index * table.n_columns
    cdef double result
    if table.starts:
        result = sparse_distance(table, row, center, &centers.norms[index])
    else:
        result = row_distance(
            dense_row(table, row), table.kind, scale_of(table, row), center, table.n_columns
        )
    if not result < LARGEST_DISTANCE:
        table.suspect = True
    return result


cdef inline vd weighted_terms(
    const double* values, const double* weights, Py_ssize_t at, Py_ssize_t count
) noexcept nogil:
    cdef vd terms = load_some_doubles(values + at, count)
    return terms * load_some_doubles(weights + at, count) if weights else terms


cdef double weighted_sum(
    const double* values, const double* weights, Py_ssize_t count
) noexcept nogil:
    cdef vd sums[PARTIAL_SUMS]
    cdef Py_ssize_t block, part, at
    for part in range(PARTIAL_SUMS // DOUBLE_LANES):
        sums[part] = splat_double(0)
    for block in range(count // PARTIAL_SUMS):
        for part in range(PARTIAL_SUMS // DOUBLE_LANES):
            at = block * PARTIAL_SUMS + part * DOUBLE_LANES
            sums[part] += weighted_terms(values, weights, at, DOUBLE_LANES)
    for part in range(PARTIAL_SUMS // DOUBLE_LANES):
        at = count - count % PARTIAL_SUMS + part * DOUBLE_LANES
        if at < count:
            sums[part] += weighted_terms(values, weights, at, count - at)
    return fold_partial_sums(sums)


cdef inline double chunk_sum(
    const Table* table, const double* values, Py_ssize_t chunk
) noexcept nogil:
    """The weighted sum of one chunk of a value per row."""
    cdef Py_ssize_t start = chunk * CHUNK_ROWS
    return weighted_sum(
        values + start,
        table.weights + start if table.weights else NULL,
        min(<Py_ssize_t>CHUNK_ROWS, table.n_rows - start),
    )


@cython.final
cdef class Centers(Job):
    """Centres made ready for reference distances to the rows of `data`."""

    cdef Points points
    cdef Py_ssize_t n_columns
    cdef const double[:, ::1] values

    def __init__(self, Data data, const double[:, ::1] values):
        self.n_threads, self.n_columns, self.values = data.n_threads, values.shape[1], values
        self.points = Points(&values[0, 0], values.shape[0], NULL)
        if data.table.starts:
            self.points.norms = <Norm*>self.reserve(values.shape[0] * sizeof(Norm))
            self.measure()

    cdef int measure(self) except -1 nogil:
        """Take note of the current values."""
        if self.points.norms:
            self.dispatch(self.points.count, 1.0 * self.points.count * self.n_columns)
        return 0

    cdef void run(self, Py_ssize_t first, Py_ssize_t last, int thread) noexcept nogil:
        cdef Py_ssize_t j
        for j in range(first, last):
            self.points.norms[j] = norm_of(&self.values[j, 0], self.n_columns)


@cython.final
cdef class OwnDistances(Job):
    cdef Table* table
    cdef Points centers
    cdef const int32_t* labels
    cdef double* out

    cdef void run(self, Py_ssize_t first, Py_ssize_t last, int thread) noexcept nogil:
        cdef Py_ssize_t row
        for row in range(first, last):
            self.out[row] = distance(
                self.table, row, &self.centers, self.labels[row] if self.labels else 0
            )


cdef int measure_rows(Data data, Points centers, const int32_t* labels, double* out) except -1:
    cdef OwnDistances job = OwnDistances()
    job.n_threads, job.table, job.centers = data.n_threads, &data.table, centers
    job.labels, job.out = labels, out
    return job.dispatch(data.table.n_rows, data.table.n_rows * data.row_cycles)


def own_distances(Data data, Centers centers, const int32_t[::1] labels=None):
    """The reference distance from each row to the centre it is labelled with, or the first."""
    result = empty(data.table.n_rows)
    cdef double[::1] out = result
    measure_rows(data, centers.points, &labels[0] if labels is not None else NULL, &out[0])
    return result


@cython.final
cdef class ChunkSums(Job):
    cdef const Table* table
    cdef const double* values
    cdef double* sums

    cdef void run(self, Py_ssize_t first, Py_ssize_t last, int thread) noexcept nogil:
        cdef Py_ssize_t chunk
        for chunk in range(first, last):
            self.sums[chunk] = chunk_sum(self.table, self.values, chunk)


def weighted_total(Data data, const double[::1] values):
    """The weighted sum of a value per row."""
    cdef ChunkSums job = ChunkSums()
    cdef double total = 0
    cdef Py_ssize_t chunk, n_chunks = ceil_div(data.table.n_rows, CHUNK_ROWS)
    job.n_threads, job.table, job.values = data.n_threads, &data.table, &values[0]
    job.sums = <double*>job.reserve(8 * n_chunks)
    job.dispatch(n_chunks, 0.5 * data.table.n_rows)
    for chunk in range(n_chunks):
        total += job.sums[chunk]
    return total


cdef double inverse_length(Table* table, Py_ssize_t row) noexcept nogil:
    cdef Py_ssize_t count = 0
    cdef const char* values = stored_values(table, row, &count)
    cdef double square = row_distance(values, table.kind, 1, NULL, count)
    if not square < LARGEST_DISTANCE:
        table.suspect = True
    if not square < 1e-200:
        return 1 / sqrt(square)
    square = row_distance(values, table.kind, ldexp(1, 500), NULL, count)  # squares underflowed
    return min(ldexp(1, 500) / sqrt(square), 1e308) if square > 0 else 0


@cython.final
cdef class InverseLengths(Job):
    cdef Table* table
    cdef double[::1] out

    cdef void run(self, Py_ssize_t first, Py_ssize_t last, int thread) noexcept nogil:
        cdef Py_ssize_t row
        for row in range(first, last):
            self.out[row] = inverse_length(self.table, row)


def inverse_lengths(Data data):
    """The scale that gives each row unit length; zero for a zero row."""
    cdef InverseLengths job = InverseLengths()
    result = empty(data.table.n_rows)
    job.n_threads, job.table, job.out = data.n_threads, &data.table, result
    job.dispatch(data.table.n_rows, data.table.n_rows * data.row_cycles)
    return result
