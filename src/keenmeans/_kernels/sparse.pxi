# Sparse rows against all centres at once, by dot products with the transposed centres. These are
# float32 for a screen, and ("wide") float64 for `transform`.

cdef enum:
    COLUMN_BLOCK = 64  # columns transposed at a time
    SPARSE_TILE = 8  # vectors of centres whose sums stay in registers

# Below this share of |x|^2 + |c|^2, a dot-product distance has lost too many digits to report.
cdef double CANCELLED = 2.0 ** -20


cdef inline double add_products(
    const Table* table,
    Py_ssize_t row,
    double scale,
    const float* transposed,
    Py_ssize_t stride,
    vf* out,
    bint wide,
    Py_ssize_t width,
) noexcept nogil:
    """Return the scaled row's squared length too."""
    cdef vf sums[SPARSE_TILE]
    cdef const vf* column
    cdef double value, square = 0
    cdef Py_ssize_t at, i
    for i in range(width):
        sums[i] = splat(0)
    for at in range(table.starts[row], table.starts[row + 1]):
        value = entry_at(table, at) * scale
        square += value * value
        column = <const vf*>(transposed + table.columns[at] * stride)
        for i in range(width):
            if wide:
                sums[i] = from_doubles(
                    fused_double(splat_double(value), as_doubles(column[i]), as_doubles(sums[i]))
                )
            else:
                sums[i] = fused(splat(<float>value), column[i], sums[i])
    for i in range(width):
        out[i] = sums[i]
    return square


cdef inline double dot_products(
    const Table* table,
    Py_ssize_t row,
    double scale,
    const float* transposed,
    Py_ssize_t stride,
    vf* out,
    bint wide,
) noexcept nogil:
    cdef Py_ssize_t left = ceil_div(stride, LANES), width
    cdef double square = 0
    while left:
        width = SPARSE_TILE if left >= SPARSE_TILE else min(left, 4)
        if width == SPARSE_TILE:
            square = add_products(table, row, scale, transposed, stride, out, wide, SPARSE_TILE)
        elif width == 4:
            square = add_products(table, row, scale, transposed, stride, out, wide, 4)
        elif width == 3:
            square = add_products(table, row, scale, transposed, stride, out, wide, 3)
        elif width == 2:
            square = add_products(table, row, scale, transposed, stride, out, wide, 2)
        else:
            square = add_products(table, row, scale, transposed, stride, out, wide, 1)
        transposed, out, left = transposed + width * LANES, out + width, left - width
    return square


cdef inline double float32_unit(double square) noexcept nogil:
    """A power of two that keeps products with a point of this squared length in range."""
    return 1 if 1e-20 < square < 1e20 else unit_for(sqrt(square))


