# All-pairs Euclidean distances between dense points, for `transform` and the silhouette.
# Direct differences never cancel, so they are accurate in float32 or ("wide") float64.
# One side lies across the lanes of vectors; rows of the other are broadcast.

cdef enum:
    MOST_TILE_ROWS = 8
    COLUMN_RUN = 128  # columns summed apart, which keeps float32 sums to about 3e-7
    TARGET_BYTES = 1 << 18  # of silhouette targets per task: they stay in the L2 cache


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
        if self.wide and (self.table.item < 8 or self.table.scales):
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
        cdef Py_ssize_t n = self.table.n_rows, item = 8 if self.wide else 4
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
                    out = self.out + ((start + i) * self.n_centers + j) * item
                    if count == 2 * self.width:
                        (<vf*>out)[0], (<vf*>out)[1] = found[2 * i], found[2 * i + 1]
                    else:
                        memcpy(out, &found[2 * i], count * item)
                    total += value_at(<const char*>&found[2 * i], item, 0)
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


@cython.final
cdef class ClusterDistances(Pairs):
    # Each task takes a block of targets through a run of the rows, which come cluster by cluster.
    cdef const Py_ssize_t[::1] targets, order
    cdef const int32_t[::1] labels
    cdef const double[::1] cluster_weights
    cdef double[::1] own, other
    cdef double* running  # each target's sum over the cluster under way
    cdef Scratch panels
    cdef Py_ssize_t block, start, stop
    cdef bint squared

    cdef void run(self, Py_ssize_t first, Py_ssize_t last, int thread) noexcept nogil:
        cdef vf* panels = <vf*>block_of(self.panels, thread)
        cdef Py_ssize_t task, i, count
        for task in range(first, last):
            count = min(self.block, self.targets.shape[0] - task * self.block)
            for i in range(round_up(count, 2 * self.width)):
                read_row(
                    self.table, self.targets[task * self.block + min(i, count - 1)],
                    self.row_buffer(thread),
                )
                self.put_in_lane(self.row_buffer(thread), panels, i)
            self.sweep(panels, task * self.block, count, thread)

    cdef void sweep(
        self, const vf* panels, Py_ssize_t base, Py_ssize_t count, int thread
    ) noexcept nogil:
        cdef const char* rows[MOST_TILE_ROWS]
        cdef double weights[MOST_TILE_ROWS]
        cdef vf found[2 * MOST_TILE_ROWS]
        cdef Py_ssize_t at = self.start, i, pair, n = self.table.n_rows
        cdef int32_t label
        while at < self.stop:
            label = self.labels[self.order[at]]
            for i in range(tile_rows()):
                if at < self.stop and self.labels[self.order[at]] == label:
                    rows[i] = self.source(self.order[at], i, thread)
                    weights[i] = weight_of(self.table, self.order[at])
                    prefetch_row(self.table, self.order[min(at + tile_rows(), n - 1)])
                    at += 1
                else:
                    rows[i], weights[i] = rows[0], 0
            for pair in range(ceil_div(count, 2 * self.width)):
                self.tile(rows, panels + 2 * pair * self.table.n_columns, True, found)
                self.add(found, weights, <vd*>(self.running + base + 2 * pair * self.width))
            if at == n or self.labels[self.order[at]] != label:
                self.close_cluster(label, base, count)

    cdef inline void add(self, const vf* found, const double* weights, vd* sums) noexcept nogil:
        cdef Py_ssize_t part, i
        cdef vd value, total
        cdef int item = 8 if self.wide else 4
        for part in range(2 if self.wide else 4):
            total = splat_double(0)
            for i in range(tile_rows()):
                value = doubles_at(<const char*>&found[2 * i], item, part * DOUBLE_LANES)
                if self.squared:
                    value *= value
                total = fused_double(value, splat_double(weights[i]), total)
            sums[part] += total

    cdef void close_cluster(self, int32_t label, Py_ssize_t base, Py_ssize_t count) noexcept nogil:
        cdef Py_ssize_t i
        for i in range(base, base + count):
            if self.labels[self.targets[i]] == label:
                self.own[i] = self.running[i]
            elif self.cluster_weights[label] > 0:
                self.other[i] = min(self.other[i], self.running[i] / self.cluster_weights[label])
            self.running[i] = 0


def cluster_distances(Data data, labels, order, cluster_weights, targets, bint wide, bint squared):
    """For each target row, the weighted sum of its distances to its own cluster, and the least
    weighted mean distance to another. `order` lists all rows, sorted by label.
    """
    cdef ClusterDistances job = ClusterDistances()
    cdef Py_ssize_t n = data.table.n_rows, d = data.table.n_columns, m = len(targets)
    job.set_up(data, wide)
    job.labels, job.order, job.targets = labels, order, targets
    job.cluster_weights, job.squared = cluster_weights, squared
    job.own = own = np.zeros(m)
    job.other = other = np.full(m, INFINITY)
    job.block = min(TARGET_BYTES // (d * (8 if wide else 4)), ceil_div(m, 4 * data.n_threads), 512)
    job.block = round_up(max(job.block, 1), 2 * job.width)
    job.running = <double*>job.reserve_zeros(8 * round_up(m, job.block))
    job.panels = job.reserve_each(data.n_threads, job.block // job.width * d * sizeof(vf))
    # Runs are cut by shape alone, since a cut changes the order of a sum.
    cdef Py_ssize_t run = max(256, (1 << 22) // (d + 16))
    for start in range(0, n, run):
        job.start, job.stop = start, min(start + run, n)
        job.dispatch(ceil_div(m, job.block), job.cycles(job.stop - job.start, m))
    return own, other
