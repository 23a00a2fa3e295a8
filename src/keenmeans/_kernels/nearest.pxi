# A row's several nearest centres, by the reference distance among those that a screen leaves.

cdef object LABEL_TYPE = np.dtype("i4")


cdef struct Neighbour:
    double distance
    Py_ssize_t index


cdef struct Shortlist:
    # The `count` nearest so far are among the `size` held. There is room for 2 * count.
    Neighbour* held
    Py_ssize_t size
    Py_ssize_t count
    Neighbour last  # no centre beyond it is needed; its index is -1 until `count` are known


cdef inline Shortlist empty_shortlist(void* room, Py_ssize_t count) noexcept nogil:
    return Shortlist(<Neighbour*>room, 0, count, Neighbour(INFINITY, -1))


cdef inline bint precedes(Neighbour a, Neighbour b) noexcept nogil:
    return is_nearer(a.distance, a.index, b.distance, b.index)


cdef void settle(Shortlist* shortlist) noexcept nogil:
    """Sort by Shell's method, which on a short list is plain insertion, and drop the surplus."""
    cdef Neighbour* held = shortlist.held
    cdef Neighbour moving
    cdef Py_ssize_t i, at, step = 1
    while 12 * step < shortlist.size // 3:
        step = 3 * step + 1
    while step:
        for i in range(step, shortlist.size):
            moving, at = held[i], i
            while at >= step and precedes(moving, held[at - step]):
                held[at] = held[at - step]
                at -= step
            held[at] = moving
        step //= 3
    if shortlist.size >= shortlist.count:
        shortlist.size, shortlist.last = shortlist.count, held[shortlist.count - 1]


cdef inline void offer(Shortlist* shortlist, double distance, Py_ssize_t index) noexcept nogil:
    if shortlist.last.index < 0 or precedes(Neighbour(distance, index), shortlist.last):
        shortlist.held[shortlist.size] = Neighbour(distance, index)
        shortlist.size += 1
        if shortlist.size == 2 * shortlist.count:
            settle(shortlist)


cdef class Neighbours(Job):
    cdef Py_ssize_t count
    cdef int32_t* indices
    cdef double* distances  # NULL if unwanted

    cdef tuple new_answer(self, Py_ssize_t n_rows, Py_ssize_t count):
        indices, distances = empty((n_rows, count), LABEL_TYPE), empty((n_rows, count))
        self.count = count
        self.indices, self.distances = <int32_t*>address_of(indices), <double*>address_of(distances)
        return indices, distances

    cdef object new_labels(self, Py_ssize_t n_rows):
        labels = empty(n_rows, LABEL_TYPE)
        self.count, self.indices, self.distances = 1, <int32_t*>address_of(labels), NULL
        return labels

    cdef inline void answer(self, Py_ssize_t row, Shortlist* shortlist) noexcept nogil:
        cdef Py_ssize_t i
        settle(shortlist)
        for i in range(self.count):
            self.indices[row * self.count + i] = shortlist.held[i].index
            if self.distances:
                self.distances[row * self.count + i] = shortlist.held[i].distance


@cython.final
cdef class ListedNeighbours(Neighbours):
    """Goes through all centres for each row, behind the sparse screen if there is one."""

    cdef Table* table
    cdef Points centers
    cdef SparseScreen screen
    cdef Scratch rooms

    cdef void run(self, Py_ssize_t first, Py_ssize_t last, int thread) noexcept nogil:
        cdef Py_ssize_t row, j
        cdef Shortlist shortlist
        cdef const double* floors = NULL
        cdef double reach = INFINITY
        for row in range(first, last):
            if self.screen is not None:
                floors = self.floors_of(row, thread, &reach)
            shortlist = empty_shortlist(block_of(self.rooms, thread), self.count)
            for j in range(self.centers.count):
                if not (floors and floors[j] > reach):
                    offer(&shortlist, distance(self.table, row, &self.centers, j), j)
            self.answer(row, &shortlist)

    cdef const double* floors_of(self, Py_ssize_t row, int thread, double* reach) noexcept nogil:
        """Return a lower bound for each centre, and write the count-th lowest upper bound."""
        cdef Shortlist ceilings = empty_shortlist(block_of(self.rooms, thread), self.count)
        cdef double square, error, rounding = self.screen.rounding(row)
        cdef double* floors = self.screen.estimate(row, thread, &square)
        cdef Py_ssize_t j
        for j in range(self.centers.count):
            error = sparse_error(rounding, square, self.screen.squares[j])
            offer(&ceilings, floors[j] + error, j)
            floors[j] -= error
        settle(&ceilings)
        reach[0] = ceilings.last.distance if square < LARGEST_DISTANCE else INFINITY
        return floors


def listed_neighbours(Data data, Centers centers, Py_ssize_t count, bint screened):
    """Each row's `count` nearest centres and squared distances. Only sparse rows are screened."""
    cdef ListedNeighbours job = ListedNeighbours()
    cdef double cycles = centers.points.count * data.row_cycles
    job.n_threads, job.table, job.centers = data.n_threads, &data.table, centers.points
    job.rooms = job.reserve_each(data.n_threads, 2 * count * sizeof(Neighbour))
    if screened:
        job.screen = SparseScreen(data, centers.points.count)
        job.screen.load(centers.points)
        cycles = job.screen.row_cycles() + count * data.row_cycles
    found = job.new_answer(data.table.n_rows, count)
    job.dispatch(data.table.n_rows, data.table.n_rows * cycles)
    return found
