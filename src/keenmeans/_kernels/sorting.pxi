# Regroups packed rows by label, and within a label by how safe that label is, so that blocks of
# rows share their bounds. The order changes no result.

cdef enum:
    LEAD_GRADES = 32  # two per doubling of the lead
    SHORTEST_SEGMENT = 16384  # rows sorted together; their keys fit the L2 cache
    SEGMENT_ROWS_PER_CLUSTER = 512
    PART_ROWS_PER_CLUSTER = 8  # keeps the pass over the counts short beside that over the rows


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


@cython.final
cdef class LabelSorter(Job):
    """One stable counting sort, for rows with too few to a cluster for segments."""

    cdef Py_ssize_t* order
    cdef const int32_t* labels
    cdef Py_ssize_t* places  # for each part and cluster: a count, then where its next row goes
    cdef Py_ssize_t n_rows, n_parts, n_clusters

    cdef void run(self, Py_ssize_t first, Py_ssize_t last, int thread) noexcept nogil:
        cdef Py_ssize_t part, row, n = self.n_rows
        cdef Py_ssize_t* places
        for part in range(first, last):
            places = self.places + part * self.n_clusters
            for row in range(n * part // self.n_parts, n * (part + 1) // self.n_parts):
                if self.order:
                    self.order[places[self.labels[row]]] = row
                places[self.labels[row]] += 1


cdef int order_by_label(PackedRows rows, const int32_t* labels, Py_ssize_t k) except -1:
    cdef LabelSorter job = LabelSorter()
    cdef Py_ssize_t cluster, part, at, start = 0, n = rows.data.table.n_rows
    job.labels, job.n_rows, job.n_clusters, job.n_threads = labels, n, k, rows.data.n_threads
    job.n_parts = min(1 + n // (PART_ROWS_PER_CLUSTER * k), job.n_threads)
    job.places = <Py_ssize_t*>job.reserve_zeros(job.n_parts * k * sizeof(Py_ssize_t))
    job.dispatch(job.n_parts, 2.0 * n)
    for cluster in range(k):
        for part in range(job.n_parts):
            at = part * k + cluster
            job.places[at], start = start, start + job.places[at]
    job.order = rows.order = <Py_ssize_t*>rows.reserve(n * sizeof(Py_ssize_t))
    rows.filled = False
    rows.n_sorts += 1
    return job.dispatch(job.n_parts, 10.0 * n)
