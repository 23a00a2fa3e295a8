# Single-row moves (Hartigan and Wong 1979) on a small float32 working copy. Moving a row of
# weight w costs d^2 W / (W + w) in the cluster it joins and saves d^2 W / (W - w) in the one it
# leaves, which finds gains that Lloyd's nearest-centre rule cannot.
#
# These moves only propose centres, so float32 will do. They must be repeatable, though: each
# lane sums its columns in order, without fused multiply-add, whatever the vector width.

cdef float CLEARLY = 1 - 2.0 ** -16  # a move must beat float32 rounding
cdef int MOST_SWEEPS = 100
cdef float WORKING_LIMIT = 2.0 ** 40  # coordinates are clamped to this, so squares stay finite


cdef struct Sample:
    Py_ssize_t n_rows, n_columns, n_clusters
    const float* points  # panels of LANES rows, a vector per column
    const float* weights
    bint weighted


cdef struct Partition:
    # The arrays lie in one block, starting at `sums`, so that a copy saves them all.
    double* sums
    double* totals  # weight per cluster
    float* centers  # in panels, like the points
    float* masses  # `totals` again, for vectors
    int32_t* sizes
    int32_t* labels
    float* saving  # per row, by leaving its cluster
    float* rival  # per row, at most the least cost of joining another
    # Scratch.
    float* costs
    int32_t* suspects
    int32_t* changed  # clusters that rows have not been measured against since they changed
    uint8_t* is_changed
    Py_ssize_t n_changed
    Py_ssize_t size  # of the block
    double excess  # change in SSE since this was last zeroed
    double work  # estimated cycles so far, by shape alone


cdef inline Py_ssize_t partition_bytes(Py_ssize_t n, Py_ssize_t d, Py_ssize_t k) noexcept nogil:
    """The block and the scratch that follows it."""
    n, k = round_up(n, MOST_LANES), round_up(k, MOST_LANES)
    return round_up(k * (12 * d + 25) + 16 * n + 256, 64)


cdef void set_up_partition(Partition* p, const Sample* sample, void* room) noexcept nogil:
    """With every cluster empty."""
    cdef Py_ssize_t n = round_up(sample.n_rows, MOST_LANES), d = sample.n_columns
    cdef Py_ssize_t k = round_up(sample.n_clusters, MOST_LANES)
    p.size = k * (12 * d + 16) + 12 * n
    p.sums = <double*>memset(room, 0, partition_bytes(n, d, k))
    p.totals = p.sums + k * d
    p.centers = <float*>(p.totals + k)
    p.masses = p.centers + k * d
    p.sizes = <int32_t*>(p.masses + k)
    p.labels = p.sizes + k
    p.saving = <float*>(p.labels + n)
    p.rival = p.saving + n
    p.costs = p.rival + n
    p.suspects = <int32_t*>(p.costs + k)
    p.changed = p.suspects + n + 2 * MOST_LANES
    p.is_changed = <uint8_t*>(p.changed + k + 4)
    p.n_changed, p.excess, p.work = 0, 0, 0


cdef inline Py_ssize_t sample_bytes(Py_ssize_t n, Py_ssize_t d) noexcept nogil:
    return 4 * (round_up(n, MOST_LANES) * (d + 1) + MOST_LANES * MOST_LANES)


