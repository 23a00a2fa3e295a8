# Each target row's summed distances to every cluster, in memory linear in the rows.
#
# The rows come cluster by cluster, a run at a time, and each task takes a block of targets through
# the run. If every row is a target, a distance serves both its rows: the targets before the run
# are skipped, and the blocks after it hand back ("mirror") their sums to the run's rows.

cdef enum:
    TARGET_BYTES = 1 << 18  # of a block: it stays in the L2 cache
    LARGEST_BLOCK = 512
    MIRRORED_RUN = 512  # rows; transposing a block then costs a few percent of its distances
    MIRRORED_ROWS_PER_CLUSTER = 256  # blocks must end with clusters, so small ones waste lanes


@cython.final
cdef class ClusterDistances(Pairs):
    cdef const Py_ssize_t[::1] targets, order, edges  # block b is targets[edges[b]:edges[b + 1]]
    cdef const int32_t[::1] labels
    cdef const double[::1] cluster_weights
    cdef double[::1] own, other
    cdef double[:, ::1] running  # per block, each target's sum over the cluster under way
    cdef double[:, ::1] mirrored  # per block, each of the run's rows' sum over the block
    cdef Scratch scratch
    cdef Py_ssize_t start, stop  # of the run, in `order`
    cdef Py_ssize_t first_block, first_mirror
    cdef bint squared

    cdef int take_run(
        self, Py_ssize_t start, Py_ssize_t stop, Py_ssize_t first_block, Py_ssize_t first_mirror
    ) except -1:
        self.start, self.stop = start, stop
        self.first_block, self.first_mirror = first_block, first_mirror
        return self.dispatch(
            self.running.shape[0] - first_block,
            self.cycles(stop - start, self.targets.shape[0] - self.edges[first_block]),
        )

    cdef void run(self, Py_ssize_t first, Py_ssize_t last, int thread) noexcept nogil:
        cdef double* weights = <double*>block_of(self.scratch, thread)
        cdef vf* panels = <vf*>(weights + LARGEST_BLOCK)
        cdef Py_ssize_t block, i, row, count
        for block in range(self.first_block + first, self.first_block + last):
            count = self.edges[block + 1] - self.edges[block]
            for i in range(round_up(count, 2 * self.width)):
                row = self.targets[self.edges[block] + min(i, count - 1)]
                weights[i] = weight_of(self.table, row) if i < count else 0
                read_row(self.table, row, self.row_buffer(thread))
                self.put_in_lane(self.row_buffer(thread), panels, i)
            self.sweep(block, panels, weights, thread)

    cdef void sweep(
        self, Py_ssize_t block, const vf* panels, const double* target_weights, int thread
    ) noexcept nogil:
        cdef const char* rows[MOST_TILE_ROWS]
        cdef double weights[MOST_TILE_ROWS]
        cdef vd mirrored[MOST_TILE_ROWS]
        cdef vf found[2 * MOST_TILE_ROWS]
        cdef Py_ssize_t at = self.start, began, i, pair, n = self.table.n_rows
        cdef Py_ssize_t step = 2 * self.width, count = self.edges[block + 1] - self.edges[block]
        cdef double* running = &self.running[block, 0]
        cdef int32_t label
        while at < self.stop:
            began, label = at, self.label_at(at)
            for i in range(tile_rows()):
                mirrored[i] = splat_double(0)
                if at < self.stop and self.label_at(at) == label:
                    rows[i] = self.source(self.order[at], i, thread)
                    weights[i] = weight_of(self.table, self.order[at])
                    prefetch_row(self.table, self.order[min(at + tile_rows(), n - 1)])
                    at += 1
                else:
                    rows[i], weights[i] = rows[0], 0
            for pair in range(ceil_div(count, step)):
                self.tile(rows, panels + 2 * pair * self.table.n_columns, True, found)
                self.add(
                    found, weights, <vd*>(running + pair * step),
                    <const vd*>(target_weights + pair * step), mirrored,
                )
            for i in range(at - began if block >= self.first_mirror else 0):
                self.mirrored[block, began - self.start + i] = fold(mirrored[i])
            if self.label_at(at) != label:
                self.close_cluster(label, block)

    cdef inline int32_t label_at(self, Py_ssize_t at) noexcept nogil:
        return self.labels[self.order[at]] if at < self.table.n_rows else -1

    cdef inline void add(
        self,
        const vf* found,
        const double* weights,
        vd* sums,
        const vd* target_weights,
        vd* mirrored,
    ) noexcept nogil:
        cdef Py_ssize_t part, i
        cdef vd value, total
        cdef Kind kind = DOUBLE if self.wide else FLOAT
        for part in range(2 if self.wide else 4):
            total = splat_double(0)
            for i in range(tile_rows()):
                value = doubles_at(<const char*>&found[2 * i], kind, part * DOUBLE_LANES)
                if self.squared:
                    value *= value
                total = fused_double(value, splat_double(weights[i]), total)
                mirrored[i] = fused_double(value, target_weights[part], mirrored[i])
            sums[part] += total

    cdef void collect_mirrored(self) noexcept nogil:
        """Take the run's own rows through the later blocks, as if each were one more row."""
        cdef Py_ssize_t block, later, i, offset
        cdef int32_t label
        for block in range(self.first_block, self.first_mirror):
            offset = self.edges[block] - self.start
            for later in range(self.first_mirror, self.running.shape[0]):
                for i in range(self.edges[block + 1] - self.edges[block]):
                    self.running[block, i] += self.mirrored[later, offset + i]
                label = self.label_at(self.edges[later])
                if self.label_at(self.edges[later + 1]) != label:
                    self.close_cluster(label, block)

    cdef void close_cluster(self, int32_t label, Py_ssize_t block) noexcept nogil:
        cdef Py_ssize_t i, first = self.edges[block]
        cdef double total
        for i in range(first, self.edges[block + 1]):
            total, self.running[block, i - first] = self.running[block, i - first], 0
            if self.labels[self.targets[i]] == label:
                self.own[i] = total
            elif self.cluster_weights[label] > 0:
                self.other[i] = min(self.other[i], total / self.cluster_weights[label])


