# One small group of one column, by the solver of intervals.pyx: on its sorted values, which gives
# the optimum, or on a histogram of them, which needs no sort.

from .intervals cimport Column, Cut, find_cut, solver_bytes

# On weighted token embeddings, these left the SSE 0.1% above the optimum for 128 values at K = 8,
# and 0.7% for 4,096 at K = 16.
cdef Py_ssize_t FEWEST_BINS = 8  # a cluster
cdef Py_ssize_t MOST_BINS = 16
cdef Py_ssize_t BIN_ROWS = 32  # that a bin gets, within those limits
cdef double BLUR = 0.1  # most error within the bins, as a share of that between them
cdef double LEAST_GAP = 1e-75  # between two centres; a closer pair's squares could underflow


cdef struct Mass:
    double value
    double weight


cdef struct Line:
    # A group's values, and equal bins from the least to the greatest.
    double* values
    int32_t* bins
    Py_ssize_t n_bins
    double low
    double width


cdef inline Py_ssize_t column_bytes(Py_ssize_t n, Py_ssize_t k) noexcept nogil:
    cdef Py_ssize_t most = max(n, MOST_BINS * k) + MOST_LANES
    return 64 * most + solver_bytes(most, k) + 32 * k + 1024


cdef bint read_line(const Group* group, Line* line, char** room) noexcept nogil:
    """Return whether the values are tame."""
    cdef Py_ssize_t n = group.table.n_rows, k = group.n_clusters, row, lane
    cdef double* values = <double*>carve(room, 8 * (n + 4))
    cdef int32_t* bins = <int32_t*>carve(room, 4 * n)
    cdef double lows[4]
    cdef double highs[4]
    cdef Table table = group.table
    if table.kind == FLOAT and table.row_stride == 4:
        for row in range(n):
            values[row] = (<const float*>table.values)[row]
    else:
        for row in range(n):
            values[row] = value_at(dense_row(&table, row), table.kind, 0)
    for lane in range(4):
        values[n + lane] = lows[lane] = highs[lane] = values[0]
    for row in range(ceil_div(n, 4)):
        for lane in range(4):
            lows[lane] = min(lows[lane], values[4 * row + lane])
            highs[lane] = max(highs[lane], values[4 * row + lane])
    cdef double low = min(lows[0], lows[1], lows[2], lows[3])
    cdef double high = max(highs[0], highs[1], highs[2], highs[3])
    if not (-LARGEST_IN_GROUP < low and high < LARGEST_IN_GROUP):
        return False
    cdef int32_t n_bins = min(max(n // BIN_ROWS, FEWEST_BINS * k), MOST_BINS * k)
    cdef double width = max(high - low, LEAST_GAP) / n_bins, density = 1 / width
    cdef int spoilt = 0
    for row in range(n):
        spoilt |= values[row] != values[row]
    if spoilt:
        return False
    for row in range(n):
        bins[row] = min(<int32_t>((values[row] - low) * density), n_bins - 1)
    line[0] = Line(values, bins, n_bins, low, width)
    return True


cdef Column count_bins(const Group* group, const Line* line, char** room) noexcept nogil:
    """The mean, less `low`, and the weight of each bin that has any."""
    cdef Mass* sums = <Mass*>memset(carve(room, 16 * line.n_bins), 0, 16 * line.n_bins)
    cdef double* means = <double*>carve(room, 16 * line.n_bins)
    cdef double* weights = means + line.n_bins
    cdef const double* given = group.table.weights
    cdef const double* values = line.values
    cdef const int32_t* bins = line.bins
    cdef Py_ssize_t i, count = 0
    cdef double weight, low = line.low
    cdef Mass* total
    for i in range(group.table.n_rows):
        weight, total = given[i] if given else 1, &sums[bins[i]]
        total[0] = Mass(total.value + weight * (values[i] - low), total.weight + weight)
    for i in range(line.n_bins):
        means[count], weights[count] = sums[i].value / sums[i].weight, sums[i].weight
        count += sums[i].weight > 0
    return Column(means, weights, count, True)


cdef Mass* sort_masses(Mass* masses, Mass* spare, Py_ssize_t n) noexcept nogil:
    """A stable merge sort by value. Return the buffer that ends sorted."""
    cdef Py_ssize_t run = 1, start, left, middle, right, stop, out
    cdef bint crossed
    while run < n:
        start = 0
        while start < n:
            middle, stop = min(start + run, n), min(start + 2 * run, n)
            left, right, out = start, middle, start
            while left < middle and right < stop:
                crossed = masses[right].value < masses[left].value
                spare[out] = masses[left + crossed * (right - left)]
                left, right, out = left + 1 - crossed, right + crossed, out + 1
            while out < stop:
                spare[out] = masses[left if left < middle else out]
                left, out = left + 1, out + 1
            start = stop
        masses, spare, run = spare, masses, 2 * run
    return masses


cdef Column sort_line(const Group* group, const Line* line, char** room) noexcept nogil:
    """The distinct values that have weight, and their total weights."""
    cdef Py_ssize_t n = group.table.n_rows, i, present = 0, count = 0
    cdef Mass* masses = <Mass*>carve(room, 32 * n)
    for i in range(n):
        masses[present] = Mass(line.values[i], weight_of(&group.table, i))
        present += masses[present].weight > 0
    cdef Mass* ascending = sort_masses(masses, masses + n, present)
    cdef double* values = <double*>(masses + n if ascending == masses else masses)
    cdef double* weights = values + n
    for i in range(present):
        if count and ascending[i].value == values[count - 1]:
            weights[count - 1] += ascending[i].weight
        else:
            values[count], weights[count] = ascending[i].value, ascending[i].weight
            count += 1
    return Column(values, weights, count, True)


cdef bint cut_column(
    Group* group, const Column* column, double low, Cut* cut, char* room
) noexcept nogil:
    """Centre the clusters on the best intervals, plus `low`. Return whether there are enough."""
    cdef Py_ssize_t k = group.n_clusters, cluster, i, _round
    cdef double mean, moment, weight
    cut.size = k
    if column.n_values < k:
        return False
    if column.n_values > k:
        find_cut(column, cut, room)
    else:
        cut.error = 0
        for i in range(k + 1):
            cut.edges[i] = i
    for cluster in range(cut.size):
        mean = column.values[cut.edges[cluster]]
        # The second round mends the digits lost where the first value lies far from the mean.
        for _round in range(2):
            moment = weight = 0
            for i in range(cut.edges[cluster], cut.edges[cluster + 1]):
                moment += column.weights[i] * (column.values[i] - mean)
                weight += column.weights[i]
            mean += moment / weight
        group.centers[cluster] = as_center(group, low + mean)
    return cut.size == k


cdef bint label_line(Group* group, const Line* line, char* room) noexcept nogil:
    """Make the labels exact. Return whether the centres are distinct.

    Along sorted centres the reference distance falls and then rises, so a centre that it puts
    strictly nearer than both neighbours is the nearest.
    """
    cdef Py_ssize_t k = group.n_clusters, i, label = 0
    cdef double* centers = <double*>carve(&room, 8 * (k + 2)) + 1
    cdef double* limits = <double*>carve(&room, 8 * k)
    cdef int32_t* firsts = <int32_t*>room
    cdef const double* values = line.values
    cdef const int32_t* bins = line.bins
    cdef int32_t* labels = group.labels
    cdef double* distances = group.distances
    cdef double value, own, rival
    memcpy(centers, group.centers, 8 * k)
    (centers - 1)[0], centers[k] = -INFINITY, INFINITY
    for i in range(k):
        limits[i] = (centers[i] + centers[i + 1]) / 2
        if not centers[i + 1] - centers[i] >= LEAST_GAP:
            return False
    for i in range(line.n_bins):
        while line.low + i * line.width > limits[label]:
            label += 1
        firsts[i] = label
    for i in range(group.table.n_rows):
        value, label = values[i], firsts[bins[i]]
        label += value > limits[label]
        own = value - centers[label]
        rival = min(value - centers[label - 1], centers[label + 1] - value)
        labels[i], distances[i] = label, own * own
        if not own * own < rival * fabs(rival):
            decide_in_group(group, i)
    return True


cdef bint solve_group(Group* group, bint optimal, char* room) noexcept nogil:
    """Return whether the group is done."""
    cdef Line line
    cdef Cut cut = Cut(<Py_ssize_t*>carve(&room, 8 * (group.n_clusters + 1)), 0, 0, 0)
    if not read_line(group, &line, &room):
        return False
    cdef char* rest = room
    cdef Column column
    cdef bint is_sharp = False
    cdef double weight = 0
    cdef Py_ssize_t i
    if not optimal or group.table.n_rows > 4 * line.n_bins:  # their penalty suits the values too
        column = count_bins(group, &line, &rest)
        for i in range(column.n_values):
            weight += column.weights[i]
        is_sharp = cut_column(group, &column, line.low, &cut, rest) and (
            weight * line.width * line.width / 12 <= BLUR * cut.error
        )
    if optimal or not is_sharp:
        cut.penalty = cut.penalty if is_sharp else 0
        column = sort_line(group, &line, &room)
        if not cut_column(group, &column, 0, &cut, room):
            return False
    return label_line(group, &line, room) and total_group(group, <uint8_t*>room)
