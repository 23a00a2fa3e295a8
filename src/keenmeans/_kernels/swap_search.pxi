# The swap search on many threads. Most trials fail and leave the partition as it was, so threads
# run the next few at once, each from the kept partition and with random numbers of its own. Only
# those up to the first that gains count, which is what one thread would have done.

cdef enum:
    TRIALS_PER_THREAD = 8  # in a round; those past a gain are skipped, so more cost little

cdef double SHORTEST_ROUND = 2e5  # cycles a thread; hides the start of a parallel region


cdef struct Runner:
    Chain chain  # `kept`, `cumulative` and `utilities` are those of the first runner
    Py_ssize_t trial  # the last that it ran, which left its present partition


cdef struct Attempt:
    double work
    bint gains


cdef Table dense_copy(const Table* table, double* room) noexcept nogil:
    cdef Table copy = table_of(room, table.n_rows, table.n_columns)
    cdef Py_ssize_t row
    for row in range(table.n_rows):
        read_row(table, row, room + row * table.n_columns)
    copy.weights = table.weights
    return copy


@cython.final
cdef class SwapSearch(Job):
    """Needs positive weights, and labels that leave no cluster empty."""

    cdef Sample sample
    cdef Scratch runners
    cdef uint64_t seed
    cdef double sse
    cdef Attempt* attempts  # of this round
    cdef Py_ssize_t n_tried
    cdef Py_ssize_t cutoff  # some trial that gained; a lost update only costs time

    def __init__(self, Data data, Py_ssize_t n_clusters, uint64_t seed):
        self.n_threads, self.seed = data.n_threads, seed
        cdef Py_ssize_t n = data.table.n_rows, d = data.table.n_columns
        cdef Py_ssize_t padded = round_up(d, MOST_LANES), header = round_up(sizeof(Runner), 64)
        cdef double* origin = <double*>self.reserve_zeros(16 * padded)
        cdef double unit = unit_for(find_origin(&data.table, origin, origin + padded))
        cdef Frame frame = Frame(FLOAT32, d, d, origin, NULL, unit)
        cdef Table table = data.table
        cdef Chain first
        cdef Runner* runner
        cdef int thread
        if table.starts:
            table = dense_copy(&data.table, <double*>self.reserve(8 * n * d))
        self.sample = Sample(n, d, n_clusters, NULL, NULL, False)
        copy_rows(&self.sample, &table, &frame, NULL, self.reserve(sample_bytes(n, d)))
        set_up_chain(&first, &self.sample, seed, <char*>self.reserve(chain_bytes(n, d, n_clusters)))
        self.runners = self.reserve_each(self.n_threads, header + partition_bytes(n, d, n_clusters))
        for thread in range(self.n_threads):
            runner = self.runner(thread)
            runner.chain = first
            if thread:
                set_up_partition(&runner.chain.now, &self.sample, <char*>runner + header)

    cdef inline Runner* runner(self, int thread) noexcept nogil:
        return <Runner*>block_of(self.runners, thread)

    def improve(self, const int32_t[::1] labels, double work, double typical, Py_ssize_t patience):
        """Better labels, found in about `work` cycles or before `patience` trials in a row fail.
        A `typical` trial takes so many cycles.
        """
        cdef Chain* chain = &self.runner(0).chain
        cdef Py_ssize_t row, most = max(TRIALS_PER_THREAD, <Py_ssize_t>(SHORTEST_ROUND / typical))
        most *= self.n_threads
        self.attempts = <Attempt*>self.reserve(most * sizeof(Attempt))
        with nogil:
            for row in range(self.sample.n_rows):
                transfer(&self.sample, &chain.now, row, labels[row], 1)
            accept_chain(&self.sample, chain)
            settle_chain(&self.sample, chain, False)
            accept_chain(&self.sample, chain)
            self.sse = chain.sse
            self.search(work, typical, patience, most)
            restore_chain(&self.sample, chain)
        return np.array(<int32_t[:self.sample.n_rows]>chain.now.labels)

    cdef int search(
        self, double work, double typical, Py_ssize_t patience, Py_ssize_t most
    ) except -1 nogil:
        cdef Py_ssize_t size, trial = 0, failures = 0
        cdef int thread
        while work > 0 and failures < patience:
            size = 1 + <Py_ssize_t>min(work / typical, <double>most - 1)
            self.cutoff = size = min(size, patience - failures)
            for thread in range(self.n_threads):
                self.runner(thread).trial = -1
            self.dispatch(size, size * typical)
            for trial in range(size):
                work, failures = work - self.attempts[trial].work, failures + 1
                if self.attempts[trial].gains:
                    self.keep(trial)
                    failures = 0
                if not failures or work <= 0:
                    break
            self.n_tried += trial + 1
        return 0

    cdef void keep(self, Py_ssize_t trial) noexcept nogil:
        cdef int thread = self.n_threads - 1
        while thread and self.runner(thread).trial != trial:
            thread -= 1
        if self.runner(thread).trial != trial:  # its thread was handed an earlier one afterwards
            self.run(trial, trial + 1, thread)
        keep_chain(&self.sample, &self.runner(thread).chain)
        self.sse = self.runner(thread).chain.sse

    cdef void run(self, Py_ssize_t first, Py_ssize_t last, int thread) noexcept nogil:
        cdef Runner* runner = self.runner(thread)
        cdef Chain* chain = &runner.chain
        cdef Py_ssize_t trial
        cdef bint gains
        for trial in range(first, last):
            if trial > self.cutoff:
                break
            runner.trial, chain.now.work, chain.sse = trial, 0, self.sse
            chain.random = self.seed + (<uint64_t>(self.n_tried + trial) << 32)
            restore_chain(&self.sample, chain)
            gains = try_swap(&self.sample, chain)
            if gains:
                self.cutoff = min(self.cutoff, trial)
                measure_afresh(&self.sample, &chain.now)
            self.attempts[trial] = Attempt(chain.now.work, gains)
