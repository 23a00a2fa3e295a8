"""The best partition of sorted values into intervals, when each interval costs a penalty.

Squared errors obey the quadrangle inequality, so the best start of the last interval never moves
left as its end moves right. The ends are settled a span at a time, from the starts up to a pivot.
Each interval is then a part left of the pivot joined to a part right of it, and every error is a
sum of non-negative terms: nothing cancels, whatever the offsets and weights.
"""

from cpython.exc cimport PyErr_CheckSignals
from cpython.pyport cimport PY_SSIZE_T_MIN
from libc.math cimport INFINITY
from libc.string cimport memcpy, memmove

import numpy as np

# A span ends when its own error reaches this share of the penalty. Any share gives the same
# optimum; on even data the best intervals have a share of 0.5, and longer spans are wasted.
cdef double SPAN_SHARE = 0.4
# Steps between looks for Ctrl-C: some milliseconds.
cdef enum:
    STEPS_PER_LOOK = 1 << 22


cdef struct Search:
    const double* values
    const double* weights
    Py_ssize_t size
    double penalty
    double* best  # least error plus penalties of values[:end]
    Py_ssize_t* start  # where the last interval of that partition starts
    # Of the part between each position and the pivot:
    double* lightness  # 1 / weight
    double* distance  # from its mean to values[pivot]
    double* error  # left of the pivot, with `best` added
    Py_ssize_t steps


cdef struct Part:
    double weight
    double lightness
    double moment  # about the value added last
    double error


cdef inline Part part_of(double weight) noexcept nogil:
    return Part(weight, 1 / weight, 0, 0)


cdef inline void extend(Part* part, double gap, double weight) noexcept nogil:
    """Add a value that lies `gap` beyond the one added last."""
    part.moment += part.weight * gap
    cdef double from_mean = part.moment * part.lightness
    part.weight += weight
    part.lightness = 1 / part.weight
    part.error += part.moment * from_mean * (weight * part.lightness)


cdef inline int look(Py_ssize_t position) except -1 nogil:
    """Hear Ctrl-C in a loop over the values."""
    if (position + 1) % STEPS_PER_LOOK == 0:
        with gil:
            PyErr_CheckSignals()
    return 0


cdef inline int count_steps(Search* search, Py_ssize_t steps) except -1 nogil:
    search.steps += steps
    if search.steps > STEPS_PER_LOOK:
        search.steps = 0
        with gil:
            PyErr_CheckSignals()
    return 0


cdef int measure_left(Search* search, Py_ssize_t pivot) except -1 nogil:
    cdef const double* x = search.values
    cdef const double* w = search.weights
    cdef Py_ssize_t i
    cdef double moment = 0
    cdef Part part
    search.lightness[pivot] = INFINITY
    search.distance[pivot] = 0
    search.error[pivot] = search.best[pivot]
    for i in range(pivot - 1, search.start[pivot] - 1, -1):
        if i == pivot - 1:
            part = part_of(w[i])
        else:
            extend(&part, x[i + 1] - x[i], w[i])
        moment += w[i] * (x[pivot] - x[i])
        search.lightness[i] = part.lightness
        search.distance[i] = moment * part.lightness
        search.error[i] = search.best[i] + part.error
        look(i)
    return 0


cdef Py_ssize_t measure_right(Search* search, Py_ssize_t pivot) except -1 nogil:
    """Measure one span, and return its last end."""
    cdef const double* x = search.values
    cdef const double* w = search.weights
    cdef Py_ssize_t end = pivot + 1
    cdef double moment = 0, limit = SPAN_SHARE * search.penalty
    cdef Part part = part_of(w[pivot])
    while True:
        search.lightness[end] = part.lightness
        search.distance[end] = moment * part.lightness
        search.error[end] = part.error
        if end == search.size:
            return end
        extend(&part, x[end] - x[end - 1], w[end])
        if part.error > limit:
            return end
        moment += w[end] * (x[end] - x[pivot])
        end += 1
        look(end)


cdef inline void choose_start(
    Search* search, Py_ssize_t end, Py_ssize_t first, Py_ssize_t last
) noexcept nogil:
    cdef double distance = search.distance[end], lightness = search.lightness[end]
    cdef double least = INFINITY, apart, total
    cdef Py_ssize_t i, chosen = first
    for i in range(first, last + 1):
        apart = search.distance[i] + distance
        total = search.error[i] + apart * apart / (search.lightness[i] + lightness)
        chosen = i if total < least else chosen
        least = total if total < least else least
    search.start[end] = chosen
    search.best[end] = least + search.error[end] + search.penalty


cdef int choose_starts(Search* search, Py_ssize_t pivot, Py_ssize_t last) except -1 nogil:
    """Give each end of the span its best start up to the pivot, between those of its neighbours."""
    cdef Py_ssize_t end, stride = 1
    while 2 * stride <= last - pivot:
        stride *= 2
    while stride:
        end = pivot + stride
        while end <= last:
            choose_start(
                search,
                end,
                search.start[end - stride],
                search.start[end + stride] if end + stride <= last else pivot,
            )
            end += 2 * stride
        count_steps(search, last - search.start[pivot])
        stride //= 2
    return 0


cdef Py_ssize_t better_start(Search* search, Py_ssize_t pivot, Py_ssize_t end) except -1 nogil:
    """The best start past the pivot if it beats the chosen one, else 0."""
    cdef const double* x = search.values
    cdef Py_ssize_t i, found = 0
    cdef double least = search.best[end] - search.penalty
    cdef Part part = part_of(search.weights[end - 1])
    for i in range(end - 1, pivot, -1):
        if search.best[i] + part.error < least:
            least = search.best[i] + part.error
            found = i
        extend(&part, x[i] - x[i - 1], search.weights[i - 1])
        look(i)
    return found


cdef int settle_ends(Search* search) except -1 nogil:
    cdef Py_ssize_t pivot = 0, last, rival
    search.best[0] = 0
    search.start[0] = 0
    while pivot < search.size:
        measure_left(search, pivot)
        last = measure_right(search, pivot)
        choose_starts(search, pivot, last)
        # A start past the pivot that wins at one end wins at all later ones, so if none wins at
        # the last end, the whole span is settled.
        rival = better_start(search, pivot, last)
        while rival:
            count_steps(search, last - pivot)
            last = max(min(rival, last - (last - pivot) // 8), pivot + (last - pivot) // 2)
            rival = better_start(search, pivot, last)
        pivot = last
    return 0


include "penalties.pxi"


def merge(
    const double[::1] left,
    const double[::1] left_weights,
    const double[::1] right,
    const double[::1] right_weights,
):
    """Join two runs of distinct ascending values; one that is in both gets both weights."""
    cdef Py_ssize_t n_left = left.shape[0], n_right = right.shape[0], i = 0, j = 0, size = 0
    joined = np.empty((2, n_left + n_right))
    cdef double[:, ::1] out = joined
    cdef double a, b
    with nogil:
        while i < n_left or j < n_right:
            a = left[i] if i < n_left else INFINITY
            b = right[j] if j < n_right else INFINITY
            out[0, size] = min(a, b)
            out[1, size] = (left_weights[i] if a <= b else 0) + (right_weights[j] if b <= a else 0)
            i, j, size = i + (a <= b), j + (b <= a), size + 1
            look(size)
    return joined[0, :size], joined[1, :size]
