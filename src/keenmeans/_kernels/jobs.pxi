# The one parallel loop. Every kernel is a Job: numbered tasks whose results do not depend on
# which thread runs them, or with which other tasks.

# Work is estimated in CPU cycles.
cdef double GIL_CYCLES = 2e4  # below this, retaking a contended GIL would outlast the job
cdef double TEAM_CYCLES = 2e4  # cost of starting a parallel region, with cache traffic
cdef double MEMBER_CYCLES = 2e3  # and of each thread in it
cdef double PIECE_CYCLES = 2e5  # a thread takes about this much work at a time
cdef double SLICE_CYCLES = 4e7  # per thread between signal checks: safe if 30 times too low

# Bytes between the threads' blocks. Prefetchers reach into a closer one, which halves the speed.
cdef Py_ssize_t THREAD_GAP = 1024

cdef object empty = np.empty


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


cdef class Job(Buffers):
    cdef int n_threads

    cdef void run(self, Py_ssize_t first, Py_ssize_t last, int thread) noexcept nogil:
        """Do tasks first to last - 1."""

    cdef int dispatch(self, Py_ssize_t n_tasks, double cycles) except -1:
        """Run all tasks, in slices short enough for Ctrl-C to be heard between them."""
        cdef int team = self.n_threads
        cdef Py_ssize_t start = 0, size, n_pieces, piece
        if cycles < GIL_CYCLES:
            self.run(0, n_tasks, 0)
            return PyErr_CheckSignals()
        if n_tasks == 1 or cycles < TEAM_CYCLES + team * MEMBER_CYCLES:
            team = 1
        cdef Py_ssize_t most = team * max(1, <Py_ssize_t>(n_tasks * SLICE_CYCLES / cycles))
        while start < n_tasks:
            size = min(most, n_tasks - start)
            if team == 1:
                with nogil:
                    self.run(start, start + size, 0)
            else:
                n_pieces = <Py_ssize_t>(cycles * size / n_tasks / team / PIECE_CYCLES)
                n_pieces = min(size, team * min(max(n_pieces, 1), 32))
                for piece in prange(n_pieces, nogil=True, schedule="dynamic", num_threads=team):
                    self.run(
                        start + size * piece // n_pieces,
                        start + size * (piece + 1) // n_pieces,
                        threadid(),
                    )
            PyErr_CheckSignals()
            start += size
        return 0
