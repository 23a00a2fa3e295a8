# Swap search (after Fränti 2018): move one centre onto a row, let single-row moves settle, and
# keep the result if the SSE fell. Independent chains run side by side; their number is the
# caller's choice, never the thread count.

cdef double LEAST_GAIN = 1e-7  # of the SSE: less is neither kept nor pursued
# On the literature's instances, a quarter to four times these values did about as well.
cdef double HOPE = 4  # a trial ends once it trails by this many times its last sweep's gain
cdef double TOURNAMENT = 0.5  # most clusters, as a share, of which the least useful is moved
cdef double LONGEST_SETTLE = 1e8  # cycles; Ctrl-C is not heard within one
cdef double WORKING_LIMIT = 2.0 ** 40  # coordinates are clamped to this, so squares stay finite


cdef struct Chain:
    Partition now
    void* kept  # a copy of the block of the best partition
    double* cumulative  # over rows, of weight * saving
    double* utilities  # per cluster, the rise in SSE if its rows had to leave
    double sse
    uint64_t random
    Py_ssize_t failures  # trials since the last gain
    bint started
    char padding[64]


@cython.final
cdef class SwapSearch(Job):
    """Needs positive weights, and labels that leave no cluster empty."""

    cdef Sample sample
    cdef Frame frame
    cdef Chain* chains
    cdef Py_ssize_t n_chains, patience
    cdef double deadline

    def __init__(self, Data data, Py_ssize_t n_clusters, const int64_t[::1] seeds):
        self.n_threads, self.n_chains = data.n_threads, seeds.shape[0]
        self.copy_rows(&data.table, n_clusters)
        self.chains = <Chain*>self.reserve_zeros(self.n_chains * sizeof(Chain))
        cdef Chain* chain
        for index in range(self.n_chains):
            chain = &self.chains[index]
            set_up_partition(&chain.now, &self.sample, self)
            chain.kept = self.reserve(chain.now.size)
            chain.cumulative = <double*>self.reserve(8 * (data.table.n_rows + n_clusters))
            chain.utilities = chain.cumulative + data.table.n_rows
            chain.random = seeds[index]

    cdef int copy_rows(self, Table* table, Py_ssize_t n_clusters) except -1:
        cdef Py_ssize_t n = table.n_rows, d = table.n_columns, row, at
        cdef float* points = <float*>self.reserve_zeros(4 * round_up(n, LANES) * (d + 1))
        cdef float* weights = points + round_up(n, LANES) * d
        cdef double* values = <double*>self.reserve(8 * d)
        cdef double heaviest = 0, value
        self.frame.origin = <double*>self.reserve(8 * d)
        self.frame.unit = unit_for(find_origin(table, self.frame.origin, values))
        for row in range(n):
            heaviest = max(heaviest, weight_of(table, row))
        for row in range(n):
            read_row(table, row, values)
            for at in range(d):
                value = (values[at] - self.frame.origin[at]) * self.frame.unit
                value = min(max(value, -WORKING_LIMIT), WORKING_LIMIT)
                points[lane_offset(row, d) + at * LANES] = <float>value
            weights[row] = <float>max(weight_of(table, row) / heaviest, 1e-9)
        self.sample = Sample(n, d, n_clusters, points, weights, table.weights != NULL)
        return 0

    def start(self, Py_ssize_t index, const int32_t[::1] labels):
        """Put a chain at this partition."""
        cdef Chain* chain = &self.chains[index]
        memset(chain.now.sums, 0, chain.now.size)
        for row in range(self.sample.n_rows):
            transfer(&self.sample, &chain.now, row, labels[row], 1)
        chain.started = False

    def advance(self, double work, Py_ssize_t patience):
        """Run each chain for about `work` cycles, or until `patience` trials in a row fail.
        Return whether any could go on.
        """
        self.deadline, self.patience = work, patience
        self.dispatch(self.n_chains, self.n_chains * work)
        return any([self.chains[i].failures < patience for i in range(self.n_chains)])

    def errors(self):
        """Each chain's SSE, in the working copy's units."""
        return [self.chains[i].sse for i in range(self.n_chains)]

    def copy(self, Py_ssize_t source, Py_ssize_t target):
        """Put one chain where another is."""
        cdef Chain* chain = &self.chains[target]
        memcpy(chain.now.sums, self.chains[source].kept, chain.now.size)
        self.keep(chain)
        chain.failures = self.chains[source].failures

    def labels(self, Py_ssize_t index):
        result = empty(self.sample.n_rows, "i4")
        cdef int32_t[::1] view = result
        memcpy(&view[0], self.chains[index].now.labels, 4 * self.sample.n_rows)
        return result

    cdef void run(self, Py_ssize_t first, Py_ssize_t last, int thread) noexcept nogil:
        cdef Py_ssize_t index
        cdef Chain* chain
        for index in range(first, last):
            chain = &self.chains[index]
            chain.now.work = 0
            if not chain.started:
                self.accept(chain)
                self.settle(chain, False)
                self.accept(chain)
                chain.started = True
            while chain.now.work < self.deadline and chain.failures < self.patience:
                self.try_swap(chain)

    cdef void try_swap(self, Chain* chain) noexcept nogil:
        cdef const Sample* sample = &self.sample
        cdef Partition* p = &chain.now
        cdef int32_t cluster = self.draw_cluster(chain)
        cdef Py_ssize_t row = self.draw_row(chain), panel, i, count = 0
        p.excess = 0
        for panel in range(ceil_div(sample.n_rows, LANES)):
            count = list_lanes(
                bits(same((<vi*>p.labels)[panel], splat_int(cluster))), panel * LANES,
                p.suspects, count,
            )
        for i in range(count):
            if p.suspects[i] < sample.n_rows:
                examine(sample, p, p.suspects[i], True)
        if p.sizes[cluster] == 0 and p.sizes[p.labels[row]] > 1:
            move_row(sample, p, row, cluster, -price_row(sample, p, row))
            if self.settle(chain, True):
                self.accept(chain)
                return
        memcpy(p.sums, chain.kept, p.size)
        memset(p.is_changed, 0, sample.n_clusters)
        p.n_changed = 0
        p.work += 200 + p.size / 24.0
        chain.failures += 1

    cdef bint settle(self, Chain* chain, bint may_give_up) noexcept nogil:
        """Sweep until little is gained. Return whether the SSE ends clearly lower."""
        cdef double gain, least = LEAST_GAIN * chain.sse
        cdef double deadline = chain.now.work + LONGEST_SETTLE
        cdef bint hopeless
        cdef int _count
        for _count in range(MOST_SWEEPS):
            gain = sweep(&self.sample, &chain.now)
            hopeless = may_give_up and chain.now.excess > HOPE * gain
            if gain <= least or hopeless or chain.now.work > deadline:
                break
        return chain.now.excess < -10 * least

    cdef void accept(self, Chain* chain) noexcept nogil:
        """Measure every row afresh, as rivals only ever fall, and keep the partition."""
        cdef Partition* p = &chain.now
        cdef Py_ssize_t i
        for i in range(self.sample.n_rows):
            p.rival[i] = INFINITY
        for i in range(self.sample.n_clusters):
            mark_changed(p, i)
        measure_changed(&self.sample, p)
        self.keep(chain)
        chain.failures = 0

    cdef void keep(self, Chain* chain) noexcept nogil:
        cdef Partition* p = &chain.now
        cdef Py_ssize_t row
        cdef double total = 0, sse = 0, weight, square
        memset(chain.utilities, 0, 8 * self.sample.n_clusters)
        for row in range(self.sample.n_rows):
            weight = self.sample.weights[row]
            square = p.saving[row] * max(1 - weight / p.totals[p.labels[row]], 0.0)
            sse += weight * square
            total += weight * p.saving[row]
            chain.cumulative[row] = total
            chain.utilities[p.labels[row]] += weight * (p.rival[row] - square)
        chain.sse = sse
        memcpy(chain.kept, p.sums, p.size)
        p.work += 8 * self.sample.n_rows

    cdef int32_t draw_cluster(self, Chain* chain) noexcept nogil:
        """The least useful of a few, or of more while its loss outweighs all there is to gain."""
        cdef Py_ssize_t k = self.sample.n_clusters, draw
        cdef int32_t best = <int32_t>(next_uniform(&chain.random) * k), other
        cdef double share = next_uniform(&chain.random)
        for draw in range(k):
            if draw + 1 > share * share * TOURNAMENT * k and chain.utilities[best] < chain.sse:
                break
            other = <int32_t>(next_uniform(&chain.random) * k)
            if chain.utilities[other] < chain.utilities[best]:
                best = other
        return best

    cdef Py_ssize_t draw_row(self, Chain* chain) noexcept nogil:
        """A row, in proportion to its share of the SSE."""
        cdef Py_ssize_t n = self.sample.n_rows
        cdef double target = next_uniform(&chain.random) * chain.cumulative[n - 1]
        return first_above(chain.cumulative, n, target)
