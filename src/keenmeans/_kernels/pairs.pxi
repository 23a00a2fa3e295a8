# All-pairs Euclidean distances between dense points, for `transform` and the silhouette.
# Direct differences never cancel, so they are accurate in float32 or ("wide") float64.
# One side lies across the lanes of vectors; rows of the other are broadcast.

cdef enum:
    MOST_TILE_ROWS = 8
    COLUMN_RUN = 128  # columns summed apart, which keeps float32 sums to about 3e-7

# A float32 value in this range differs from any other by 2^-60 or more, whose square does not
# underflow; and squared differences within the range do not overflow.
cdef double NARROW_LEAST = 2.0 ** -36
cdef double NARROW_MOST = 2.0 ** 50


def are_narrow(Data points):
    """Whether each value of some dense points is zero, or a float32 in the narrow range."""
    cdef const Table* table = &points.table
    cdef Py_ssize_t row, at
    cdef double size
    cdef bint narrow = True
    with nogil:
        for row in range(table.n_rows):
            for at in range(table.n_columns):
                size = fabs(value_at(dense_row(table, row), table.kind, at))
                narrow &= (size == 0) | ((size > NARROW_LEAST) & (size < NARROW_MOST))
                narrow &= <float>size == size
    return narrow


cdef inline Py_ssize_t tile_rows() noexcept nogil:
    return 8 if LANES == 16 else 4  # two vectors of sums a row must fit the registers


cdef inline vf add_squared_gap(vf total, vf a, vf b, bint wide) noexcept nogil:
    cdef vd gap = as_doubles(a) - as_doubles(b)
    if wide:
        return from_doubles(fused_double(gap, gap, as_doubles(total)))
    return fused(a - b, a - b, total)


cdef inline void distance_tile(
    const char** rows, const vf* panels, Py_ssize_t d, vf* out, bint wide, Py_ssize_t n_panels
) noexcept nogil:
    """Write the distances from each row to `n_panels` (1 or 2) panels, two vectors a row."""
    cdef vf sums[2 * MOST_TILE_ROWS]
    cdef Py_ssize_t start = 0, at, i, p
    cdef vf value
    while start < d:
        for i in range(2 * tile_rows()):
            sums[i] = splat(0)
        for at in range(start, d if wide else min(start + COLUMN_RUN, d)):
            for i in range(tile_rows()):
                if wide:
                    value = from_doubles(splat_double((<const double*>rows[i])[at]))
                else:
                    value = splat((<const float*>rows[i])[at])
                for p in range(n_panels):
                    sums[2 * i + p] = add_squared_gap(
                        sums[2 * i + p], value, panels[p * d + at], wide
                    )
        for i in range(tile_rows()):
            for p in range(n_panels):
                value = sums[2 * i + p]
                if wide:
                    value = from_doubles(root_double(as_doubles(value)))
                else:
                    if start:
                        value += out[2 * i + p]
                    if start + COLUMN_RUN >= d:
                        value = root(value)
                out[2 * i + p] = value
        start = d if wide else start + COLUMN_RUN


cdef class Pairs(Job):
    cdef Table* table
    cdef bint wide
    cdef Py_ssize_t width  # points in a panel
    cdef Scratch converted

    cdef int set_up(self, Data data, bint wide) except -1:
        self.table, self.n_threads, self.wide = &data.table, data.n_threads, wide
        self.width = DOUBLE_LANES if wide else LANES
        self.converted = self.reserve_each(self.n_threads, 8 * tile_rows() * self.table.n_columns)
        return 0

    cdef double cycles(self, double n_rows, Py_ssize_t n_points) noexcept:
        return n_rows * ceil_div(n_points, self.width) * (10 + 0.6 * self.table.n_columns)

    cdef inline double* row_buffer(self, int thread) noexcept nogil:
        return <double*>block_of(self.converted, thread)

    cdef void put_in_lane(self, const double* point, vf* panels, Py_ssize_t index) noexcept nogil:
        cdef Py_ssize_t at, d = self.table.n_columns, lane = index % self.width
        cdef vf* panel = panels + index // self.width * d
        for at in range(d):
            if self.wide:
                (<double*>&panel[at])[lane] = point[at]
            else:
                (<float*>&panel[at])[lane] = <float>point[at]

    cdef inline const char* source(self, Py_ssize_t row, Py_ssize_t i, int thread) noexcept nogil:
        """A row in the arithmetic's own type, as row i of a tile."""
        cdef double* buffer = self.row_buffer(thread) + i * self.table.n_columns
        if self.wide and (self.table.kind != DOUBLE or self.table.scales):
            read_row(self.table, row, buffer)
            return <const char*>buffer
        return dense_row(self.table, row)

    cdef void tile(self, const char** rows, const vf* panels, bint both, vf* out) noexcept nogil:
        cdef Py_ssize_t d = self.table.n_columns
        if self.wide and both:
            distance_tile(rows, panels, d, out, True, 2)
        elif self.wide:
            distance_tile(rows, panels, d, out, True, 1)
        elif both:
            distance_tile(rows, panels, d, out, False, 2)
        else:
            distance_tile(rows, panels, d, out, False, 1)


@cython.final
cdef class CenterDistances(Pairs):
    cdef vf* panels
    cdef char* out
    cdef Py_ssize_t n_centers

    cdef void run(self, Py_ssize_t first, Py_ssize_t last, int thread) noexcept nogil:
        cdef const char* rows[MOST_TILE_ROWS]
        cdef vf found[2 * MOST_TILE_ROWS]
        cdef Py_ssize_t n = self.table.n_rows
        cdef Kind kind = DOUBLE if self.wide else FLOAT
        cdef Py_ssize_t task, start, i, j, count
        cdef double total = 0
        cdef char* out
        for task in range(first, last):
            start, j = task * tile_rows(), 0
            for i in range(tile_rows()):
                rows[i] = self.source(min(start + i, n - 1), i, thread)
            while j < self.n_centers:
                count = min(2 * self.width, self.n_centers - j)
                self.tile(
                    rows, self.panels + j // self.width * self.table.n_columns,
                    count > self.width, found,
                )
                for i in range(min(tile_rows(), n - start)):
                    out = self.out + ((start + i) * self.n_centers + j) * item_size(kind)
                    if count == 2 * self.width:
                        (<vf*>out)[0], (<vf*>out)[1] = found[2 * i], found[2 * i + 1]
                    else:
                        memcpy(out, &found[2 * i], count * item_size(kind))
                    total += value_at(<const char*>&found[2 * i], kind, 0)
                j += count
        if not total < (1e100 if self.wide else 1e19 * (last - first)):
            self.table.suspect = True


def dense_distances(Data data, const double[:, ::1] centers, bint wide):
    """The distance from every row to every centre. Unless `wide`, all must be float32 values."""
    cdef CenterDistances job = CenterDistances()
    cdef Py_ssize_t j, n = data.table.n_rows, k = centers.shape[0]
    job.set_up(data, wide)
    result = empty((n, k), "f8" if wide else "f4")
    cdef uint8_t[:, ::1] raw = result.view("u1")
    job.out, job.n_centers = <char*>&raw[0, 0], k
    job.panels = <vf*>job.reserve_zeros(ceil_div(k, job.width) * centers.shape[1] * sizeof(vf))
    for j in range(k):
        job.put_in_lane(&centers[j, 0], job.panels, j)
    job.dispatch(ceil_div(n, tile_rows()), job.cycles(n, k))
    return result