@cython.final
cdef class SparseScreen(Job):
    cdef Table* table
    cdef Points centers
    cdef float* transposed
    cdef double* squares
    cdef double* units  # by which the transposed centres are multiplied
    cdef double* factors  # -2 / unit
    cdef Scratch scratch
    cdef Py_ssize_t count, n_vectors
    cdef Py_ssize_t stride  # of a column, in floats; its last vector may reach into the next
    cdef bint wide

    def __init__(self, Data data, Py_ssize_t count, bint wide=False):
        self.table, self.n_threads, self.count, self.wide = &data.table, data.n_threads, count, wide
        self.n_vectors = ceil_div(count, DOUBLE_LANES if wide else LANES)
        self.stride = self.n_vectors * LANES if wide else round_up(count, LANES // 2)
        self.transposed = <float*>self.reserve(4 * self.stride * self.table.n_columns)
        memset(self.transposed + self.stride * self.table.n_columns, 0, sizeof(vf))
        self.squares = <double*>self.reserve(3 * 8 * count)
        self.units, self.factors = self.squares + count, self.squares + 2 * count
        self.scratch = self.reserve_each(self.n_threads, self.n_vectors * sizeof(vf) + 8 * count)

    cdef int load(self, Points centers) except -1:
        cdef Py_ssize_t j, d = self.table.n_columns
        self.centers = centers
        for j in range(self.count):
            self.squares[j] = centers.norms[j].high + centers.norms[j].low
            self.units[j] = 1 if self.wide else float32_unit(self.squares[j])
            self.factors[j] = -2 / self.units[j]
        return self.dispatch(ceil_div(d, COLUMN_BLOCK), 1.0 * d * self.n_vectors * LANES)

    cdef void run(self, Py_ssize_t first, Py_ssize_t last, int thread) noexcept nogil:
        cdef Py_ssize_t block, vector, start, stop
        for block in range(first, last):
            start = block * COLUMN_BLOCK
            stop = min(start + COLUMN_BLOCK, self.table.n_columns)
            for vector in range(self.n_vectors):
                if self.wide:
                    self.transpose_wide(vector, start, stop)
                else:
                    self.transpose_narrow(vector, start, stop)

    cdef void transpose_wide(
        self, Py_ssize_t vector, Py_ssize_t start, Py_ssize_t stop
    ) noexcept nogil:
        cdef Py_ssize_t lane, j, at
        for lane in range(DOUBLE_LANES):
            j = min(vector * DOUBLE_LANES + lane, self.count - 1)
            for at in range(start, stop):
                (<double*>(self.transposed + at * self.stride + vector * LANES))[lane] = (
                    self.centers.values[j * self.table.n_columns + at]
                )

    cdef void transpose_narrow(
        self, Py_ssize_t vector, Py_ssize_t at, Py_ssize_t stop
    ) noexcept nogil:
        cdef vf block[MOST_LANES]
        cdef Py_ssize_t lane, j
        cdef float* out
        while at < stop:
            for lane in range(LANES):
                j = min(vector * LANES + lane, self.count - 1)
                block[lane] = narrow_some(
                    self.centers.values + j * self.table.n_columns + at, stop - at, self.units[j]
                )
            transpose(block)
            for lane in range(min(LANES, stop - at)):
                out = self.transposed + (at + lane) * self.stride + vector * LANES
                if (vector + 1) * LANES <= self.stride:
                    (<vf*>out)[0] = block[lane]
                else:
                    memcpy(out, &block[lane], sizeof(vf) // 2)
            at += LANES

    cdef double row_cycles(self) noexcept:
        cdef double entries = <double>self.table.starts[self.table.n_rows] / self.table.n_rows
        return 40 + 3 * self.count + entries * (3 + 2 * self.n_vectors)

    cdef double* estimate(self, Py_ssize_t row, int thread, double* square) noexcept nogil:
        """Return |x|^2 + |c|^2 - 2 x.c for each centre, and write |x|^2."""
        cdef vf* dots = <vf*>block_of(self.scratch, thread)
        cdef double* out = <double*>(dots + self.n_vectors)
        cdef const double* squares = self.squares
        cdef const double* factors = self.factors
        cdef double scale = scale_of(self.table, row), length, unit, undo
        cdef Py_ssize_t j, count = self.count, stride = self.stride
        if self.wide:
            length = dot_products(self.table, row, scale, self.transposed, stride, dots, True)
            for j in range(count):
                out[j] = length + squares[j] + (<double*>dots)[j] * factors[j]
        else:
            length = dot_products(self.table, row, scale, self.transposed, stride, dots, False)
            unit = float32_unit(length)
            if unit != 1:
                dot_products(self.table, row, scale * unit, self.transposed, stride, dots, False)
            undo = 1 / unit
            for j in range(count):
                out[j] = length + squares[j] + (<float*>dots)[j] * undo * factors[j]
        if not length < LARGEST_DISTANCE:
            self.table.suspect = True
        square[0] = length
        return out

    cdef inline double rounding(self, Py_ssize_t row) noexcept nogil:
        return (self.table.starts[row + 1] - self.table.starts[row] + 16) * 2.0 ** -23


cdef inline double sparse_error(double rounding, double row, double center) noexcept nogil:
    """From the squared lengths, bounds the errors of an estimate and of the reference together."""
    return rounding * (row + center) + 1e-280


@cython.final
cdef class SparseLabeller(Labeller):
    cdef SparseScreen screen

    def __init__(self, Data data, Py_ssize_t n_clusters):
        Labeller.__init__(self, data, n_clusters)
        self.screen = SparseScreen(data, n_clusters)

    cdef int label_all(self, Centers centers) except -1:
        self.screen.load(self.centers)
        return self.dispatch(self.table.n_rows, self.table.n_rows * self.screen.row_cycles())

    cdef void run(self, Py_ssize_t first, Py_ssize_t last, int thread) noexcept nogil:
        cdef Py_ssize_t row, j, best, n_left, count = self.centers.count
        cdef const double* squares = self.screen.squares
        cdef double square, reach, rounding, row_square
        cdef double* floors
        for row in range(first, last):
            floors = self.screen.estimate(row, thread, &square)
            if self.barred:
                floors[self.barred[row]] = INFINITY
            best, n_left, reach = 0, 0, INFINITY
            for j in range(count):
                reach = min(reach, floors[j])
            for j in range(count):  # without a branch to mispredict
                best = j if floors[j] == reach else best
            rounding, row_square = self.screen.rounding(row), square
            reach += sparse_error(rounding, row_square, squares[best])
            for j in range(count):
                floors[j] -= sparse_error(rounding, row_square, squares[j])
                n_left += not floors[j] > reach
            if n_left == 1 and not self.distances:
                self.row_labels[row] = best
            else:
                self.decide_row(row, floors, reach)


@cython.final
cdef class SparseDistances(Job):
    cdef SparseScreen screen
    cdef double[:, ::1] out

    cdef void run(self, Py_ssize_t first, Py_ssize_t last, int thread) noexcept nogil:
        cdef Py_ssize_t row, j
        cdef double square
        cdef double* estimates
        for row in range(first, last):
            estimates = self.screen.estimate(row, thread, &square)
            for j in range(self.screen.count):
                if estimates[j] < CANCELLED * (square + self.screen.squares[j]):
                    estimates[j] = distance(self.screen.table, row, &self.screen.centers, j)
            for j in range(self.screen.count):
                self.out[row, j] = sqrt(estimates[j])


def sparse_distances(Data data, Centers centers):
    """The Euclidean distance from every sparse row to every centre."""
    cdef SparseDistances job = SparseDistances()
    job.n_threads, job.screen = data.n_threads, SparseScreen(data, centers.points.count, True)
    job.out = result = empty((data.table.n_rows, centers.points.count))
    job.screen.load(centers.points)
    job.dispatch(data.table.n_rows, data.table.n_rows * job.screen.row_cycles())
    return result
