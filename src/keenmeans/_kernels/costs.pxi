# The reference distances from one row to every centre.

cdef inline vd short_distances(const double* row, const vd* panel, Py_ssize_t width) noexcept nogil:
    """`dense_distance` to a vector of centres, to the bit: the sums it folds are single terms."""
    cdef vd terms[PARTIAL_SUMS]
    cdef Py_ssize_t at, stage, half
    for at in range(width):
        terms[at] = splat_double(row[at]) - panel[at]
        terms[at] *= terms[at]
    for stage in range(first_bit(width)):
        half = (width // 2) >> stage
        for at in range(half):
            terms[at] += terms[at + half]
    return terms[0]


cdef inline void fill_short_distances(
    const double* row, const vd* panels, Py_ssize_t n_panels, vd* out, Py_ssize_t width
) noexcept nogil:
    cdef Py_ssize_t panel
    for panel in range(n_panels):
        out[panel] = short_distances(row, panels + panel * width, width)


cdef class Costs(Job):
    cdef Data data
    cdef Table* table
    cdef Centers prepared
    cdef Points centers
    cdef Py_ssize_t k, n_panels
    cdef Py_ssize_t width  # of a short row, padded with zeros to a power of two; else 0
    cdef vd* panels  # the centres, across the lanes
    cdef Scratch rows, found

    cdef int set_up_costs(self, Data data, Py_ssize_t k) except -1:
        cdef Py_ssize_t d = data.table.n_columns
        self.data = data
        self.table, self.n_threads, self.k = &data.table, data.n_threads, k
        self.n_panels = ceil_div(k, DOUBLE_LANES)
        self.found = self.reserve_each(self.n_threads, (self.n_panels + 1) * sizeof(vd))
        if self.table.starts:
            return 0
        self.rows = self.reserve_each(self.n_threads, 8 * (d + PARTIAL_SUMS))
        memset(self.rows.memory, 0, self.n_threads * self.rows.stride)
        if d <= PARTIAL_SUMS:
            self.width = 2 if d <= 2 else 4 if d <= 4 else 8 if d <= 8 else 16
            self.panels = <vd*>self.reserve_zeros(self.n_panels * self.width * sizeof(vd))
        return 0

    cdef int load(self, const double[:, ::1] centers) except -1:
        cdef Py_ssize_t j, at
        cdef vd* panel
        self.prepared = Centers(self.data, centers)
        self.centers = self.prepared.points
        for j in range(self.k if self.width else 0):
            panel = self.panels + j // DOUBLE_LANES * self.width
            for at in range(centers.shape[1]):
                (<double*>&panel[at])[j % DOUBLE_LANES] = centers[j, at]
        return 0

    @cython.final
    cdef double* distances_from(self, Py_ssize_t row, int thread) noexcept nogil:
        """In the thread's own block, which the caller may write. Spare lanes are infinite."""
        cdef double* out = <double*>block_of(self.found, thread)
        cdef double* values = <double*>block_of(self.rows, thread)
        cdef Py_ssize_t j, d = self.table.n_columns
        if self.table.starts:
            for j in range(self.k):
                out[j] = distance(self.table, row, &self.centers, j)
            return self.padded(out)
        read_row(self.table, row, values)
        if self.width == 2:
            fill_short_distances(values, self.panels, self.n_panels, <vd*>out, 2)
        elif self.width == 4:
            fill_short_distances(values, self.panels, self.n_panels, <vd*>out, 4)
        elif self.width == 8:
            fill_short_distances(values, self.panels, self.n_panels, <vd*>out, 8)
        elif self.width == 16:
            fill_short_distances(values, self.panels, self.n_panels, <vd*>out, 16)
        else:
            for j in range(self.k):
                out[j] = point_distance(values, self.centers.values + j * d, d)
        if not out[0] < LARGEST_DISTANCE:
            self.table.suspect = True
        return self.padded(out)

    @cython.final
    cdef inline double* padded(self, double* distances) noexcept nogil:
        (<vd*>(distances + self.k))[0] = splat_double(INFINITY)
        return distances
