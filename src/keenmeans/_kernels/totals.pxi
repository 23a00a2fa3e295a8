# Per-cluster sums and means. Rows are cut into stripes by shape alone; each stripe keeps float64
# sums that take its rows in order, so the thread count changes no bit.

cdef enum:
    MOST_STRIPES = 64
    STRIPE_ROWS_PER_CLUSTER = 256  # keeps merging the stripes under 1% of a pass over the rows
    MOVE_BATCH = 256
    FETCHED_CELLS = 256  # narrow rows are added so quickly that more must be on their way

# Sums are rebuilt once this many times their size has been subtracted: 12 of 53 bits may be lost.
cdef double WORN = 4096


cdef struct Account:
    # One cluster in one stripe: a cache line, followed by its sums unless those are in place.
    double weight
    double lost_weight
    double lost_size  # sum of weight * length of the rows that left
    double touched
    double padding[4]


cdef inline void add_row(
    const Table* table,
    Py_ssize_t row,
    double weight,
    const double* origin,
    Account* account,
    double* sums,
) noexcept nogil:
    cdef double scale = scale_of(table, row), term
    cdef const char* values = dense_row(table, row)
    cdef Py_ssize_t at = 0, d = table.n_columns
    cdef Kind kind = table.kind
    cdef vd scales = splat_double(scale), weights = splat_double(weight)
    account.weight += weight
    account.touched = 1
    if table.starts:
        for at in range(table.starts[row], table.starts[row + 1]):
            term = entry_at(table, at) * scale * weight
            sums[table.columns[at]] += term
            # What is left when a column's last row leaves is rounding, and would fill the centre.
            if fabs(sums[table.columns[at]]) < 1e-13 * fabs(term):
                sums[table.columns[at]] = 0
        return
    if origin:
        for at in range(d):
            sums[at] += (value_at(values, kind, at) - origin[at]) * weight
        return
    add_values(values, kind, d, scales, weights, sums)


cdef inline double squared_length(
    const Table* table, Py_ssize_t row, const double* origin
) noexcept nogil:
    cdef Py_ssize_t count = 0
    cdef const char* values = stored_values(table, row, &count)
    return row_distance(values, table.kind, scale_of(table, row), origin, count)


