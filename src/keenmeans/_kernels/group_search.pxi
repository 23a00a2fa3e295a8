# One small group on the float32 working copy: greedy k-means++, single-row moves, then swaps. That
# proposes a partition. Its float64 means are the centres, and the reference distance labels.

cdef enum:
    GROUP_ORIGIN_ROWS = 12  # a poor origin only costs digits, and their loss is noticed

# The working copy resolved the group if its SSE is this close to the exact inertia. Rounding alone
# leaves about 1e-7.
cdef double AGREEMENT = 1e-4


cdef struct Masses:
    # Each row's squared distance to its nearest seed. Row r adds that, weighted, to
    # sums[r % MOST_LANES], so the sums are the same for every vector width.
    float* squares
    float sums[MOST_LANES]
    double total


cdef inline Py_ssize_t search_bytes(Py_ssize_t n, Py_ssize_t d, Py_ssize_t k) noexcept nogil:
    cdef Py_ssize_t padded = round_up(d, MOST_LANES)
    return sample_bytes(n, d) + chain_bytes(n, d, k) + 32 * n + 16 * (k + 1) * (padded + 1) + 2048


cdef inline void total_masses(Masses* masses) noexcept nogil:
    cdef Py_ssize_t lane
    masses.total = 0
    for lane in range(MOST_LANES):
        masses.total += masses.sums[lane]


cdef Py_ssize_t draw_seed(
    const Sample* sample, const Masses* masses, uint64_t* random
) noexcept nogil:
    """A row in proportion to its mass: first one of the sums, then one of that sum's rows."""
    cdef double target = next_uniform(random) * masses.total
    cdef Py_ssize_t row = 0, chosen = 0
    cdef float mass
    while row < MOST_LANES - 1 and target >= masses.sums[row]:
        target -= masses.sums[row]
        row += 1
    while row < sample.n_rows and target >= 0:
        mass = masses.squares[row] * sample.weights[row]
        chosen = row if mass > 0 else chosen
        target -= mass
        row += MOST_LANES
    return chosen


