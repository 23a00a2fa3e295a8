# Copies of labels, samples, column-ordered arrays and nested lists.

cdef enum:
    COPY_ROWS = 32  # a task; when columns are apart, these rows share their cache lines
    COPY_BYTES = 1 << 14  # a task, of memory in one piece


@cython.final
cdef class ByteCopier(Job):
    cdef const char* source
    cdef char* out
    cdef Py_ssize_t size

    cdef void run(self, Py_ssize_t first, Py_ssize_t last, int thread) noexcept nogil:
        cdef Py_ssize_t start = first * COPY_BYTES
        memcpy(self.out + start, self.source + start, min(last * COPY_BYTES, self.size) - start)


cdef void* copy_bytes(void* out, const void* source, Py_ssize_t size, int n_threads) except NULL:
    """`memcpy` on several threads, which also share the faults of fresh pages."""
    cdef ByteCopier job = ByteCopier()
    job.out, job.source, job.size, job.n_threads = <char*>out, <char*>source, size, n_threads
    job.dispatch(ceil_div(size, COPY_BYTES), 0.1 * size)
    return out


def copy_labels(const int32_t[::1] labels, int n_threads):
    result = empty(labels.shape[0], "i4")
    copy_bytes(address_of(result), &labels[0], 4 * labels.shape[0], n_threads)
    return result


@cython.final
cdef class RowCopier(Job):
    cdef const char* source
    cdef char* out
    cdef const Py_ssize_t* rows
    cdef Py_ssize_t n_rows, n_columns, row_stride, column_stride, item_size

    cdef inline const char* start_of(self, Py_ssize_t index) noexcept nogil:
        return self.source + (self.rows[index] if self.rows else index) * self.row_stride

    cdef void run(self, Py_ssize_t first, Py_ssize_t last, int thread) noexcept nogil:
        cdef Py_ssize_t task, start, count
        for task in range(first, last):
            start = task * COPY_ROWS
            count = min(<Py_ssize_t>COPY_ROWS, self.n_rows - start)
            if self.column_stride == self.item_size:
                self.copy_rows(start, count)
            elif self.item_size == 8:
                self.copy_items(start, count, 8)
            elif self.item_size == 4:
                self.copy_items(start, count, 4)
            else:
                self.copy_items(start, count, self.item_size)

    cdef inline void copy_rows(self, Py_ssize_t start, Py_ssize_t count) noexcept nogil:
        cdef Py_ssize_t i, size = self.n_columns * self.item_size
        for i in range(start, start + count):
            if i + ROW_LOOKAHEAD < self.n_rows:
                prefetch_bytes(self.start_of(i + ROW_LOOKAHEAD), size)
            memcpy(self.out + i * size, self.start_of(i), size)

    cdef inline void copy_items(
        self, Py_ssize_t start, Py_ssize_t count, Py_ssize_t size
    ) noexcept nogil:
        cdef const char* starts[COPY_ROWS]
        cdef Py_ssize_t i, at, d = self.n_columns, stride = self.column_stride
        cdef char* out = self.out + start * d * size
        for i in range(count):
            starts[i] = self.start_of(start + i)
        for at in range(d):
            for i in range(count):
                memcpy(out + (i * d + at) * size, starts[i] + at * stride, size)


def copy_matrix(matrix, const Py_ssize_t[::1] rows, out, int n_threads):
    """Fill the C-ordered `out` with these rows, or with all, of a matrix of any strides."""
    cdef RowCopier job = RowCopier()
    if out.size:
        job.n_threads, job.item_size = n_threads, out.itemsize
        job.source, job.out = <char*>address_of(matrix), <char*>address_of(out)
        job.rows = &rows[0] if rows is not None else NULL
        job.n_rows, job.n_columns = out.shape
        job.row_stride, job.column_stride = matrix.strides
        job.dispatch(ceil_div(job.n_rows, COPY_ROWS), 10.0 * job.n_rows + 0.5 * out.nbytes)
    return out


def from_lists(list rows):
    """Equally long lists or tuples of Python numbers as float64; None for anything else."""
    if not rows or type(rows[0]) not in (list, tuple) or not rows[0]:
        return None
    cdef Py_ssize_t i, at, d = len(rows[0])
    result = empty((len(rows), d))
    cdef double[:, ::1] out = result
    cdef list values
    for i in range(out.shape[0]):
        row = rows[i]
        if type(row) is not list and type(row) is not tuple:
            return None
        values = row if type(row) is list else list(row)
        if len(values) != d:
            return None
        for at in range(d):
            value = values[at]
            if type(value) is not float and type(value) is not int:
                return None
            out[i, at] = value
    return result
