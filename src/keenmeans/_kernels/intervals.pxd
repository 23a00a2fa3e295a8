cdef struct Column:
    const double* values  # distinct and ascending
    const double* weights  # positive
    Py_ssize_t n_values
    bint deaf  # to Ctrl-C; such a search cannot fail

cdef struct Cut:
    # A partition into `size` intervals, and a penalty for which it is the best of all.
    Py_ssize_t* edges
    Py_ssize_t size
    double error
    double penalty

cdef int find_cut(const Column* column, Cut* cut, void* room) except -1 nogil
cdef Py_ssize_t solver_bytes(Py_ssize_t n_values, Py_ssize_t size) noexcept nogil
