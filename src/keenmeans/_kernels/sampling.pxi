# Drawing rows in proportion to a mass.

cdef enum:
    OCTAVES = 2048  # the exponents of a float64
    STRIPE_ROWS = 32768  # hides the clearing and adding of a stripe's tables


cdef Py_ssize_t first_above(const double* ascending, Py_ssize_t size, double target) noexcept nogil:
    """The first position whose value is above `target`, or else the last."""
    cdef Py_ssize_t low = 0, high = size - 1, middle
    while low < high:
        middle = (low + high) // 2
        if ascending[middle] > target:
            high = middle
        else:
            low = middle + 1
    return low


cdef inline double next_uniform(uint64_t* state) noexcept nogil:
    """SplitMix64 (Steele, Lea and Flood 2014)."""
    state[0] += 0x9e3779b97f4a7c15ULL
    cdef uint64_t z = (state[0] ^ (state[0] >> 30)) * 0xbf58476d1ce4e5b9ULL
    z = (z ^ (z >> 27)) * 0x94d049bb133111ebULL
    return ((z ^ (z >> 31)) >> 11) * 2.0 ** -53


cdef class Striped(Job):
    """A pass over labelled rows, in stripes that the shape alone fixes."""

    cdef const Table* table
    cdef const int32_t* labels
    cdef const double* distances
    cdef Py_ssize_t n_stripes

    def __init__(self, Data data, const int32_t[::1] labels, const double[::1] distances):
        self.table, self.n_threads = &data.table, data.n_threads
        self.labels, self.distances = &labels[0], &distances[0]
        self.n_stripes = min(ceil_div(data.table.n_rows, STRIPE_ROWS), <Py_ssize_t>MOST_STRIPES)

    cdef inline Py_ssize_t start_of(self, Py_ssize_t stripe) noexcept nogil:
        return self.table.n_rows * stripe // self.n_stripes

    cdef int pass_over(self) except -1:
        return self.dispatch(self.n_stripes, 6.0 * self.table.n_rows)


@cython.final
cdef class Census(Striped):
    cdef double[:, ::1] tables

    def take(self, Py_ssize_t n_clusters):
        """For each octave of weighted distance, the number of rows and their sum; then each
        cluster's weight. The censuses of parts add up to that of the whole.
        """
        self.tables = tables = np.zeros((self.n_stripes, 2 * OCTAVES + n_clusters))
        self.pass_over()
        total = tables.sum(axis=0)
        return total[:2 * OCTAVES:2], total[1:2 * OCTAVES:2], total[2 * OCTAVES:]

    cdef void run(self, Py_ssize_t first, Py_ssize_t last, int thread) noexcept nogil:
        cdef Py_ssize_t stripe, row
        cdef double* table
        cdef double weight, cost
        cdef uint64_t octave = 0
        for stripe in range(first, last):
            table = &self.tables[stripe, 0]
            for row in range(self.start_of(stripe), self.start_of(stripe + 1)):
                weight = weight_of(self.table, row)
                cost = self.distances[row] * weight
                memcpy(&octave, &cost, 8)
                octave = octave >> 52 & (OCTAVES - 1)
                table[2 * octave] += 1
                table[2 * octave + 1] += cost
                table[2 * OCTAVES + self.labels[row]] += weight


cdef struct Tally:
    # A cluster's running chance. One draw falls in each unit of it, so no cluster is passed over.
    double total
    double target  # where the next draw falls
    double drawn


@cython.final
cdef class Lottery(Striped):
    cdef Scratch tallies
    cdef const double[::1] per_weight
    cdef double per_cost
    cdef uint64_t seed
    cdef Py_ssize_t[::1] rows, ends
    cdef double[::1] weights

    def draw(
        self, double per_cost, const double[::1] per_weight, uint64_t seed, Py_ssize_t most_stripes
    ):
        """Take each row with the chance weight * (distance * per_cost + per_weight[label]), or for
        certain past 1. Return the rows, and weights that make weighted sums unbiased.
        """
        self.per_cost, self.per_weight, self.seed = per_cost, per_weight, seed
        self.n_stripes = min(self.n_stripes, most_stripes)
        self.tallies = self.reserve_each(self.n_threads, per_weight.shape[0] * sizeof(Tally))
        self.rows = rows = empty(self.table.n_rows, np.intp)  # only touched pages take memory
        self.weights = weights = empty(self.table.n_rows)
        self.ends = empty(self.n_stripes, np.intp)
        self.pass_over()
        parts = [slice(self.start_of(i), self.ends[i]) for i in range(self.n_stripes)]
        return (
            np.concatenate([rows[part] for part in parts]),
            np.concatenate([weights[part] for part in parts]),
        )

    cdef void run(self, Py_ssize_t first, Py_ssize_t last, int thread) noexcept nogil:
        cdef Py_ssize_t stripe
        for stripe in range(first, last):
            self.draw_stripe(stripe, <Tally*>block_of(self.tallies, thread))

    cdef void draw_stripe(self, Py_ssize_t stripe, Tally* tallies) noexcept nogil:
        cdef uint64_t random = self.seed + (<uint64_t>stripe << 40)
        cdef Py_ssize_t row, cluster, end = self.start_of(stripe)
        cdef double weight, chance, before
        cdef Tally* tally
        for cluster in range(self.per_weight.shape[0]):
            tallies[cluster] = Tally(0, next_uniform(&random), 0)
        for row in range(end, self.start_of(stripe + 1)):
            weight, cluster = weight_of(self.table, row), self.labels[row]
            chance = self.distances[row] * weight * self.per_cost
            chance += weight * self.per_weight[cluster]
            if chance < 1:
                tally = &tallies[cluster]
                tally.total += chance
                if not tally.total > tally.target:
                    continue
                before = tally.drawn
                while tally.total > tally.target:
                    tally.drawn += 1
                    tally.target = tally.drawn + next_uniform(&random)
                weight *= (tally.drawn - before) / chance
            self.rows[end], self.weights[end] = row, weight
            end += weight > 0
        self.ends[stripe] = end
