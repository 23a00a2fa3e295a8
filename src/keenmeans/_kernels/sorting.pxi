# Regroups packed rows by label, and within a label by how safe that label is, so that blocks of
# rows share their bounds. The order changes no result.

cdef enum:
    LEAD_GRADES = 32  # two per doubling of the lead
    SHORTEST_SEGMENT = 16384  # rows sorted together; their keys fit the L2 cache
    SEGMENT_ROWS_PER_CLUSTER = 512


cdef struct Entry:
    Py_ssize_t row
    int32_t label


cdef inline Py_ssize_t grade_of(float lead) noexcept nogil:
    cdef int32_t pattern = 0
    memcpy(&pattern, &lead, 4)
    return min(max((pattern >> 22) - 2 * (127 - 13), 0), LEAD_GRADES - 1)


cdef inline void counts_to_starts(
    Py_ssize_t* counts, Py_ssize_t size, Py_ssize_t start
) noexcept nogil:
    cdef Py_ssize_t i
    for i in range(size):
        counts[i], start = start, start + counts[i]


@cython.final
cdef class Sorter(Job):
    cdef Py_ssize_t* order
    cdef int32_t* labels
    cdef const float* leads
    cdef Scratch entries, label_counts
    cdef Py_ssize_t n_rows, n_segments, n_clusters
    cdef bint in_row_order

    cdef void run(self, Py_ssize_t first, Py_ssize_t last, int thread) noexcept nogil:
        cdef Py_ssize_t segment
        for segment in range(first, last):
            self.sort(
                self.n_rows * segment // self.n_segments,
                self.n_rows * (segment + 1) // self.n_segments,
                <Entry*>block_of(self.entries, thread),
                <Py_ssize_t*>block_of(self.label_counts, thread),
            )

    cdef void sort(
        self, Py_ssize_t start, Py_ssize_t stop, Entry* entries, Py_ssize_t* by_label
    ) noexcept nogil:
        """Two stable counting sorts: by grade, then by label."""
        cdef Py_ssize_t by_grade[LEAD_GRADES]
        cdef Py_ssize_t slot, grade
        cdef Entry entry
        memset(by_grade, 0, sizeof(by_grade))
        memset(by_label, 0, self.n_clusters * sizeof(Py_ssize_t))
        for slot in range(start, stop):
            by_grade[grade_of(self.leads[slot])] += 1
            by_label[self.labels[slot]] += 1
        counts_to_starts(by_grade, LEAD_GRADES, 0)
        counts_to_starts(by_label, self.n_clusters, start)
        for slot in range(start, stop):
            grade = grade_of(self.leads[slot])
            entries[by_grade[grade]] = Entry(
                slot if self.in_row_order else self.order[slot], self.labels[slot]
            )
            by_grade[grade] += 1
        for slot in range(stop - start):
            entry = entries[slot]
            self.order[by_label[entry.label]] = entry.row
            self.labels[by_label[entry.label]] = entry.label
            by_label[entry.label] += 1


cdef int sort_slots(
    PackedRows rows, int32_t* labels, const float* leads, Py_ssize_t n_clusters
) except -1:
    cdef Sorter job = Sorter()
    cdef Py_ssize_t n = rows.data.table.n_rows
    job.in_row_order = rows.order == NULL
    if job.in_row_order:
        rows.order = <Py_ssize_t*>rows.reserve(n * sizeof(Py_ssize_t))
    job.order, job.labels, job.leads = rows.order, labels, leads
    job.n_rows, job.n_clusters, job.n_threads = n, n_clusters, rows.data.n_threads
    job.n_segments = max(1, n // max(SHORTEST_SEGMENT, SEGMENT_ROWS_PER_CLUSTER * n_clusters))
    job.n_threads = min(job.n_threads, job.n_segments)
    job.entries = job.reserve_each(job.n_threads, ceil_div(n, job.n_segments) * sizeof(Entry))
    job.label_counts = job.reserve_each(job.n_threads, n_clusters * sizeof(Py_ssize_t))
    rows.filled = False
    rows.n_sorts += 1
    return job.dispatch(job.n_segments, 15.0 * n)


cdef int order_by_label(PackedRows rows, const int32_t* labels, Py_ssize_t n_clusters) except -1:
    """For unsorted rows with too few to a cluster for segments, and no leads to go by."""
    cdef Py_ssize_t row, n = rows.data.table.n_rows
    cdef Py_ssize_t* starts = <Py_ssize_t*>rows.reserve_zeros(n_clusters * sizeof(Py_ssize_t))
    cdef Py_ssize_t* order = <Py_ssize_t*>rows.reserve(n * sizeof(Py_ssize_t))
    with nogil:
        for row in range(n):
            starts[labels[row]] += 1
        counts_to_starts(starts, n_clusters, 0)
        for row in range(n):
            order[starts[labels[row]]] = row
            starts[labels[row]] += 1
    rows.order, rows.filled = order, False
    rows.n_sorts += 1
    return 0
