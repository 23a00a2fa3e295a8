# The one parallel loop. Every kernel is a Job: numbered tasks whose results do not depend on
# which thread runs them, or with which other tasks.

# Work is estimated in CPU cycles.
cdef double GIL_CYCLES = 2e4  # below this, retaking a contended GIL would outlast the job
cdef double TEAM_CYCLES = 2e4  # cost of starting a parallel region, with cache traffic
cdef double MEMBER_CYCLES = 2e3  # and of each thread in it
cdef double PIECE_CYCLES = 2e5  # a thread takes about this much work at a time
cdef double SLICE_CYCLES = 4e7  # per thread between signal checks: safe if 30 times too low
cdef double CYCLES_A_SECOND = 3e9
cdef double ESTIMATE_SLACK = 8  # a job that takes longer over its estimate was held up

# Bytes between the threads' blocks. Prefetchers reach into a closer one, which halves the speed.
cdef Py_ssize_t THREAD_GAP = 1024

cdef enum:
    MANY_TASKS = 64

cdef object empty = np.empty

# Spent in jobs that a team may share: those of fewer than MANY_TASKS tasks, and the others.
cdef double shared_seconds[2]


def seconds_in_shared_jobs():
    """For the benchmarks, which time one fit at a time."""
    return shared_seconds[0], shared_seconds[1]


cdef struct Scratch:
    # A private block for each thread.
    char* memory
    Py_ssize_t stride


cdef inline void* block_of(Scratch scratch, int thread) noexcept nogil:
    return scratch.memory + thread * scratch.stride


cdef class Buffers:
    """Owns scratch memory. NumPy allocates it, so tracemalloc sees it and failure raises."""

    cdef list buffers

    def __cinit__(self):
        self.buffers = []

    cdef void* reserve(self, Py_ssize_t size) except NULL:
        """Uninitialised bytes, aligned to a cache line, with a vector to spare at the end."""
        block = empty(size + 128, "u1")
        cdef uint8_t[::1] view = block
        self.buffers.append(block)
        return <void*>((<uintptr_t>&view[0] + 63) & ~<uintptr_t>63)

    cdef void* reserve_zeros(self, Py_ssize_t size) except NULL:
        return memset(self.reserve(size), 0, size)

    cdef Scratch reserve_each(self, int n_threads, Py_ssize_t size) except *:
        cdef Py_ssize_t stride = round_up(size, 64) + THREAD_GAP
        return Scratch(<char*>self.reserve(n_threads * stride), stride)


cdef object halts = local()


def halt_when(event):
    """End this thread's jobs once the event is set. Only the main thread hears Ctrl-C itself."""
    halts.event = event


cdef int listen() except -1:
    event = getattr(halts, "event", None)
    if event is not None and event.is_set():
        raise KeyboardInterrupt
    return PyErr_CheckSignals()


cdef class Job(Buffers):
    cdef int n_threads
    cdef double unheard  # cycles a thread since the last look for Ctrl-C

    cdef void run(self, Py_ssize_t first, Py_ssize_t last, int thread) noexcept nogil:
        """Do tasks first to last - 1."""

    cdef int dispatch(self, Py_ssize_t n_tasks, double cycles) except -1 nogil:
        """Run all tasks, in slices short enough for Ctrl-C to be heard between them.

        The caller need not hold the GIL.
        """
        cdef Py_ssize_t start = 0, size
        cdef int team
        if cycles < GIL_CYCLES:
            self.run(0, n_tasks, 0)
            return self.spend(GIL_CYCLES)
        cdef double began = perf_counter()
        while start < n_tasks:
            team = affordable_team(self.n_threads)
            if n_tasks == 1 or cycles < TEAM_CYCLES + team * MEMBER_CYCLES:
                team = 1
            size = team * max(1, <Py_ssize_t>(n_tasks * SLICE_CYCLES / cycles))
            size = min(size, n_tasks - start)
            with nogil:
                if team == 1:
                    self.run(start, start + size, 0)
                else:
                    self.run_as_team(start, size, cycles * size / n_tasks, team)
            start += size
            self.spend(SLICE_CYCLES if start < n_tasks else cycles * size / n_tasks / team)
        if n_tasks > 1:
            shared_seconds[n_tasks >= MANY_TASKS] += perf_counter() - began
        return 0

    cdef void run_as_team(
        self, Py_ssize_t start, Py_ssize_t size, double cycles, int team
    ) noexcept nogil:
        cdef Py_ssize_t piece, n_pieces = <Py_ssize_t>(cycles / team / PIECE_CYCLES)
        cdef double began = perf_counter()
        cdef double own[2]  # the pieces that the calling thread ran, and when it ended the last
        own[0], own[1] = 0, began
        n_pieces = min(size, team * min(max(n_pieces, 1), 32))
        for piece in prange(n_pieces, schedule="dynamic", num_threads=team):
            self.run(
                start + size * piece // n_pieces, start + size * (piece + 1) // n_pieces, threadid()
            )
            if threadid() == 0:
                own[0], own[1] = own[0] + 1, perf_counter()
        cdef double alone = cycles / CYCLES_A_SECOND
        if own[0]:
            alone = min((own[1] - began) * n_pieces / own[0], ESTIMATE_SLACK * alone)
        if self.n_threads <= N_CORES:
            account_for(alone - (perf_counter() - began))

    cdef inline int spend(self, double cycles) except -1 nogil:
        self.unheard += cycles
        if self.unheard >= SLICE_CYCLES / 4:
            self.unheard = 0
            with gil:
                listen()
        return 0
