# Swap search (after Fränti 2018): move one centre onto a row, let single-row moves settle, and
# keep the result if the SSE fell.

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


cdef void measure_afresh(const Sample* sample, Partition* p) noexcept nogil:
    """Rivals only ever fall, so a partition that is kept needs new ones."""
    cdef Py_ssize_t i
    for i in range(sample.n_rows):
        p.rival[i] = INFINITY
    for i in range(sample.n_clusters):
        mark_changed(p, i)
    measure_changed(sample, p)


cdef void accept_chain(const Sample* sample, Chain* chain) noexcept nogil:
    measure_afresh(sample, &chain.now)
    keep_chain(sample, chain)


cdef void restore_chain(const Sample* sample, Chain* chain) noexcept nogil:
    cdef Partition* p = &chain.now
    memcpy(p.sums, chain.kept, p.size)
    memset(p.is_changed, 0, sample.n_clusters)
    p.n_changed = 0
    p.work += 200 + p.size / 24.0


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


cdef bint try_swap(const Sample* sample, Chain* chain) noexcept nogil:
    """Return whether the chain's present partition has gained. What it kept is only read."""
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
    if p.sizes[cluster] or p.sizes[p.labels[row]] == 1:
        return False
    move_row(sample, p, row, cluster, -price_row(sample, p, row))
    return settle_chain(sample, chain, True)


cdef void try_swaps(
    const Sample* sample, Chain* chain, double deadline, Py_ssize_t patience
) noexcept nogil:
    cdef Py_ssize_t failures = 0
    while chain.now.work < deadline and failures < patience:
        if try_swap(sample, chain):
            accept_chain(sample, chain)
            failures = 0
        else:
            restore_chain(sample, chain)
            failures += 1
