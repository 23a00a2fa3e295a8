# The search for the penalty whose best partition has a given number of intervals. The least error
# is convex in that number, so there is one, and finding it costs about the same for any number
# (Grønlund, Larsen, Mathiasen, Nielsen, Schneider and Song 2017, "Fast exact k-means, k-medians
# and Bregman divergence clustering in 1D").

# A penalty this many times the error would round away the digits that rank partitions.
cdef double DROWNING = 1024
# K intervals leave about this many times 1 / K² of the whole error: 1 on even data, and up to 2.7
# on normal data.
cdef double TYPICAL_ERROR = 2


cdef Py_ssize_t solver_bytes(Py_ssize_t n_values, Py_ssize_t size) noexcept nogil:
    return 8 * (5 * (n_values + 1) + size + 1)


cdef int measure_cut(const Column* column, Cut* cut) except -1 nogil:
    """Find the weighted squared error of the intervals about their means."""
    cdef const double* x = column.values
    cdef Py_ssize_t interval, i
    cdef Part part
    cut.error = 0
    for interval in range(cut.size):
        part = part_of(column.weights[cut.edges[interval]])
        for i in range(cut.edges[interval] + 1, cut.edges[interval + 1]):
            extend(&part, x[i] - x[i - 1], column.weights[i])
            look(i)
        cut.error += part.error
    return 0


cdef int penalized_cut(
    const Column* column, double penalty, Cut* cut, double* room
) except -1 nogil:
    """The partition of least error plus `penalty` an interval. Its edges lie in `room`."""
    cdef Py_ssize_t n = column.n_values, end = n, first = n, previous
    cdef Py_ssize_t* start = <Py_ssize_t*>(room + 4 * (n + 1))
    cdef Search search = Search(
        column.values, column.weights, n, penalty, room, start,
        room + (n + 1), room + 2 * (n + 1), room + 3 * (n + 1),
        PY_SSIZE_T_MIN if column.deaf else 0,
    )
    settle_ends(&search)
    # The path is written over the tail of `start`, which it has already passed.
    while end:
        previous = start[end]
        start[first] = end
        end = previous
        first -= 1
    start[first] = 0
    cut[0] = Cut(start + first, n - first, 0, penalty)
    return measure_cut(column, cut)


cdef inline void copy_cut(Cut* target, const Cut* source, Py_ssize_t most) noexcept nogil:
    """With the edges of at most so many intervals."""
    memcpy(target.edges, source.edges, sizeof(Py_ssize_t) * (min(source.size, most) + 1))
    target.size, target.error, target.penalty = source.size, source.error, source.penalty


cdef void splice(Cut* few, const Cut* many, Py_ssize_t size) noexcept nogil:
    """Give `few` so many intervals, by starting as `many` does and crossing over where an interval
    of one lies inside one of the other. If both are best for one penalty, the quadrangle inequality
    makes the result best for it too.
    """
    cdef Py_ssize_t extra = size - few.size, at = 1
    while many.edges[at + extra] > few.edges[at]:
        at += 1
    memmove(few.edges + at + extra, few.edges + at, sizeof(Py_ssize_t) * (few.size + 1 - at))
    memcpy(few.edges, many.edges, sizeof(Py_ssize_t) * (at + extra))
    few.size = size


cdef int find_cut(const Column* column, Cut* cut, void* room) except -1 nogil:
    """Make `cut` the best of its size, which must be below the number of values; it ends smaller
    only if no error is left. Its penalty, unless zero, is the first to be tried.

    `cut` closes in from too few intervals, and another partition from too many.
    """
    cdef Py_ssize_t size = cut.size, i
    cdef double penalty = cut.penalty, ratio
    cdef Cut found, many = Cut(<Py_ssize_t*>room, column.n_values, 0, 0)
    cdef bint on_chord = False, is_closer
    for i in range(size + 1):
        many.edges[i] = i
    cut.edges[0], cut.edges[1], cut.size, cut.penalty = 0, column.n_values, 1, INFINITY
    measure_cut(column, cut)
    if size == 1:
        return 0
    penalty = penalty or 2 * TYPICAL_ERROR * cut.error / size / size / size
    while True:
        penalized_cut(column, penalty, &found, <double*>(many.edges + size + 1))
        if found.size <= size and penalty > DROWNING * found.error > 0:
            # One more interval gains at most the whole error, so twice that rules out even a tie.
            penalty, on_chord = 2 * found.error, False
            continue
        if found.size == size or (found.size < size and found.error == 0):
            copy_cut(cut, &found, size)
            return 0
        is_closer = cut.size < found.size < many.size
        if on_chord and not is_closer:
            splice(cut, &many, size)
            cut.penalty = penalty
            return measure_cut(column, cut)
        copy_cut(cut if found.size < size else &many, &found, size)
        # On smooth data the error falls as 1 / K², and so its slope as 1 / K³. Where that guess
        # fails, the slope of the chord finds a closer partition or proves that there is none.
        ratio = <double>found.size / size
        penalty *= ratio * ratio * ratio
        on_chord = not (is_closer and many.penalty < penalty < cut.penalty)
        if on_chord:
            penalty = max(cut.error - many.error, 0.0) / (many.size - cut.size)


def best_edges(
    const double[::1] values, const double[::1] weights, Py_ssize_t size, double penalty
):
    """The edges, from 0 to len(values), of the `size` intervals of least error; and the penalty for
    which they are best. `penalty` is a guess at that, or zero.

    `values` ascend, there are more than `size` of them, and `weights` are positive.
    """
    edges = np.empty(size + 1, np.intp)
    cdef Py_ssize_t[::1] view = edges
    cdef double[::1] room = np.empty(solver_bytes(values.shape[0], size) // 8)
    cdef Column column = Column(&values[0], &weights[0], values.shape[0], False)
    cdef Cut cut = Cut(&view[0], size, 0, penalty)
    with nogil:
        find_cut(&column, &cut, &room[0])
    return edges[:cut.size + 1], cut.penalty
