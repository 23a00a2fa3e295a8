# Small helpers over the lanes of a vector.

cdef enum:
    MOST_LANES = 16

PANEL_ROWS = LANES

cdef int32_t LANE_NUMBERS[MOST_LANES]
LANE_NUMBERS = list(range(MOST_LANES))

# Row m lists the set bits of the byte m, then their number. The spare row takes over-reads.
cdef int32_t SET_BITS[257][9]
for _byte in range(256):
    _found = [_bit for _bit in range(8) if _byte >> _bit & 1]
    SET_BITS[_byte] = _found + [0] * (8 - len(_found)) + [len(_found)]


cdef inline unsigned all_lanes() noexcept nogil:
    return (1 << LANES) - 1


cdef inline Py_ssize_t ceil_div(Py_ssize_t a, Py_ssize_t b) noexcept nogil:
    return (a + b - 1) // b


cdef inline Py_ssize_t round_up(Py_ssize_t a, Py_ssize_t b) noexcept nogil:
    return ceil_div(a, b) * b


cdef inline Py_ssize_t list_lanes(
    unsigned mask, int32_t base, int32_t* out, Py_ssize_t count
) noexcept nogil:
    """Append base + lane for each set lane, without branches. Overwrites a vector past the end."""
    cdef Py_ssize_t half
    cdef const int32_t* found
    for half in range(ceil_div(LANES, 8)):
        found = SET_BITS[(mask >> 8 * half) & 255]
        (<vi*>(out + count))[0] = (<const vi*>found)[0] + splat_int(base + 8 * half)
        count += found[8]
    return count


cdef inline void transpose(vf* block) noexcept nogil:
    """Transpose LANES vectors by log2(LANES) rounds of shuffles."""
    cdef vf mixed[MOST_LANES]
    cdef Py_ssize_t stage, i
    for stage in range(first_bit(LANES)):
        for i in range(LANES // 2):
            mixed[2 * i] = zip_low(block[i], block[i + LANES // 2], stage)
            mixed[2 * i + 1] = zip_high(block[i], block[i + LANES // 2], stage)
        for i in range(LANES):
            block[i] = mixed[i]


cdef inline double lane_sum(vf a) noexcept nogil:
    cdef vf stored = a
    return fold(widen(<float*>&stored) + widen(<float*>&stored + DOUBLE_LANES))


cdef inline vf narrow_some(const double* values, Py_ssize_t count, double factor) noexcept nogil:
    """The first `count` >= 1 values times `factor`, as float32; other lanes are zero."""
    cdef const vd* whole = <const vd*>values
    cdef vd high = splat_double(0), factors = splat_double(factor)
    if count >= LANES:
        return narrow(whole[0] * factors, whole[1] * factors)
    if count > DOUBLE_LANES:
        high = load_some_doubles(values + DOUBLE_LANES, count - DOUBLE_LANES)
    return narrow(load_some_doubles(values, count) * factors, high * factors)