cdef void try_seeds(
    const Sample* sample, const float* held, const float** seeds, Masses* trials
) noexcept nogil:
    """The masses that each of four seeds would leave."""
    cdef Py_ssize_t part, block, panel, i
    cdef vf squares[4]
    cdef vf sums[4]
    for part in range(MOST_LANES // LANES):
        for i in range(4):
            sums[i] = splat(0)
        for block in range(ceil_div(sample.n_rows, MOST_LANES)):
            panel = block * (MOST_LANES // LANES) + part
            square_tile(sample, panel, seeds, squares)
            for i in range(4):
                squares[i] = lower(squares[i], (<const vf*>held)[panel])
                (<vf*>trials[i].squares)[panel] = squares[i]
                sums[i] += squares[i] * (<const vf*>sample.weights)[panel]
        for i in range(4):
            (<vf*>trials[i].sums)[part] = sums[i]
    for i in range(4):
        total_masses(&trials[i])


cdef bint seed_chain(const Sample* sample, Chain* chain, char* room) noexcept nogil:
    """Label the rows by greedy k-means++ seeds. Return whether there were enough distinct rows."""
    cdef Py_ssize_t padded = round_up(sample.n_rows, MOST_LANES), d = sample.n_columns
    cdef Py_ssize_t n_tiles = 1 if sample.n_clusters < 21 else 2  # hold the usual 2 + log K trials
    cdef Py_ssize_t cluster, _tile, i, row = 0
    cdef const float* seeds[4]
    cdef Masses trials[4]
    cdef Masses held, best
    cdef vi* labels = <vi*>chain.now.labels
    for i in range(4):
        trials[i].squares = <float*>carve(&room, 4 * padded)
    held.squares, best.squares = <float*>carve(&room, 4 * padded), <float*>carve(&room, 4 * padded)
    memset(held.sums, 0, sizeof(held.sums))
    memset(best.sums, 0, sizeof(best.sums))
    for i in range(padded // LANES):
        (<vf*>held.squares)[i] = splat(2.0 ** 110)  # beyond any square; the first draw is by weight
        (<vf*>held.sums)[i % (MOST_LANES // LANES)] += (<vf*>sample.weights)[i] * splat(2.0 ** 110)
    total_masses(&held)
    for cluster in range(sample.n_clusters):
        if not held.total > 0:
            return False
        best.total = INFINITY
        for _tile in range(n_tiles if cluster else 1):
            for i in range(4):
                if cluster or not i:
                    row = draw_seed(sample, &held, &chain.random)
                seeds[i] = sample.points + lane_offset(row, d)
            try_seeds(sample, held.squares, seeds, trials)
            for i in range(4):
                if trials[i].total < best.total:
                    best, trials[i] = trials[i], best
        for i in range(padded // LANES):
            labels[i] = pick_int(
                less((<vf*>best.squares)[i], (<vf*>held.squares)[i]), splat_int(cluster), labels[i]
            )
        held, best = best, held
    chain.sse = held.total
    return True


cdef bint fill_clusters(const Sample* sample, Partition* p) noexcept nogil:
    """Enter each row in the cluster of its label. Return whether none stays empty."""
    cdef Py_ssize_t d = sample.n_columns, row, at, cluster
    cdef const float* point
    cdef float* center
    cdef double weight
    for row in range(sample.n_rows):
        cluster, weight = p.labels[row], sample.weights[row]
        point = sample.points + lane_offset(row, d)
        p.sizes[cluster] += 1
        p.totals[cluster] += weight
        p.rival[row] = INFINITY
        for at in range(d):
            p.sums[cluster * d + at] += weight * point[at * LANES]
    for cluster in range(sample.n_clusters):
        if not p.sizes[cluster]:
            return False
        p.masses[cluster], weight = <float>p.totals[cluster], 1 / p.totals[cluster]
        center = p.centers + lane_offset(cluster, d)
        for at in range(d):
            center[at * LANES] = <float>(p.sums[cluster * d + at] * weight)
        mark_changed(p, cluster)
    return True


cdef bint take_means(Group* group, char* room) noexcept nogil:
    """Centre each cluster on its mean. Rows are summed as offsets from the cluster's first, which
    is exact for repeats and keeps the digits under any offset. Return whether all are tame.
    """
    cdef const Table* table = &group.table
    cdef Py_ssize_t d = table.n_columns, k = group.n_clusters, padded = round_up(d, MOST_LANES)
    cdef double* firsts = <double*>memset(room, 0, 8 * k * (2 * padded + 1))
    cdef double* sums = firsts + k * padded
    cdef double* totals = sums + k * padded
    cdef Py_ssize_t row, cluster, part, at
    cdef double weight, mean
    cdef vd values
    for row in range(table.n_rows):
        cluster, weight = group.labels[row], weight_of(table, row)
        if not totals[cluster]:
            read_row(table, row, firsts + cluster * padded)
        totals[cluster] += weight
        for part in range(ceil_div(d, DOUBLE_LANES)):
            at = part * DOUBLE_LANES
            values = some_doubles_at(dense_row(table, row), table.kind, at, d - at)
            values -= (<vd*>(firsts + cluster * padded))[part]
            (<vd*>(sums + cluster * padded))[part] += values * splat_double(weight)
    for cluster in range(k):
        for at in range(d):
            mean = firsts[cluster * padded + at] + sums[cluster * padded + at] / totals[cluster]
            if not fabs(mean) <= LARGEST_IN_GROUP:
                return False
            group.centers[cluster * d + at] = as_center(group, mean)
    return True


cdef double working_error(
    const Group* group, const Frame* frame, const Partition* p
) noexcept nogil:
    """In the working copy, at least how far a centre lies from the true one, plus what rounding
    moved a point as long as that centre.
    """
    cdef Py_ssize_t d = frame.n_columns, cluster, at
    cdef double error = 0, drift, length, exact, working
    for cluster in range(group.n_clusters):
        drift = length = 0
        for at in range(d):
            exact = (group.centers[cluster * d + at] - frame.origin[at]) * frame.unit
            working = p.centers[lane_offset(cluster, d) + at * LANES]
            drift, length = drift + (exact - working) ** 2, length + exact ** 2
        if not sqrt(drift) + sqrt(length) < WORKING_LIMIT / 2:
            return INFINITY
        error = max(error, sqrt(drift) + 2.0 ** -22 * sqrt(length))
    return 2 * error + TINY


cdef void label_group(Group* group, const Frame* frame, const Partition* p) noexcept nogil:
    """Make the labels exact. A row keeps its own if the working copy proves the others farther."""
    cdef Points centers = Points(group.centers, group.n_clusters, NULL)
    cdef Py_ssize_t row, present = 0
    # A row's rival is at most its squared distance to any other centre there, but for rounding;
    # clamping a row only brings it nearer. For any t > 0,
    # (own + error)² <= (1 + t) own² + (1 + 1 / t) error².
    cdef double rounding = 1 + (frame.n_columns + 16) * 2.0 ** -22
    cdef double factor = (1 + 2.0 ** -10) * rounding * frame.unit * frame.unit
    cdef double margin = (1 + 2.0 ** 10) * rounding * working_error(group, frame, p) ** 2
    for row in range(group.table.n_rows):
        if weight_of(&group.table, row) > 0:
            present += 1
            group.distances[row] = distance(&group.table, row, &centers, group.labels[row])
            if group.distances[row] * factor + margin < p.rival[present - 1]:
                continue
        decide_in_group(group, row)


cdef Frame frame_of(const Table* table, char** room) noexcept nogil:
    cdef Py_ssize_t d = table.n_columns, padded = round_up(d, MOST_LANES)
    cdef double* origin = <double*>memset(carve(room, 16 * padded), 0, 8 * padded)
    cdef Table few = table[0]
    few.n_rows = min(table.n_rows, <Py_ssize_t>GROUP_ORIGIN_ROWS)
    few.row_stride *= table.n_rows // few.n_rows
    cdef double typical = find_origin(&few, origin, origin + padded)
    if typical == 0:  # mostly repeats, so the scale is in the other rows
        typical = find_origin(<Table*>table, origin, origin + padded)
    return Frame(FLOAT32, d, d, origin, NULL, unit_for(typical))


cdef bint search_group(
    Group* group, uint64_t seed, double swap_work, Py_ssize_t patience, char* room
) noexcept nogil:
    """Return whether the group is done; if not, float32 could not resolve it."""
    cdef const Table* table = &group.table
    cdef Py_ssize_t d = table.n_columns, k = group.n_clusters, n = 0, i
    cdef Py_ssize_t* present = <Py_ssize_t*>carve(&room, 8 * table.n_rows)
    for i in range(table.n_rows):
        present[n], group.labels[i] = i, 0
        n += weight_of(table, i) > 0
    if n < k:
        return False
    cdef Frame frame = frame_of(table, &room)
    if not frame.unit < LARGEST_IN_GROUP:
        return False
    cdef Sample sample = Sample(n, d, k, NULL, NULL, False)
    cdef void* copy = carve(&room, sample_bytes(n, d))
    cdef double heaviest = copy_rows(&sample, table, &frame, present, copy)
    cdef Chain chain
    set_up_chain(&chain, &sample, seed, <char*>carve(&room, chain_bytes(n, d, k)))
    if not (seed_chain(&sample, &chain, room) and fill_clusters(&sample, &chain.now)):
        return False
    settle_chain(&sample, &chain, False)
    accept_chain(&sample, &chain)
    if 1 < k < n:
        try_swaps(&sample, &chain, chain.now.work + swap_work, patience)
    for i in range(n):
        group.labels[present[i]] = chain.now.labels[i]
    if not take_means(group, room):
        return False
    label_group(group, &frame, &chain.now)
    cdef double expected = chain.sse * heaviest / frame.unit / frame.unit
    return total_group(group, <uint8_t*>room) and (
        group.inertia == 0 or fabs(group.inertia - expected) <= AGREEMENT * group.inertia
    )
