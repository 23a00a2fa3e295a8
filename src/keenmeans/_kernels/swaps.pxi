# Swap search (after Fränti 2018): move one centre onto a row, let single-row moves settle, and
# keep the result if the SSE fell. Independent chains run side by side; their number is the
# caller's choice, never the thread count.

cdef double LEAST_GAIN = 1e-7  # of the SSE: less is neither kept nor pursued
# On the literature's instances, a quarter to four times these values did about as well.
cdef double HOPE = 4  # a trial ends once it trails by this many times its last sweep's gain
cdef double TOURNAMENT = 0.5  # most clusters, as a share, of which the least useful is moved
cdef double LONGEST_SETTLE = 1e8  # cycles; Ctrl-C is not heard within one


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


cdef inline Py_ssize_t chain_bytes(Py_ssize_t n, Py_ssize_t d, Py_ssize_t k) noexcept nogil:
    return 2 * partition_bytes(n, d, k) + round_up(8 * (n + k), 64)


cdef void set_up_chain(
    Chain* chain, const Sample* sample, uint64_t seed, char* room
) noexcept nogil:
    cdef Py_ssize_t size = partition_bytes(sample.n_rows, sample.n_columns, sample.n_clusters)
    set_up_partition(&chain.now, sample, room)
    chain.kept, chain.cumulative = room + size, <double*>(room + 2 * size)
    chain.utilities = chain.cumulative + sample.n_rows
    chain.random = seed


cdef void keep_chain(const Sample* sample, Chain* chain) noexcept nogil:
    cdef Partition* p = &chain.now
    cdef Py_ssize_t row
    cdef double total = 0, sse = 0, weight, square
    memset(chain.utilities, 0, 8 * sample.n_clusters)
    for row in range(sample.n_rows):
        weight = sample.weights[row]
        square = p.saving[row] * max(1 - weight / p.totals[p.labels[row]], 0.0)
        sse += weight * square
        total += weight * p.saving[row]
        chain.cumulative[row] = total
        chain.utilities[p.labels[row]] += weight * (p.rival[row] - square)
    chain.sse = sse
    memcpy(chain.kept, p.sums, p.size)
    p.work += 8 * sample.n_rows


cdef void accept_chain(const Sample* sample, Chain* chain) noexcept nogil:
    """Measure every row afresh, as rivals only ever fall, and keep the partition."""
    cdef Partition* p = &chain.now
    cdef Py_ssize_t i
    for i in range(sample.n_rows):
        p.rival[i] = INFINITY
    for i in range(sample.n_clusters):
        mark_changed(p, i)
    measure_changed(sample, p)
    keep_chain(sample, chain)
    chain.failures = 0


cdef bint settle_chain(const Sample* sample, Chain* chain, bint may_give_up) noexcept nogil:
    """Sweep until little is gained. Return whether the SSE ends clearly lower."""
    cdef double gain, least = LEAST_GAIN * chain.sse
    cdef double deadline = chain.now.work + LONGEST_SETTLE
    cdef bint hopeless
    cdef int _count
    for _count in range(MOST_SWEEPS):
        gain = sweep(sample, &chain.now)
        hopeless = may_give_up and chain.now.excess > HOPE * gain
        if gain <= least or hopeless or chain.now.work > deadline:
            break
    return chain.now.excess < -10 * least


cdef int32_t draw_cluster(const Sample* sample, Chain* chain) noexcept nogil:
    """The least useful of a few, or of more while its loss outweighs all there is to gain."""
    cdef Py_ssize_t k = sample.n_clusters, draw
    cdef int32_t best = <int32_t>(next_uniform(&chain.random) * k), other
    cdef double share = next_uniform(&chain.random)
    for draw in range(k):
        if draw + 1 > share * share * TOURNAMENT * k and chain.utilities[best] < chain.sse:
            break
        other = <int32_t>(next_uniform(&chain.random) * k)
        if chain.utilities[other] < chain.utilities[best]:
            best = other
    return best


cdef Py_ssize_t draw_row(const Sample* sample, Chain* chain) noexcept nogil:
    """A row, in proportion to its share of the SSE."""
    cdef Py_ssize_t n = sample.n_rows
    cdef double target = next_uniform(&chain.random) * chain.cumulative[n - 1]
    return first_above(chain.cumulative, n, target)


cdef void try_swap(const Sample* sample, Chain* chain) noexcept nogil:
    cdef Partition* p = &chain.now
    cdef int32_t cluster = draw_cluster(sample, chain)
    cdef Py_ssize_t row = draw_row(sample, chain), panel, i, count = 0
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
        if settle_chain(sample, chain, True):
            accept_chain(sample, chain)
            return
    memcpy(p.sums, chain.kept, p.size)
    memset(p.is_changed, 0, sample.n_clusters)
    p.n_changed = 0
    p.work += 200 + p.size / 24.0
    chain.failures += 1


cdef void try_swaps(
    const Sample* sample, Chain* chain, double deadline, Py_ssize_t patience
) noexcept nogil:
    while chain.now.work < deadline and chain.failures < patience:
        try_swap(sample, chain)


cdef Table dense_copy(const Table* table, double* room) noexcept nogil:
    cdef Table copy = table_of(room, table.n_rows, table.n_columns)
    cdef Py_ssize_t row
    for row in range(table.n_rows):
        read_row(table, row, room + row * table.n_columns)
    copy.weights = table.weights
    return copy


@cython.final
cdef class SwapSearch(Job):
    """Needs positive weights, and labels that leave no cluster empty."""

    cdef Sample sample
    cdef Chain* chains
    cdef Py_ssize_t n_chains, patience
    cdef double deadline

    def __init__(self, Data data, Py_ssize_t n_clusters, const int64_t[::1] seeds):
        self.n_threads, self.n_chains = data.n_threads, seeds.shape[0]
        cdef Py_ssize_t n = data.table.n_rows, d = data.table.n_columns
        cdef Py_ssize_t padded = round_up(d, MOST_LANES), size = chain_bytes(n, d, n_clusters)
        cdef double* origin = <double*>self.reserve_zeros(16 * padded)
        cdef double unit = unit_for(find_origin(&data.table, origin, origin + padded))
        cdef Frame frame = Frame(FLOAT32, d, d, origin, NULL, unit)
        cdef Table table = data.table
        if table.starts:
            table = dense_copy(&data.table, <double*>self.reserve(8 * n * d))
        self.sample = Sample(n, d, n_clusters, NULL, NULL, False)
        copy_rows(&self.sample, &table, &frame, NULL, self.reserve(sample_bytes(n, d)))
        self.chains = <Chain*>self.reserve_zeros(self.n_chains * sizeof(Chain))
        for index in range(self.n_chains):
            set_up_chain(&self.chains[index], &self.sample, seeds[index], <char*>self.reserve(size))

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
        keep_chain(&self.sample, chain)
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
                accept_chain(&self.sample, chain)
                settle_chain(&self.sample, chain, False)
                accept_chain(&self.sample, chain)
                chain.started = True
            try_swaps(&self.sample, chain, self.deadline, self.patience)
