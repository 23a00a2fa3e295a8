# Many small fits side by side. A task is one group, worked from start to end in a thread's scratch.

include "group_labels.pxi"
include "group_search.pxi"
include "group_column.pxi"


@cython.final
cdef class GroupFits(Job):
    """Clusters each run of dense rows between two `edges`, for (centers, labels, inertia).

    A group that needs more care than a small fit takes, a bad one too, gets an inertia of -1.
    """

    cdef Data data
    cdef const Py_ssize_t[::1] edges
    cdef const int64_t[::1] seeds
    cdef const double[::1] swap_work
    cdef double[:, :, ::1] centers
    cdef int32_t[::1] labels
    cdef double[::1] inertia
    cdef Scratch scratch
    cdef Py_ssize_t n_clusters, patience
    cdef bint single, optimal

    def __init__(self, Data data, edges, Py_ssize_t n_clusters, bint single):
        """With `single`, centres are rounded to float32."""
        self.data, self.edges, self.n_clusters, self.single = data, edges, n_clusters, single
        self.n_threads = min(data.n_threads, len(edges) - 1)
        cdef Py_ssize_t n = np.diff(edges).max(), d = data.table.n_columns, k = n_clusters
        cdef Py_ssize_t size = search_bytes(n, d, k) if d > 1 else column_bytes(n, k)
        self.scratch = self.reserve_each(self.n_threads, round_up(8 * n, 64) + size)

    def search(self, seeds, swap_work, Py_ssize_t patience, double cycles):
        """Fit groups of several columns. After its first descent each swaps for its `swap_work`
        cycles, or until `patience` swaps in a row fail. `cycles` estimates the whole.
        """
        self.seeds, self.swap_work, self.patience = seeds, swap_work, patience
        return self.fit(cycles)

    def solve(self, bint optimal, double cycles):
        """Fit groups of one column: to the optimum, or else near it."""
        self.optimal = optimal
        return self.fit(cycles)

    cdef tuple fit(self, double cycles):
        cdef Py_ssize_t count = self.edges.shape[0] - 1
        self.centers = centers = np.zeros((count, self.n_clusters, self.data.table.n_columns))
        self.labels = labels = empty(self.data.table.n_rows, "i4")
        self.inertia = inertia = empty(count)
        self.dispatch(count, cycles)
        return centers, labels, inertia

    cdef void run(self, Py_ssize_t first, Py_ssize_t last, int thread) noexcept nogil:
        cdef Py_ssize_t index
        cdef Group group
        cdef char* room
        for index in range(first, last):
            room = <char*>block_of(self.scratch, thread)
            group = self.group_at(index, &room)
            if has_tame_weights(&group.table) and self.propose(&group, index, room):
                self.inertia[index] = group.inertia
            else:
                self.inertia[index] = -1

    cdef Group group_at(self, Py_ssize_t index, char** room) noexcept nogil:
        cdef Py_ssize_t start = self.edges[index]
        cdef Table table = self.data.table
        table.n_rows, table.values = self.edges[index + 1] - start, dense_row(&table, start)
        if table.weights:
            table.weights += start
        return Group(
            table, self.n_clusters, self.single, &self.centers[index, 0, 0], &self.labels[start],
            <double*>carve(room, 8 * table.n_rows), 0,
        )

    cdef bint propose(self, Group* group, Py_ssize_t index, char* room) noexcept nogil:
        if group.table.n_columns == 1:
            return solve_group(group, self.optimal, room)
        return search_group(group, self.seeds[index], self.swap_work[index], self.patience, room)
