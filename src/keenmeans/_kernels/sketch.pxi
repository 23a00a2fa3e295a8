# 2-means on a sample of one cluster. It only proposes two centres, so it may be inexact; but it
# fuses nothing, and sums in the same order for all vector widths.

# A half with less of the weight is summed afresh, as the rows that left it may have swamped it.
cdef double SWAMPED_HALF = 2.0 ** -20
cdef double CLEAR_LEAD = 1 + 2.0 ** -16  # so that rounding does not choose between equal starts

cdef enum:
    SKETCH_VECTORS = 11  # of float64, in a Sketch


cdef struct HalvingPlan:
    # _algorithms/halving.py explains these.
    double sample_rows, sample_share, most_sample_rows
    double heat_rows, heat_share, most_heat_rows
    Py_ssize_t starts, heat_iterations, most_iterations, uneven_iterations
    double final_passes, noise, momentum, far, far_share, tol
    bint by_distance


cdef struct Picks:
    Py_ssize_t count
    Py_ssize_t* places
    double* weights


cdef struct Sketch:
    # Dense rows are float32 offsets from the cluster's centre, times `unit`. Sparse rows are read
    # in place, and the columns that they use are numbered anew, which keeps centres short.
    const Table* table
    void* listener  # the Job that looks for Ctrl-C, or NULL
    Py_ssize_t width  # of the vectors; whole blocks of PARTIAL_SUMS
    double unit
    double sweep_cycles  # a row
    const double* center
    Picks sample  # of the table's rows
    Picks heat  # of the sample's places
    double* gaps
    double* odds
    uint8_t* sides
    float* copies  # of the first `n_copies` rows. The others are converted at each use.
    Py_ssize_t n_copies
    float* spare_row
    float* narrow_normal
    int32_t* numbers  # by column, or -1
    int32_t* used
    Py_ssize_t n_used
    double* pair  # two vectors, as are the next three
    double* before
    double* best
    double* sums
    double* total
    double* normal
    double* middle


