# What the small fits share: a group, and its exact labels and inertia under proposed centres.

# Beyond these, sums could overflow or lose digits to underflow, so the group is handed back.
cdef double LARGEST_IN_GROUP = 1e50  # a value or a weight
cdef double LEAST_WEIGHT = 1e-50


cdef struct Group:
    Table table
    Py_ssize_t n_clusters
    bint single  # centres are rounded to float32
    double* centers
    int32_t* labels
    double* distances
    double inertia


cdef inline void* carve(char** room, Py_ssize_t size) noexcept nogil:
    """The next bytes of a thread's scratch."""
    room[0] += round_up(size, 64)
    return room[0] - round_up(size, 64)


cdef bint has_tame_weights(const Table* table) noexcept nogil:
    """Tested on the bits, which compilers vectorise: there -0.0 and NaN are too large."""
    cdef const uint64_t* weights = <const uint64_t*>table.weights
    cdef uint64_t least = (<uint64_t*>&LEAST_WEIGHT)[0], most = (<uint64_t*>&LARGEST_IN_GROUP)[0]
    cdef uint64_t wild = 0
    cdef Py_ssize_t row
    for row in range(table.n_rows if weights else 0):
        wild |= (weights[row] - least > most - least) & (weights[row] != 0)
    return not wild


cdef inline double as_center(const Group* group, double value) noexcept nogil:
    return <float>value if group.single else value


cdef void decide_in_group(Group* group, Py_ssize_t row) noexcept nogil:
    """Label a row by its reference distance to every centre."""
    cdef Points centers = Points(group.centers, group.n_clusters, NULL)
    cdef Py_ssize_t j, best = 0
    cdef double candidate, held = INFINITY
    cdef bint nearer
    for j in range(group.n_clusters):
        candidate = distance(&group.table, row, &centers, j)
        nearer = candidate < held
        best, held = j if nearer else best, candidate if nearer else held
    group.labels[row], group.distances[row] = best, held


cdef bint total_group(Group* group, uint8_t* filled) noexcept nogil:
    """Sum the inertia. Return whether the values were sound and every cluster has a row."""
    cdef Py_ssize_t i, count = 0
    group.inertia = 0
    for i in range(ceil_div(group.table.n_rows, CHUNK_ROWS)):
        group.inertia += chunk_sum(&group.table, group.distances, i)
    memset(filled, 0, group.n_clusters)
    for i in range(group.table.n_rows):
        count += 1 - filled[group.labels[i]]
        filled[group.labels[i]] = 1
        if count == group.n_clusters:
            return not group.table.suspect
    return False
