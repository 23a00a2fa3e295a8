# Ways to screen a block of sorted rows against only some of the centres.

cdef class Shortlister(Buffers):
    cdef bint serves_barred  # whether its lists will do for the runner-up

    cdef Py_ssize_t shortlist(
        self, Py_ssize_t start, Py_ssize_t stop, int32_t* listed, int thread
    ) noexcept nogil:
        """List the centres for the rows in these slots, and pad the list; none stands for all."""
        return 0


cdef struct Anchor:
    # One thread's current pivot. The distances from it to all centres follow, in whole vectors.
    Py_ssize_t pivot
    char padding[56]


@cython.final
cdef class Pivots(Shortlister):
    """Exact, by the triangle inequality. A few centres are pivots, and the rows are sorted by
    their nearest pivot and their distance u to it. A row's nearest centre is within u of the row,
    and so within u + |x - p| of any point p.
    """

    cdef PackedRows rows
    cdef Centers centers, pivots
    cdef const double[::1] distances
    cdef int32_t* slot_pivots
    cdef Scratch anchors

    def __init__(
        self,
        PackedRows rows,
        Centers centers,
        Centers pivots,
        const int32_t[::1] labels,
        const double[::1] distances,
    ):
        """Sorts the rows, given each one's nearest pivot and its reference distance to it."""
        cdef Py_ssize_t n = labels.shape[0], row, thread
        cdef Buffers passing = Buffers()
        cdef float* radii = <float*>passing.reserve(4 * n)
        self.rows, self.centers, self.pivots, self.distances = rows, centers, pivots, distances
        self.slot_pivots = <int32_t*>memcpy(self.reserve(4 * n), &labels[0], 4 * n)
        with nogil:
            for row in range(n):
                radii[row] = <float>(sqrt(distances[row]) * rows.frame.unit)
        sort_slots(rows, self.slot_pivots, radii, pivots.points.count)
        self.anchors = self.reserve_each(
            rows.data.n_threads, sizeof(Anchor) + 4 * round_up(centers.points.count, LANES)
        )
        for thread in range(rows.data.n_threads):
            (<Anchor*>block_of(self.anchors, thread)).pivot = -1

    cdef const vf* distances_from(self, Py_ssize_t pivot, int thread) noexcept nogil:
        cdef Anchor* anchor = <Anchor*>block_of(self.anchors, thread)
        cdef float* apart = <float*>(anchor + 1)
        cdef Py_ssize_t j, k = self.centers.points.count, d = self.rows.frame.n_columns
        cdef const double* point = self.pivots.points.values + pivot * d
        cdef double square
        if anchor.pivot != pivot:
            anchor.pivot = pivot
            for j in range(k):
                square = point_distance(point, self.centers.points.values + j * d, d)
                apart[j] = <float>(sqrt(square) * self.rows.frame.unit)
            for j in range(k, round_up(k, LANES)):
                apart[j] = INFINITY
        return <const vf*>apart

    cdef Py_ssize_t shortlist(
        self, Py_ssize_t start, Py_ssize_t stop, int32_t* listed, int thread
    ) noexcept nogil:
        cdef Table* table = &self.rows.data.table
        cdef Py_ssize_t slot, row, i, count = 0, pivot = self.slot_pivots[start]
        cdef double own = 0, to_pivot = 0
        for slot in range(start, min(stop, table.n_rows)):
            row = self.rows.order[slot]
            own = max(own, self.distances[row])
            if self.slot_pivots[slot] != pivot:
                to_pivot = max(to_pivot, distance(table, row, &self.pivots.points, pivot))
        cdef double reach = (sqrt(own) + sqrt(max(own, to_pivot))) * self.rows.frame.unit
        if not reach < FAR:
            return 0
        cdef const vf* apart = self.distances_from(pivot, thread)
        cdef vf limit = splat(<float>(reach * (1 + ROOT_ROUNDING) + TINY))
        cdef unsigned near
        for i in range(ceil_div(self.centers.points.count, LANES)):
            near = bits(less(apart[i], limit))
            if near:
                count = list_lanes(near, i * LANES, listed, count)
        pad_list(listed, count, self.centers.points.count)
        return count


@cython.final
cdef class Neighbourhoods(Shortlister):
    """Inexact: a block's rows see only their last centres and the neighbours of those."""

    cdef const int32_t[:, ::1] neighbours
    cdef PackedRows rows
    cdef const int32_t[::1] labels
    cdef Scratch seen  # for each centre, the end of the last block that listed it

    def __init__(
        self, PackedRows rows, const int32_t[::1] labels, const int32_t[:, ::1] neighbours
    ):
        """Sorts the rows by these labels."""
        cdef Py_ssize_t k = neighbours.shape[0]
        self.neighbours, self.serves_barred = neighbours, True
        self.rows, self.labels = rows, labels
        order_by_label(rows, &labels[0], k)
        self.seen = self.reserve_each(rows.data.n_threads, k * sizeof(Py_ssize_t))
        memset(self.seen.memory, 0, rows.data.n_threads * self.seen.stride)

    cdef Py_ssize_t shortlist(
        self, Py_ssize_t start, Py_ssize_t stop, int32_t* listed, int thread
    ) noexcept nogil:
        cdef Py_ssize_t* seen = <Py_ssize_t*>block_of(self.seen, thread)
        cdef Py_ssize_t slot, i, count = 0, width = self.neighbours.shape[1]
        cdef int32_t own = -1, center
        for slot in range(start, min(stop, self.labels.shape[0])):
            if self.labels[self.rows.order[slot]] != own:
                own = self.labels[self.rows.order[slot]]
                for i in range(width + 1):
                    center = self.neighbours[own, i] if i < width else own
                    listed[count] = center
                    count += seen[center] != stop
                    seen[center] = stop
        pad_list(listed, count, self.neighbours.shape[0])
        return count