@cython.final
cdef class Totals(Job):
    """Each cluster's weight and weighted sum, kept up to date by moving the rows that changed.

    With an `origin`, the sums are of the rows' offsets from it.
    """

    cdef Data data
    cdef Py_ssize_t n_clusters, n_stripes, n_owners, account_size
    cdef Scratch accounts  # a block for each stripe and owner
    cdef int32_t* counted  # the label under which each row is in the sums, or -1
    cdef const int32_t* labels
    cdef const double* origin
    cdef object origin_owner
    cdef bint merging, fresh, worn
    cdef bint in_place  # one stripe of sparse rows adds straight into `sums`, which may be wide
    cdef double[:, ::1] sums_view
    cdef double[::1] weights_view
    cdef readonly object sums, weights

    def __init__(self, Data data, Py_ssize_t n_clusters, const double[::1] origin=None):
        cdef Py_ssize_t n = data.table.n_rows, d = data.table.n_columns
        cdef Py_ssize_t filled_rows = data.table.starts[n] // d if data.table.starts else n
        self.data, self.n_threads, self.n_clusters = data, data.n_threads, n_clusters
        if origin is not None:
            self.origin, self.origin_owner = &origin[0], origin
        self.n_stripes = self.n_owners = 1
        while (
            self.n_stripes < MOST_STRIPES
            and filled_rows >= 2 * self.n_stripes * STRIPE_ROWS_PER_CLUSTER * max(n_clusters, 2)
        ):
            self.n_stripes *= 2
        # With few stripes, threads share one, each owning some of its clusters.
        while (
            self.n_stripes * self.n_owners < self.n_threads
            and self.n_owners < n_clusters
            and n * data.row_cycles > 2e5
        ):
            self.n_owners *= 2
        self.in_place = data.table.starts != NULL and self.n_stripes == 1
        self.account_size = sizeof(Account) + (0 if self.in_place else 8 * round_up(d, 8))
        self.accounts = self.reserve_each(
            self.n_stripes * self.n_owners, ceil_div(n_clusters, self.n_owners) * self.account_size
        )
        self.counted = <int32_t*>self.reserve(4 * n)
        self.sums_view = self.sums = empty((n_clusters, d))
        self.weights_view = self.weights = empty(n_clusters)
        self.fresh = True

    def update(self, const int32_t[::1] labels):
        """Bring `sums` and `weights` up to date. A row labelled -1 is left out."""
        self.labels = &labels[0]
        self.count()
        if self.worn:
            self.fresh = True
            self.count()

    cdef int count(self) except -1:
        cdef Py_ssize_t n = self.data.table.n_rows
        cdef double moved_share = 1 if self.fresh else 0.05
        self.merging = self.worn = False
        self.dispatch(
            self.n_stripes * self.n_owners, n * (0.3 + moved_share * self.data.row_cycles)
        )
        if self.n_owners > 1:
            copy_bytes(self.counted, self.labels, 4 * n, self.n_threads)
        self.merging = True
        cdef Py_ssize_t size = self.account_size + self.in_place * 8 * self.data.table.n_columns
        self.dispatch(self.n_clusters, self.n_stripes * self.n_clusters * size / 16.0)
        self.fresh = False
        return 0

    cdef inline Account* account(self, Py_ssize_t stripe, Py_ssize_t cluster) noexcept nogil:
        """An owner's accounts lie together, as prefetchers would drag in a neighbour's."""
        cdef Py_ssize_t task = stripe * self.n_owners + (cluster & (self.n_owners - 1))
        return <Account*>(
            <char*>block_of(self.accounts, task)
            + (cluster >> first_bit(self.n_owners)) * self.account_size
        )

    cdef inline double* sums_of(self, Account* account, Py_ssize_t cluster) noexcept nogil:
        return &self.sums_view[cluster, 0] if self.in_place else <double*>(account + 1)

    cdef void run(self, Py_ssize_t first, Py_ssize_t last, int thread) noexcept nogil:
        cdef Py_ssize_t task
        for task in range(first, last):
            if self.merging:
                self.merge(task)
            else:
                self.count_stripe(task // self.n_owners, task % self.n_owners)

    cdef void count_stripe(self, Py_ssize_t stripe, Py_ssize_t owner) noexcept nogil:
        cdef Py_ssize_t n = self.data.table.n_rows
        cdef Py_ssize_t start = n * stripe // self.n_stripes
        cdef Py_ssize_t stop = n * (stripe + 1) // self.n_stripes
        cdef int32_t moved[MOVE_BATCH + 3 * MOST_LANES]
        cdef Py_ssize_t cluster = owner, base, count
        while self.fresh and cluster < self.n_clusters:
            memset(self.account(stripe, cluster), 0, self.account_size)
            if self.in_place:
                memset(&self.sums_view[cluster, 0], 0, 8 * self.data.table.n_columns)
            cluster += self.n_owners
        while start < stop:
            base, count = start, 0
            while start < stop and count < MOVE_BATCH and start - base < 1 << 30:
                count = list_lanes(self.to_move(start, stop, owner), start - base, moved, count)
                start += LANES
            self.move(base, moved, count, stripe, owner)

    cdef inline unsigned to_move(
        self, Py_ssize_t start, Py_ssize_t stop, Py_ssize_t owner
    ) noexcept nogil:
        """Which of the next rows join or leave a cluster of this owner."""
        cdef vi new = int_bits(load_some(<const float*>self.labels + start, stop - start))
        cdef vi old = splat_int(-1), low_bits = splat_int(self.n_owners - 1)
        cdef unsigned owned = bits(same(new & low_bits, splat_int(owner)))
        if not self.fresh:
            old = int_bits(load_some(<const float*>self.counted + start, stop - start))
            owned |= bits(same(old & low_bits, splat_int(owner)))
        if stop - start < LANES:
            owned &= (1 << (stop - start)) - 1
        return owned if self.fresh else owned & ~bits(same(new, old))

    cdef void move(
        self,
        Py_ssize_t base,
        const int32_t* moved,
        Py_ssize_t count,
        Py_ssize_t stripe,
        Py_ssize_t owner,
    ) noexcept nogil:
        cdef Table table = self.data.table
        cdef Py_ssize_t i, row, new, old, low_bits = self.n_owners - 1
        cdef Py_ssize_t fetched = 0, lookahead = ROW_LOOKAHEAD + FETCHED_CELLS // table.n_columns
        cdef bint scattered = low_bits or not self.fresh
        cdef Account* account
        cdef double weight
        for i in range(count):
            while scattered and fetched < min(i + lookahead, count):
                prefetch_row(&table, base + moved[fetched])
                fetched += 1
            row = base + moved[i]
            weight = weight_of(&table, row)
            new = self.labels[row]
            old = -1 if self.fresh else self.counted[row]
            if new >= 0 and new & low_bits == owner:
                account = self.account(stripe, new)
                add_row(&table, row, weight, self.origin, account, self.sums_of(account, new))
            if old >= 0 and old & low_bits == owner:
                account = self.account(stripe, old)
                add_row(&table, row, -weight, self.origin, account, self.sums_of(account, old))
                account.lost_weight += weight
                account.lost_size += weight * sqrt(squared_length(&table, row, self.origin))
            if not low_bits:
                self.counted[row] = new

    cdef void merge(self, Py_ssize_t cluster) noexcept nogil:
        cdef Py_ssize_t stripe, at, d = self.data.table.n_columns
        cdef double* sums = &self.sums_view[cluster, 0]
        cdef double weight = 0, lost_weight = 0, lost_size = 0
        cdef bint touched = self.fresh
        cdef Account* account
        for stripe in range(self.n_stripes):
            account = self.account(stripe, cluster)
            if account.touched:
                touched, account.touched = True, 0
            weight += account.weight
            lost_weight += account.lost_weight
            lost_size += account.lost_size
        if not touched:
            return
        if not self.in_place:
            memcpy(sums, self.account(0, cluster) + 1, 8 * d)
        for stripe in range(1, self.n_stripes):
            account = self.account(stripe, cluster)
            for at in range(d):
                sums[at] += (<double*>(account + 1))[at]
        self.weights_view[cluster] = weight
        if lost_weight > WORN * weight or lost_size > WORN * sqrt(point_distance(sums, NULL, d)):
            self.worn = True


@cython.final
cdef class Means(Job):
    cdef const double[:, ::1] sums, old
    cdef const double[::1] weights
    cdef double[:, ::1] new
    cdef const double* origin
    cdef double* shifts
    cdef double momentum
    cdef bint single, unit_length

    cdef void run(self, Py_ssize_t first, Py_ssize_t last, int thread) noexcept nogil:
        cdef Py_ssize_t j, at, d = self.old.shape[1]
        cdef const double* sums
        cdef const double* old
        cdef double* new
        cdef double divisor
        for j in range(first, last):
            sums, new, divisor = &self.sums[j, 0], &self.new[j, 0], self.weights[j]
            if self.momentum:
                old = &self.old[j, 0]
                for at in range(d):
                    new[at] = sums[at] + self.momentum * (sums[at] - old[at])
                sums = new
            if self.unit_length and divisor > 0:
                divisor = sqrt(point_distance(sums, NULL, d))
            if not divisor > 0:
                memcpy(new, &self.old[j, 0], 8 * d)
            elif self.origin:
                for at in range(d):
                    new[at] = self.origin[at] + sums[at] / divisor
            elif self.single:
                for at in range(d):
                    new[at] = <float>(sums[at] / divisor)
            else:
                for at in range(d):
                    new[at] = sums[at] / divisor
            self.shifts[j] = point_distance(new, &self.old[j, 0], d)


def means(
    sums,
    weights,
    old,
    bint single,
    bint unit_length,
    int n_threads,
    const double[::1] origin=None,
    bint overwrite=False,
    double momentum=0,
):
    """Return the new centres, their summed squared shift, and the number of empty clusters.

    An empty cluster keeps its centre. With `single`, centres are rounded to float32. With
    `overwrite`, they take the place of the sums. With `momentum`, the sums are points, which first
    go that share of their step from `old` further.
    """
    cdef Means job = Means()
    cdef Py_ssize_t j, n_empty = 0
    job.sums, job.weights, job.old = sums, weights, old
    job.new = result = sums if overwrite else empty(old.shape)
    job.single, job.unit_length, job.n_threads = single, unit_length, n_threads
    job.momentum = momentum
    if origin is not None:
        job.origin = &origin[0]
    cdef Py_ssize_t k = job.old.shape[0]
    job.shifts = <double*>job.reserve(8 * k)
    job.dispatch(k, k * (20.0 + job.old.shape[1]))
    for j in range(k):
        n_empty += not job.weights[j] > 0
    return result, weighted_sum(job.shifts, NULL, k), n_empty