def cluster_distances(Data data, labels, order, cluster_weights, targets, bint wide, bint squared):
    """For each target row, the weighted sum of its distances to its own cluster, and the least
    weighted mean distance to another. `order` lists all rows, sorted by label. Passing that same
    array as `targets` halves the work.
    """
    cdef ClusterDistances job = ClusterDistances()
    cdef Py_ssize_t n = data.table.n_rows, d = data.table.n_columns, m = len(targets)
    cdef Py_ssize_t first = 0, last, start, run = max(256, (1 << 22) // (d + 16))
    cdef bint mutual = targets is order and n >= MIRRORED_ROWS_PER_CLUSTER * len(cluster_weights)
    job.set_up(data, wide)
    job.labels, job.order, job.targets = labels, order, targets
    job.cluster_weights, job.squared = cluster_weights, squared
    job.own = own = np.zeros(m)
    job.other = other = np.full(m, INFINITY)
    # Runs and mirroring blocks are cut by shape alone, since a cut changes the order of a sum.
    cdef Py_ssize_t size = max(n // 32, 64) if mutual else ceil_div(m, 4 * data.n_threads)
    size = min(size, TARGET_BYTES // (d * (8 if wide else 4)), <Py_ssize_t>LARGEST_BLOCK)
    size = round_up(max(size, 1), 2 * job.width)
    cuts = [0, *(np.bincount(labels).cumsum() if mutual else [m])]
    job.edges = np.concatenate([*map(np.arange, cuts, cuts[1:], [size] * len(cuts)), [m]])
    cdef Py_ssize_t n_blocks = job.edges.shape[0] - 1
    job.running = np.zeros((n_blocks, size))
    job.scratch = job.reserve_each(
        data.n_threads, 8 * LARGEST_BLOCK + size // job.width * d * sizeof(vf)
    )
    if not mutual:
        for start in range(0, n, run):
            job.take_run(start, min(start + run, n), 0, n_blocks)
        return own, other
    job.mirrored = empty((n_blocks, MIRRORED_RUN))
    while first < n_blocks:
        start, last = job.edges[first], first + 1
        while last < n_blocks and job.edges[last + 1] - start <= MIRRORED_RUN:
            last += 1
        job.take_run(start, job.edges[last], first, last)
        job.collect_mirrored()
        first = last
    return own, other


@cython.final
cdef class SparseClusterDistances(Job):
    """Dot products through an index of the columns, which visits only the pairs that share one."""

    cdef const Py_ssize_t[::1] starts, column_starts, edges, targets
    cdef const int32_t[::1] columns, column_rows
    cdef const double[::1] values, column_values, squares, weights, cluster_weights
    cdef double[::1] own, other
    cdef Scratch scratch
    cdef bint squared

    cdef void run(self, Py_ssize_t first, Py_ssize_t last, int thread) noexcept nogil:
        cdef double* dots = <double*>block_of(self.scratch, thread)
        cdef Py_ssize_t i, row, label, chunk, start, n = self.squares.shape[0]
        cdef double total
        for i in range(first, last):
            row = self.targets[i]
            self.multiply(row, dots)
            for chunk in range(ceil_div(n, CHUNK_ROWS)):
                start = chunk * CHUNK_ROWS
                self.to_distances(row, dots, start, min(start + CHUNK_ROWS, n))
            for label in range(self.cluster_weights.shape[0]):
                start = self.edges[label]
                total = weighted_sum(
                    dots + start, &self.weights[0] + start, self.edges[label + 1] - start
                )
                if self.edges[label] <= row < self.edges[label + 1]:
                    self.own[i] = total
                elif self.cluster_weights[label] > 0:
                    self.other[i] = min(self.other[i], total / self.cluster_weights[label])

    cdef inline void multiply(self, Py_ssize_t row, double* dots) noexcept nogil:
        cdef const int32_t* rows = &self.column_rows[0]
        cdef const double* values = &self.column_values[0]
        cdef Py_ssize_t at, entry, column
        cdef double value
        for entry in range(self.squares.shape[0]):
            dots[entry] = 0
        for at in range(self.starts[row], self.starts[row + 1]):
            column, value = self.columns[at], self.values[at]
            for entry in range(self.column_starts[column], self.column_starts[column + 1]):
                dots[rows[entry]] += value * values[entry]
        dots[row] = self.squares[row]

    cdef inline void to_distances(
        self, Py_ssize_t row, double* dots, Py_ssize_t start, Py_ssize_t stop
    ) noexcept nogil:
        """In place, in loops that the compiler can vectorise."""
        cdef const double* squares = &self.squares[0]
        cdef double own = squares[row], cancelled = CANCELLED
        cdef Py_ssize_t j, n_close = 0
        for j in range(start, stop):
            dots[j] = own + squares[j] - 2 * dots[j]
            n_close += dots[j] < cancelled * (own + squares[j])
        for j in range(start, stop if n_close else start):
            if dots[j] < cancelled * (own + squares[j]):
                dots[j] = self.subtract(row, j)
        for j in range(start, start if self.squared else stop):
            dots[j] = sqrt(dots[j])

    cdef double subtract(self, Py_ssize_t a, Py_ssize_t b) noexcept nogil:
        """The squared distance between two rows, from their differences."""
        cdef Py_ssize_t i = self.starts[a], i_end = self.starts[a + 1]
        cdef Py_ssize_t j = self.starts[b], j_end = self.starts[b + 1]
        cdef double total = 0, step
        cdef bint in_a, in_b
        while i < i_end or j < j_end:
            in_a = i < i_end and (j == j_end or self.columns[i] <= self.columns[j])
            in_b = j < j_end and (i == i_end or self.columns[j] <= self.columns[i])
            step = (self.values[i] if in_a else 0) - (self.values[j] if in_b else 0)
            total += step * step
            i, j = i + in_a, j + in_b
        return total


def sparse_cluster_distances(
    rows, squares, weights, edges, cluster_weights, targets, bint squared, int n_threads
):
    """As `cluster_distances`, for canonical float64 CSR `rows` that are sorted by label: cluster c
    is rows edges[c] to edges[c + 1] - 1. `squares` are their squared lengths.
    """
    cdef SparseClusterDistances job = SparseClusterDistances()
    by_column = rows.tocsc()
    job.starts, job.columns = rows.indptr.astype(np.intp), np.asarray(rows.indices, np.int32)
    job.column_starts = by_column.indptr.astype(np.intp)
    job.column_rows = np.asarray(by_column.indices, np.int32)
    job.values, job.column_values = rows.data, by_column.data
    job.squares, job.weights, job.cluster_weights = squares, weights, cluster_weights
    job.edges, job.targets, job.squared, job.n_threads = edges, targets, squared, n_threads
    job.own = own = np.zeros(len(targets))
    job.other = other = np.full(len(targets), INFINITY)
    job.scratch = job.reserve_each(n_threads, sizeof(double) * len(squares))
    # At worst every pair is subtracted, and Ctrl-C must be heard even then.
    job.dispatch(len(targets), 8.0 * len(targets) * (len(squares) + rows.nnz))
    return own, other