cdef void convert_to_sketch(const Sketch* sketch, Py_ssize_t place, float* out) noexcept nogil:
    cdef const char* values = dense_row(sketch.table, sketch.sample.places[place])
    cdef Py_ssize_t at, block, d = sketch.table.n_columns
    cdef const vd* center = <const vd*>sketch.center
    cdef Kind kind = sketch.table.kind
    cdef vd unit = splat_double(sketch.unit)
    for block in range(d // LANES):
        at = block * LANES
        (<vf*>out)[block] = narrow(
            (doubles_at(values, kind, at) - center[2 * block]) * unit,
            (doubles_at(values, kind, at + DOUBLE_LANES) - center[2 * block + 1]) * unit,
        )
    for block in range(d // LANES, sketch.width // LANES):
        (<vf*>out)[block] = splat(0)
    for at in range(d - d % LANES, d):
        out[at] = <float>((value_at(values, kind, at) - sketch.center[at]) * sketch.unit)


cdef inline const float* sketch_row(const Sketch* sketch, Py_ssize_t place) noexcept nogil:
    if place < sketch.n_copies:
        return sketch.copies + place * sketch.width
    convert_to_sketch(sketch, place, sketch.spare_row)
    return sketch.spare_row


cdef inline float sketch_product(const float* a, const float* b, Py_ssize_t width) noexcept nogil:
    """Column c goes to partial sum c mod 16; the sums are folded in halves."""
    cdef vf sums[PARTIAL_SUMS]
    cdef Py_ssize_t block, part, stage, half, n_parts = PARTIAL_SUMS // LANES
    for part in range(n_parts):
        sums[part] = (<const vf*>a)[part] * (<const vf*>b)[part]
    for block in range(1, width // PARTIAL_SUMS):
        for part in range(n_parts):
            sums[part] += (<const vf*>a)[block * n_parts + part] * (
                (<const vf*>b)[block * n_parts + part]
            )
    for stage in range(first_bit(n_parts)):
        half = (n_parts // 2) >> stage
        for part in range(half):
            sums[part] += sums[part + half]
    cdef vf last = sums[0]
    cdef float* lanes = <float*>&last
    for stage in range(first_bit(LANES)):
        half = (LANES // 2) >> stage
        for part in range(half):
            lanes[part] += lanes[part + half]
    return lanes[0]


cdef inline double along_normal(const Sketch* sketch, Py_ssize_t place) noexcept nogil:
    cdef const Table* table = sketch.table
    if not table.starts:
        return sketch_product(sketch_row(sketch, place), sketch.narrow_normal, sketch.width)
    cdef Py_ssize_t at, row = sketch.sample.places[place]
    cdef double total = 0
    for at in range(table.starts[row], table.starts[row + 1]):
        total += (
            entry_at(table, at)
            * sketch.normal[sketch.numbers[table.columns[at]]]
        )
    return total


cdef void add_from_sketch(
    const Sketch* sketch, Py_ssize_t place, double weight, double* sums
) noexcept nogil:
    cdef const Table* table = sketch.table
    cdef Py_ssize_t at, row = sketch.sample.places[place]
    if table.starts:
        for at in range(table.starts[row], table.starts[row + 1]):
            sums[sketch.numbers[table.columns[at]]] += (
                entry_at(table, at) * weight
            )
    else:
        add_values_as(
            <const char*>sketch_row(sketch, place), FLOAT, round_up(table.n_columns, DOUBLE_LANES),
            splat_double(1), splat_double(weight), sums,
        )


cdef void narrow_the_normal(Sketch* sketch) noexcept nogil:
    cdef Py_ssize_t at
    if not sketch.table.starts:
        for at in range(sketch.width):
            sketch.narrow_normal[at] = <float>sketch.normal[at]


cdef void pick_rows(
    Picks* out,
    const Py_ssize_t* rows,
    const double* weights,
    const double* gaps,
    Py_ssize_t count,
    double weight,
    double error,
    double size,
    uint64_t* random,
) noexcept nogil:
    """At most size + 1 places: half by weight and half by squared distance, which keeps rare far
    rows (a lightweight coreset: Bachem, Lucic and Krause 2018). Their weights add up to about 1.
    """
    cdef Py_ssize_t place, hits, drawn = 0, n_picked = 0
    cdef double own = 1, chance, total = 0, target = next_uniform(random)
    cdef double per_weight = size / 2 / max(weight, 1e-300)
    cdef double per_cost = size / 2 / max(error, 1e-300)
    for place in range(count):
        if weights:
            own = weights[rows[place] if rows else place]
        chance = own * per_weight + own * gaps[place] * per_cost
        if count <= size or not chance < 1:
            hits, chance = 1, 1
        else:  # one draw falls in each unit of the running chance
            total += chance
            if not total > target:
                continue
            hits = 0
            while total > target:
                hits, drawn = hits + 1, drawn + 1
                target = drawn + next_uniform(random)
        if own > 0 and n_picked <= size:
            out.places[n_picked], out.weights[n_picked] = place, own / weight * hits / chance
            n_picked += 1
    out.count = n_picked


cdef void load_sketch(Sketch* sketch, double longest, Py_ssize_t room) noexcept nogil:
    """Make the sample ready, with `room` bytes for copies."""
    cdef const Table* table = sketch.table
    cdef const Py_ssize_t* rows = sketch.sample.places
    cdef Py_ssize_t place, at, count = sketch.sample.count
    if table.starts:
        for at in range(sketch.n_used):
            sketch.numbers[sketch.used[at]] = -1
        sketch.n_used, sketch.unit = 0, 1
        for place in range(count):
            for at in range(table.starts[rows[place]], table.starts[rows[place] + 1]):
                if sketch.numbers[table.columns[at]] < 0:
                    sketch.numbers[table.columns[at]] = sketch.n_used
                    sketch.used[sketch.n_used] = table.columns[at]
                    sketch.n_used += 1
        sketch.width = round_up(sketch.n_used, PARTIAL_SUMS)
        return
    sketch.width, sketch.unit = round_up(table.n_columns, PARTIAL_SUMS), unit_for(longest)
    sketch.n_copies = min(count, room // (4 * sketch.width))
    for place in range(sketch.n_copies):
        if place + ROW_LOOKAHEAD < count:
            prefetch_row(table, rows[place + ROW_LOOKAHEAD])
        convert_to_sketch(sketch, place, sketch.copies + place * sketch.width)


cdef inline Py_ssize_t place_in(
    const Sketch* sketch, const Picks* picks, Py_ssize_t i
) noexcept nogil:
    return picks.places[i] if picks == &sketch.heat else i


cdef void sum_half(Sketch* sketch, const Picks* picks, int side, double* sums) noexcept nogil:
    cdef Py_ssize_t i
    memset(sums, 0, 8 * sketch.width)
    for i in range(picks.count):
        if sketch.sides[i] == side:
            add_from_sketch(sketch, place_in(sketch, picks, i), picks.weights[i], sums)


cdef void sum_picks(Sketch* sketch, const Picks* picks) noexcept nogil:
    memset(sketch.sides, 0, picks.count)
    sum_half(sketch, picks, 0, sketch.total)


cdef double descend_sketch(
    Sketch* sketch, const Picks* picks, Py_ssize_t iterations, double tolerance, double momentum
) except -1 nogil:
    """Lloyd's iterations from `pair`, given `total`. Return the SSE that the split saves.

    Rows are labelled by where the centres are heading, and only those that change sides are summed.
    """
    cdef Py_ssize_t _iteration, i, at, place, n_moved, width = sketch.width
    cdef double* pair = sketch.pair
    cdef double* before = sketch.before
    cdef double* sums = sketch.sums
    cdef double first, second, threshold, own, left, right, saved = 0
    cdef int side
    memset(sketch.sides, 0, picks.count)
    memset(sums + width, 0, 8 * width)
    memcpy(before, pair, 16 * width)
    for _iteration in range(iterations):
        for at in range(width):
            first = pair[at] + momentum * (pair[at] - before[at])
            second = pair[width + at] + momentum * (pair[width + at] - before[width + at])
            sketch.normal[at], sketch.middle[at] = second - first, (first + second) / 2
        narrow_the_normal(sketch)
        threshold = weighted_sum(sketch.normal, sketch.middle, width)
        left, right, n_moved = 0, 0, 0
        for i in range(picks.count):
            place, own = place_in(sketch, picks, i), picks.weights[i]
            side = along_normal(sketch, place) > threshold
            left, right = left + own * (1 - side), right + own * side
            if side != sketch.sides[i]:
                sketch.sides[i], n_moved = side, n_moved + 1
                add_from_sketch(sketch, place, own if side else -own, sums + width)
        if sketch.listener:
            (<Job>sketch.listener).spend(picks.count * sketch.sweep_cycles + width)
        if not (n_moved and min(left, right) > 1e-300):
            break
        if right < SWAMPED_HALF * left:
            sum_half(sketch, picks, 1, sums + width)
        for at in range(width):
            sums[at] = sketch.total[at] - sums[width + at]
        if left < SWAMPED_HALF * right:
            sum_half(sketch, picks, 0, sums)
        memcpy(before, pair, 16 * width)
        first, second = 1 / left, 1 / right
        for at in range(width):
            pair[at], pair[width + at] = sums[at] * first, sums[width + at] * second
        saved = left * right / (left + right) * point_distance(pair, pair + width, width)
        if point_distance(pair, before, 2 * width) <= tolerance:
            break
    return saved


cdef void seed_half(
    Sketch* sketch, const double* odds, uint64_t* random, double* center
) noexcept nogil:
    """Put a centre on a row of the heat, drawn by its odds."""
    cdef Py_ssize_t i = 0, count = sketch.heat.count
    cdef double left = next_uniform(random) * weighted_sum(odds, NULL, count) - odds[0]
    while left >= 0 and i + 1 < count:
        i += 1
        left -= odds[i]
    memset(center, 0, 8 * sketch.width)
    add_from_sketch(sketch, sketch.heat.places[i], 1, center)


cdef void seed_sketch(Sketch* sketch, bint by_distance, uint64_t* random) noexcept nogil:
    """Two rows of the heat that differ, if any do. `gaps` must hold their squared lengths."""
    cdef Py_ssize_t i, width = sketch.width
    cdef const Picks* heat = &sketch.heat
    cdef double gap, square
    seed_half(sketch, heat.weights, random, sketch.pair)
    if not by_distance:
        seed_half(sketch, heat.weights, random, sketch.pair + width)
        if memcmp(sketch.pair, sketch.pair + width, 8 * width):
            return
    memcpy(sketch.normal, sketch.pair, 8 * width)
    narrow_the_normal(sketch)
    square = point_distance(sketch.pair, NULL, width)
    for i in range(heat.count):
        gap = sketch.gaps[i] + square - 2 * along_normal(sketch, heat.places[i])
        sketch.odds[i] = heat.weights[i] * max(gap, 0.0)
    seed_half(sketch, sketch.odds, random, sketch.pair + width)


cdef double square_in_sketch(const Sketch* sketch, Py_ssize_t place) noexcept nogil:
    if sketch.table.starts:
        return squared_length(sketch.table, sketch.sample.places[place], NULL)
    return sketch.gaps[place] * sketch.unit * sketch.unit


cdef inline double sample_size(const HalvingPlan* plan, Py_ssize_t count) noexcept nogil:
    return min(plan.sample_rows + plan.sample_share * count, plan.most_sample_rows)


cdef inline double heat_size(const HalvingPlan* plan, Py_ssize_t count) noexcept nogil:
    return min(plan.heat_rows + plan.heat_share * count, plan.most_heat_rows)


cdef int halve_sketch(
    Sketch* sketch, const HalvingPlan* plan, Py_ssize_t count, double variance, uint64_t* random
) except -1 nogil:
    """Starts compete on a part of the sample of `count` rows, and the best goes on with it all."""
    cdef Picks* sample = &sketch.sample
    cdef Picks* heat = &sketch.heat
    cdef Py_ssize_t i, start, width = sketch.width
    cdef double far = 0, saved, most_saved = -1
    cdef double error = weighted_sum(sketch.gaps, sample.weights, sample.count)
    for i in range(sample.count):
        far += sketch.gaps[i] * sample.weights[i] * (sketch.gaps[i] > plan.far * variance)
    cdef bint uneven = far > plan.far_share * variance
    pick_rows(
        heat, NULL, sample.weights, sketch.gaps, sample.count,
        weighted_sum(sample.weights, NULL, sample.count), error, heat_size(plan, count), random,
    )
    for i in range(heat.count):
        sketch.gaps[i] = square_in_sketch(sketch, heat.places[i])
    sum_picks(sketch, heat)
    for start in range(plan.starts * (1 + uneven)):
        seed_sketch(sketch, plan.by_distance or start >= plan.starts, random)
        saved = descend_sketch(
            sketch, heat, plan.uneven_iterations if uneven else plan.heat_iterations, 0, 0
        )
        if start == 0 or saved > CLEAR_LEAD * most_saved:
            most_saved = saved
            memcpy(sketch.best, sketch.pair, 16 * width)
    memcpy(sketch.pair, sketch.best, 16 * width)
    sum_picks(sketch, sample)
    if uneven:
        descend_sketch(sketch, sample, plan.uneven_iterations, 0, 0)
    else:
        descend_sketch(
            sketch,
            sample,
            min(plan.most_iterations, <Py_ssize_t>(plan.final_passes * count / sample.count)),
            variance * sketch.unit * sketch.unit
            * (plan.tol / sketch.table.n_columns + plan.noise / sample.count),
            plan.momentum,
        )
    return 0


cdef void read_sketch(const Sketch* sketch, int side, double* out) noexcept nogil:
    """Write one of the centres in the table's terms."""
    cdef const double* center = sketch.pair + side * sketch.width
    cdef double undo = 1 / sketch.unit
    cdef Py_ssize_t at
    if sketch.table.starts:
        memset(out, 0, 8 * sketch.table.n_columns)
        for at in range(sketch.n_used):
            out[sketch.used[at]] = center[at]
    else:
        for at in range(sketch.table.n_columns):
            out[at] = sketch.center[at] + center[at] * undo


cdef int reserve_sketch(
    Sketch* sketch, Buffers owner, const Table* table, const HalvingPlan* plan
) except -1:
    cdef Py_ssize_t d = table.n_columns, width = round_up(d, PARTIAL_SUMS)
    cdef Py_ssize_t size = min(<Py_ssize_t>sample_size(plan, table.n_rows), table.n_rows) + 1
    cdef Py_ssize_t few = min(<Py_ssize_t>heat_size(plan, table.n_rows) + 1, size)
    cdef double* vectors = <double*>owner.reserve(
        (8 * SKETCH_VECTORS + 8) * width + 25 * size + 24 * few + THREAD_GAP
    )
    memset(sketch, 0, sizeof(Sketch))
    sketch.table = table
    sketch.pair, sketch.before, sketch.best = vectors, vectors + 2 * width, vectors + 4 * width
    sketch.sums, sketch.total = vectors + 6 * width, vectors + 8 * width
    sketch.normal, sketch.middle = vectors + 9 * width, vectors + 10 * width
    vectors += SKETCH_VECTORS * width
    if table.starts:
        sketch.numbers = <int32_t*>memset(vectors, -1, 4 * width)
        sketch.used = sketch.numbers + width
    else:
        sketch.spare_row, sketch.narrow_normal = <float*>vectors, <float*>vectors + width
    vectors += width
    sketch.sample = Picks(0, <Py_ssize_t*>vectors, vectors + size)
    sketch.gaps = vectors + 2 * size
    vectors += 3 * size
    sketch.heat = Picks(0, <Py_ssize_t*>vectors, vectors + few)
    sketch.odds, sketch.sides = vectors + 2 * few, <uint8_t*>(vectors + 3 * few)
    return 0