cdef double copy_rows(
    Sample* sample, const Table* table, const Frame* frame, const Py_ssize_t* rows, void* room
) noexcept nogil:
    """Fill a sample, whose shape is set, from the listed rows or with NULL from all. Its padding
    repeats the last row, without weight. Return the weight that counts as 1.
    """
    cdef Py_ssize_t n = sample.n_rows, d = sample.n_columns, padded = round_up(n, MOST_LANES)
    cdef Py_ssize_t listed[2 * MOST_LANES]
    cdef Py_ssize_t panel, i, at
    cdef float* weights = <float*>room
    cdef vf* columns
    cdef double heaviest = 0 if table.weights else 1
    sample.weights, sample.points = weights, weights + padded
    sample.weighted = table.weights != NULL
    for i in range(table.n_rows if table.weights else 0):
        heaviest = max(heaviest, table.weights[i])
    for i in range(padded):
        weights[i] = i < n
    for i in range(n if table.weights else 0):
        weights[i] = <float>max(table.weights[rows[i] if rows else i] / heaviest, 1e-9)
    for panel in range(padded // LANES):
        for i in range(LANES):
            at = min(panel * LANES + i, n - 1)
            listed[i] = listed[LANES + i] = rows[at] if rows else at
        columns = <vf*>sample.points + panel * d
        load_columns(frame, table, listed, columns)
        for at in range(d):
            columns[at] = lower(higher(columns[at], splat(-WORKING_LIMIT)), splat(WORKING_LIMIT))
    return heaviest


cdef inline Py_ssize_t lane_offset(Py_ssize_t index, Py_ssize_t d) noexcept nogil:
    """Where a point's first column is in its panels; the others follow LANES apart."""
    return index // LANES * LANES * d + index % LANES


cdef inline void mark_changed(Partition* p, int32_t cluster) noexcept nogil:
    if not p.is_changed[cluster]:
        p.is_changed[cluster] = 1
        p.changed[p.n_changed] = cluster
        p.n_changed += 1


cdef inline void transfer(
    const Sample* sample, Partition* p, Py_ssize_t row, int32_t cluster, int sign
) noexcept nogil:
    """Add a row to a cluster, or with sign -1 take it out."""
    cdef Py_ssize_t at, d = sample.n_columns
    cdef const float* point = sample.points + lane_offset(row, d)
    cdef float* center = p.centers + lane_offset(cluster, d)
    cdef double* sums = p.sums + cluster * d
    cdef double weight = sign * sample.weights[row]
    p.sizes[cluster] += sign
    p.totals[cluster] += weight
    mark_changed(p, cluster)
    if p.sizes[cluster] == 0:
        p.totals[cluster] = p.masses[cluster] = 0
        memset(sums, 0, 8 * d)
        return
    p.masses[cluster] = <float>p.totals[cluster]
    cdef double inverse = 1 / p.totals[cluster]
    for at in range(d):
        sums[at] += weight * point[at * LANES]
        center[at * LANES] = <float>(sums[at] * inverse)
    p.labels[row] = cluster
    p.work += 10 + 2 * d


cdef inline float saving_of(float square, float mass, float weight, int32_t size) noexcept nogil:
    return square * mass / max(mass - weight, mass * <float>1e-6) if size > 1 else 0


cdef float price_row(const Sample* sample, Partition* p, Py_ssize_t row) noexcept nogil:
    """Fill `costs` with the cost of joining each other cluster; return the saving by leaving."""
    cdef Py_ssize_t d = sample.n_columns, at, panel, own = p.labels[row]
    cdef const float* point = sample.points + lane_offset(row, d)
    cdef const vf* centers
    cdef vf* costs = <vf*>p.costs
    cdef vf gap, even, odd, weight = splat(sample.weights[row])
    cdef Py_ssize_t n_panels = ceil_div(sample.n_clusters, LANES)
    for panel in range(n_panels):
        centers, even, odd = <const vf*>p.centers + panel * d, splat(0), splat(0)
        for at in range(d // 2):
            gap = splat(point[2 * at * LANES]) - centers[2 * at]
            even += gap * gap
            gap = splat(point[(2 * at + 1) * LANES]) - centers[2 * at + 1]
            odd += gap * gap
        if d % 2:
            gap = splat(point[(d - 1) * LANES]) - centers[d - 1]
            even += gap * gap
        costs[panel] = even + odd
    cdef float saving = saving_of(p.costs[own], p.masses[own], sample.weights[row], p.sizes[own])
    cdef vf mass
    for panel in range(n_panels):
        mass = (<const vf*>p.masses)[panel]
        gap = pick(less(splat(0), mass), costs[panel] * mass / (mass + weight), splat(INFINITY))
        costs[panel] = pick(same(lane_numbers(panel), splat_int(own)), splat(INFINITY), gap)
    p.work += 50 + ceil_div(sample.n_clusters, 16) * (8 + d)
    return saving


cdef inline vi lane_numbers(Py_ssize_t panel) noexcept nogil:
    return (<const vi*>LANE_NUMBERS)[0] + splat_int(panel * LANES)


cdef inline int32_t cheapest(const Sample* sample, const Partition* p) noexcept nogil:
    """The first cluster with the least of `costs`."""
    cdef const vf* costs = <const vf*>p.costs
    cdef vf least = costs[0]
    cdef Py_ssize_t panel
    cdef unsigned found
    for panel in range(1, ceil_div(sample.n_clusters, LANES)):
        least = lower(least, costs[panel])
    least = splat(lowest(least))
    for panel in range(ceil_div(sample.n_clusters, LANES)):
        found = bits(less(least, costs[panel])) ^ all_lanes()
        if found:
            return panel * LANES + first_bit(found)
    return 0


cdef inline void move_row(
    const Sample* sample, Partition* p, Py_ssize_t row, int32_t cluster, float change
) noexcept nogil:
    transfer(sample, p, row, p.labels[row], -1)
    transfer(sample, p, row, cluster, 1)
    p.excess += <double>change * sample.weights[row]


cdef void examine(const Sample* sample, Partition* p, Py_ssize_t row, bint evict) noexcept nogil:
    """Move a row to its cheapest other cluster if that gains, or if it must leave."""
    cdef float saving = price_row(sample, p, row)
    cdef int32_t target = cheapest(sample, p)
    p.saving[row] = saving
    if p.costs[target] < (INFINITY if evict else saving * CLEARLY):
        move_row(sample, p, row, target, p.costs[target] - saving)
        p.costs[target] = INFINITY
        target = cheapest(sample, p)
    p.rival[row] = p.costs[target]


cdef inline void square_tile(
    const Sample* sample, Py_ssize_t panel, const float** centers, vf* squares
) noexcept nogil:
    """The squared distances from a panel's rows to four points, which lie in panels too."""
    cdef const vf* points = <const vf*>sample.points + panel * sample.n_columns
    cdef Py_ssize_t at, i
    cdef vf gap
    for i in range(4):
        squares[i] = splat(0)
    for at in range(sample.n_columns):
        for i in range(4):
            gap = points[at] - splat(centers[i][at * LANES])
            squares[i] += gap * gap


cdef inline void measure_tile(
    const Sample* sample, Partition* p, const int32_t* clusters, bint weighted
) noexcept nogil:
    """Update every row's saving and rival for four changed clusters."""
    cdef Py_ssize_t d = sample.n_columns, panel, i
    cdef const float* centers[4]
    cdef float joins[4]
    cdef float leaves[4]
    cdef vf squares[4]
    cdef vf saving, rival, mass, weight, cost
    cdef vm mine
    for i in range(4):
        centers[i] = p.centers + lane_offset(clusters[i], d)
        joins[i] = p.masses[clusters[i]] / (p.masses[clusters[i]] + 1)
        leaves[i] = saving_of(1, p.masses[clusters[i]], 1, p.sizes[clusters[i]])
    for panel in range(ceil_div(sample.n_rows, LANES)):
        square_tile(sample, panel, centers, squares)
        saving, rival = (<vf*>p.saving)[panel], (<vf*>p.rival)[panel]
        for i in range(4):
            mine = same((<vi*>p.labels)[panel], splat_int(clusters[i]))
            if weighted:
                mass, weight = splat(p.masses[clusters[i]]), (<const vf*>sample.weights)[panel]
                weight = pick(mine, higher(mass - weight, mass * splat(1e-6)), mass + weight)
                cost = squares[i] * mass / weight
            else:
                cost = squares[i] * pick(mine, splat(leaves[i]), splat(joins[i]))
            saving = pick(mine, cost, saving)
            rival = pick(mine, rival, lower(rival, cost))
        (<vf*>p.saving)[panel], (<vf*>p.rival)[panel] = saving, rival


cdef void measure_changed(const Sample* sample, Partition* p) noexcept nogil:
    cdef Py_ssize_t i, n_tiles = ceil_div(p.n_changed, 4)
    for i in range(p.n_changed, 4 * n_tiles):
        p.changed[i] = p.changed[0]
    for i in range(n_tiles):
        if sample.weighted:
            measure_tile(sample, p, p.changed + 4 * i, True)
        else:
            measure_tile(sample, p, p.changed + 4 * i, False)
    for i in range(p.n_changed):
        p.is_changed[p.changed[i]] = 0
    p.n_changed = 0
    p.work += 50 + (4 + n_tiles * (10 + 3.5 * sample.n_columns)) * sample.n_rows / 16.0


cdef double sweep(const Sample* sample, Partition* p) noexcept nogil:
    """Examine each row that might gain by moving. Return the drop in SSE."""
    cdef Py_ssize_t panel, i, count = 0
    cdef double before = p.excess
    cdef unsigned hopeful
    measure_changed(sample, p)
    for panel in range(ceil_div(sample.n_rows, LANES)):
        hopeful = bits(less((<vf*>p.rival)[panel], (<vf*>p.saving)[panel] * splat(CLEARLY)))
        count = list_lanes(hopeful, panel * LANES, p.suspects, count)
    for i in range(count):
        if p.suspects[i] < sample.n_rows:
            examine(sample, p, p.suspects[i], False)
    return before - p.excess
