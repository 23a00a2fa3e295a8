# Sparse rows against all centres at once, by dot products with the transposed centres.

cdef enum:
    COLUMN_BLOCK = 64  # columns transposed at a time
    SPARSE_TILE = 8  # vectors of centres whose sums stay in registers

# Below this share of |x|^2 + |c|^2, a dot-product distance has lost too many digits to report.
cdef double CANCELLED = 2.0 ** -20


cdef inline void add_products(
    const Table* table,
    Py_ssize_t row,
    const vd* transposed,
    Py_ssize_t stride,
    vd* out,
    Py_ssize_t width,
) noexcept nogil:
    cdef vd sums[SPARSE_TILE]
    cdef double scale = scale_of(table, row)
    cdef const vd* column
    cdef vd value
    cdef Py_ssize_t at, i
    for i in range(width):
        sums[i] = splat_double(0)
    for at in range(table.starts[row], table.starts[row + 1]):
        value = splat_double(value_at(table.values, table.item, at) * scale)
        column = transposed + table.columns[at] * stride
        for i in range(width):
            sums[i] = fused_double(value, column[i], sums[i])
    for i in range(width):
        out[i] = sums[i]


@cython.final
cdef class SparseScreen(Job):
    cdef Table* table
    cdef Points centers
    cdef double* transposed
    cdef double* squares
    cdef Scratch scratch
    cdef Py_ssize_t count, stride

    def __init__(self, Data data, Py_ssize_t count):
        self.table, self.n_threads, self.count = &data.table, data.n_threads, count
        self.stride = round_up(count, DOUBLE_LANES)
        self.transposed = <double*>self.reserve(8 * self.stride * self.table.n_columns)
        self.squares = <double*>self.reserve(8 * count)
        self.scratch = self.reserve_each(self.n_threads, 8 * self.stride)

    cdef int load(self, Points centers) except -1:
        cdef Py_ssize_t j, d = self.table.n_columns
        self.centers = centers
        for j in range(self.count):
            self.squares[j] = centers.norms[j].high + centers.norms[j].low
        return self.dispatch(ceil_div(d, COLUMN_BLOCK), 2.0 * d * self.stride)

    cdef void run(self, Py_ssize_t first, Py_ssize_t last, int thread) noexcept nogil:
        cdef Py_ssize_t block, j, at, d = self.table.n_columns, stride = self.stride
        for block in range(first, last):
            for j in range(stride):
                for at in range(block * COLUMN_BLOCK, min((block + 1) * COLUMN_BLOCK, d)):
                    self.transposed[at * stride + j] = (
                        self.centers.values[j * d + at] if j < self.count else 0
                    )

    cdef double row_cycles(self) noexcept:
        cdef double entries = <double>self.table.starts[self.table.n_rows] / self.table.n_rows
        return 40 + self.stride * (3 + 0.5 * entries)

    cdef double* estimate(self, Py_ssize_t row, int thread, double* square) noexcept nogil:
        """Return |x|^2 + |c|^2 - 2 x.c for each centre, and write |x|^2."""
        cdef double* out = <double*>block_of(self.scratch, thread)
        cdef const vd* columns = <const vd*>self.transposed
        cdef Py_ssize_t j, at = 0, n_vectors = self.stride // DOUBLE_LANES
        while n_vectors - at >= SPARSE_TILE:
            add_products(self.table, row, columns + at, n_vectors, <vd*>out + at, SPARSE_TILE)
            at += SPARSE_TILE
        while n_vectors - at >= 3:
            add_products(self.table, row, columns + at, n_vectors, <vd*>out + at, 3)
            at += 3
        for j in range(at, n_vectors):
            add_products(self.table, row, columns + j, n_vectors, <vd*>out + j, 1)
        cdef double length = squared_length(self.table, row, NULL)
        if not length < LARGEST_DISTANCE:
            self.table.suspect = True
        for j in range(self.count):
            out[j] = length + self.squares[j] - 2 * out[j]
        square[0] = length
        return out

    cdef inline double error(self, Py_ssize_t row, double square, Py_ssize_t j) noexcept nogil:
        """Bounds the rounding of an estimate and of the reference distance together."""
        cdef Py_ssize_t entries = self.table.starts[row + 1] - self.table.starts[row]
        return (entries + 16) * 2.0 ** -50 * (square + self.squares[j]) + 1e-290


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
        cdef double square, reach
        cdef double* floors
        for row in range(first, last):
            floors = self.screen.estimate(row, thread, &square)
            if self.barred:
                floors[self.barred[row]] = INFINITY
            best, n_left, reach = 0, 0, INFINITY
            for j in range(count):
                if floors[j] < reach:
                    best, reach = j, floors[j]
            reach += self.screen.error(row, square, best)
            for j in range(count):
                floors[j] -= self.screen.error(row, square, j)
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
    job.n_threads, job.screen = data.n_threads, SparseScreen(data, centers.points.count)
    job.out = result = empty((data.table.n_rows, centers.points.count))
    job.screen.load(centers.points)
    job.dispatch(data.table.n_rows, data.table.n_rows * job.screen.row_cycles())
    return result
