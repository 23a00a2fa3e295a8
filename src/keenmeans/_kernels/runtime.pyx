"""What the CPU and the OpenMP runtime offer. Built for the baseline, so it loads anywhere."""

cdef extern from *:
    """
    #if defined(__x86_64__)
    #include <cpuid.h>
    #define cpu_has(feature) __builtin_cpu_supports(feature)
    /* Older compilers do not know this feature by name. */
    static int has_avx_vnni(void) {
        unsigned a, b, c, d;
        return __get_cpuid_count(7, 1, &a, &b, &c, &d) && (a >> 4 & 1);
    }
    #else
    #define cpu_has(feature) 0
    #define has_avx_vnni() 0
    #endif
    #define HAS_AVX2 (cpu_has("avx2") && cpu_has("fma") && cpu_has("bmi") && cpu_has("bmi2"))
    #define HAS_AVX512 (cpu_has("avx512f") && cpu_has("avx512bw") && cpu_has("avx512cd") \\
        && cpu_has("avx512dq") && cpu_has("avx512vl") && cpu_has("avx512vnni"))

    #if defined(__aarch64__) && defined(__linux__)
    #include <sys/auxv.h>
    #define has_dotprod() (getauxval(AT_HWCAP) >> 20 & 1) /* HWCAP_ASIMDDP */
    #elif defined(__aarch64__) && defined(__APPLE__)
    #include <sys/sysctl.h>
    static int has_dotprod(void) {
        int found = 0;
        size_t size = sizeof found;
        return !sysctlbyname("hw.optional.arm.FEAT_DotProd", &found, &size, NULL, 0) && found;
    }
    #else
    #define has_dotprod() 0
    #endif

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
    const char* BUILT_SETS  # from meson.build
    const bint HAS_AVX2
    const bint HAS_AVX512
    bint has_avx_vnni()
    bint has_dotprod()
    const int OPENMP_VERSION
    int omp_get_max_threads()
    void omp_set_num_threads(int)
    int release_threads()


def instruction_sets():
    """The kernel builds that are installed and that this CPU can run, fastest last."""
    runs = {
        "baseline": True,
        "dotprod": has_dotprod(),
        "avx2": HAS_AVX2,
        "avx_vnni": HAS_AVX2 and has_avx_vnni(),
        "avx512": HAS_AVX2 and HAS_AVX512,
    }
    return [name for name in runs if runs[name] and name in BUILT_SETS.decode().split()]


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
