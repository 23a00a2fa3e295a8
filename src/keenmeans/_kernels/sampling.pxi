# Drawing rows in proportion to a mass.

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


def draw_rows(
    Data data,
    const double[::1] distances,
    double per_distance,
    double per_weight,
    const double[::1] uniforms,
):
    """Draw a row from each of len(uniforms) equal strata of the cumulative mass, which for a row
    is weight * (distance * per_distance + per_weight). Return the distinct rows, and weights that
    make weighted sums unbiased.
    """
    cdef const Table* table = &data.table
    cdef Py_ssize_t size = uniforms.shape[0], row, drawn = 0, count = 0, hits
    cdef double total = 0, density, stratum, target
    rows, weights = empty(size, np.intp), empty(size)
    cdef Py_ssize_t[::1] rows_view = rows
    cdef double[::1] weights_view = weights
    stratum = (2.0 if per_distance else 1.0) / size
    target = uniforms[0] * stratum
    with nogil:
        for row in range(table.n_rows):
            density = distances[row] * per_distance + per_weight
            total += density * weight_of(table, row)
            if total > target:
                hits = 0
                while total > target:
                    hits, drawn = hits + 1, drawn + 1
                    target = (drawn + uniforms[drawn]) * stratum if drawn < size else INFINITY
                rows_view[count], weights_view[count] = row, hits * stratum / density
                count += 1
    return rows[:count], weights[:count]
