# Cython takes each vector for a scalar, so arithmetic on it passes straight to the C compiler.
from libc.stdint cimport int32_t, int64_t, uint8_t, uint16_t


cdef extern from "simd.h" nogil:
    const Py_ssize_t LANES
    const Py_ssize_t DOUBLE_LANES
    const bint HAS_BYTE_DOT
    const bint BYTE_SUMS_SATURATE  # products of bytes 0-1, and of bytes 2-3, are summed in 16 bits
    const int BYTE_BIAS  # zero where both sides of dot_bytes are signed

    ctypedef float vf
    ctypedef int vi
    ctypedef double vd
    ctypedef unsigned vm

    vf splat(float)
    vi splat_int(int32_t)
    vd splat_double(double)

    vi int_bits(vf)
    vf float_bits(vi)
    vd as_doubles(vf)
    vf from_doubles(vd)
    vf to_float(vi)
    vi to_int(vf)  # to nearest
    vf narrow(vd low, vd high)
    vd widen_low(vf)  # the lower half of the lanes

    # The *_some loads read the first `count` >= 1 elements and leave the other lanes zero.
    vd widen(const float*)
    vd widen_some(const float*, int64_t count)
    vf load_some(const float*, int64_t count)
    vd load_some_doubles(const double*, int64_t count)
    vf load_bytes(const uint8_t*, int64_t count)
    vf load_signed_bytes(const uint8_t*, int64_t count)
    vf load_halves(const uint16_t*, int64_t count)
    vf load_bfloats(const uint16_t*, int64_t count)
    vd widen_bytes(const uint8_t*, int64_t count)
    void prefetch(const void*)

    vm less(vf, vf)
    vm same(vi, vi)
    unsigned bits(vm)
    int count_bits(unsigned)
    int first_bit(unsigned)
    vf pick(vm, vf if_set, vf if_clear)
    vi pick_int(vm, vi if_set, vi if_clear)

    vf lower(vf, vf)
    vf higher(vf, vf)
    vf absolute(vf)
    vf root(vf)
    vf rough_root(vf)  # of a finite, normal number; within 1.6 * 2 ** -12 of it
    vd root_double(vd)
    vi shift_left(vi, int)
    vf fused(vf a, vf b, vf c)  # a * b + c, rounded once or twice by instruction set
    vd fused_double(vd a, vd b, vd c)
    vi dot_shorts(vi total, vi, vi)
    vi dot_bytes(vi total, vi biased_bytes, vi signed_bytes)
    vi dot_more_bytes(vi total, vi, vi, vi, vi)  # two such pairs at once
    vi absolute_bytes(vi)

    vf zip_low(vf, vf, int)
    vf zip_high(vf, vf, int)
    float lowest(vf)
    double fold(vd)  # adds the upper half to the lower until one lane is left
