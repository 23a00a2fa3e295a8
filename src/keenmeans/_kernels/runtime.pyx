"""What the CPU and the OpenMP runtime offer. Built for the baseline, so it loads anywhere."""

cdef extern from *:
    """
    #ifdef __x86_64__
    #define cpu_has(feature) __builtin_cpu_supports(feature)
    #else
    #define cpu_has(feature) 0
    #endif
    #define HAS_AVX2 (cpu_has("avx2") && cpu_has("fma") && cpu_has("bmi") && cpu_has("bmi2"))
    #define HAS_AVX512 (cpu_has("avx512f") && cpu_has("avx512bw") && cpu_has("avx512cd") \\
        && cpu_has("avx512dq") && cpu_has("avx512vl") && cpu_has("avx512vnni"))

    #ifdef _OPENMP
    #include <omp.h>
    #define OPENMP_VERSION _OPENMP
    /* A soft pause would leave LLVM's workers asleep, and scikit-learn turns its fork hook off. */
    #define release_threads() omp_pause_resource_all(omp_pause_hard)
    #else
    #define OPENMP_VERSION 0
    #define omp_get_max_threads() 1
    #define omp_set_num_threads(count)
    #define release_threads() 0
    #endif
    """
    const bint HAS_AVX2
    const bint HAS_AVX512
    const int OPENMP_VERSION
    int omp_get_max_threads()
    void omp_set_num_threads(int)
    int release_threads()


def instruction_sets():
    """The kernel builds that this CPU can run, widest last."""
    return ["baseline"] + ["avx2"] * bool(HAS_AVX2) + ["avx512"] * bool(HAS_AVX2 and HAS_AVX512)


def openmp_version():
    """The OpenMP date code, or 0 in a serial build."""
    return OPENMP_VERSION


def max_threads():
    """The thread count that OMP_NUM_THREADS and threadpoolctl allow."""
    return omp_get_max_threads()


def prepare_fork():
    """End this thread's OpenMP workers: a child would wait for them for ever."""
    cdef int count = omp_get_max_threads()
    release_threads()
    omp_set_num_threads(count)  # a hard pause may forget the limit
