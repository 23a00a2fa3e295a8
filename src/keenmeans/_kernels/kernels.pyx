"""The compute kernels, built once per instruction set. They trust their caller's arguments."""

cimport cython
from cpython.buffer cimport PyBUF_STRIDES, PyBuffer_Release, PyObject_GetBuffer
from cpython.exc cimport PyErr_CheckSignals
from cpython.time cimport perf_counter  # on Windows, omp_get_wtime counts whole milliseconds
from cython.parallel cimport prange, threadid
from libc.math cimport INFINITY, NAN, fabs, frexp, ldexp, sqrt
from libc.stdint cimport int32_t, int64_t, uint8_t, uint16_t, uint32_t, uint64_t, uintptr_t
from libc.string cimport memcmp, memcpy, memmove, memset

from .simd cimport *

from threading import local

import numpy as np

# Each file uses only those above it.
include "lanes.pxi"
include "crowding.pxi"
include "jobs.pxi"
include "table.pxi"
include "copying.pxi"
include "reference.pxi"
include "origin.pxi"
include "totals.pxi"
include "mending.pxi"
include "ranking.pxi"
include "frame.pxi"
include "packing.pxi"
include "screen.pxi"
include "labelling.pxi"
include "sorting.pxi"
include "shortlists.pxi"
include "dense_labelling.pxi"
include "sparse.pxi"
include "nearest.pxi"
include "prepared.pxi"
include "watch.pxi"
include "sampling.pxi"
include "seeding.pxi"
include "pairs.pxi"
include "silhouette.pxi"
include "costs.pxi"
include "routes.pxi"
include "balance.pxi"
include "hartigan.pxi"
include "swaps.pxi"
include "swap_search.pxi"
include "groups.pxi"
include "halving.pxi"
