#!/usr/bin/env bash
# Build the project in other ways than the default, and test each: tools/check_builds.sh [CHECK ...]
#
# VENV   a virtual environment with the build tools and the `test` extra (default: .venv)
# BUILD  where the builds are kept, so that a second run compiles only what changed (default: build)
# TESTS  pytest's arguments, in place of each check's own
set -euo pipefail
cd "$(dirname "$0")/.."
PATH=$(realpath "${VENV:-.venv}")/bin:$PATH
BUILD=$(realpath -m "${BUILD:-build}")
export OMP_WAIT_POLICY=passive

# build NAME [MESON OPTION ...]: compile, and put the result first on the import path.
build() {
    local dir=$BUILD/$1
    shift
    mkdir -p "$dir"
    {
        meson setup --reconfigure "$dir" -Dpython.platlibdir="$dir/site" -Dpython.bytecompile=-1 "$@" &&
            ninja -C "$dir"
    } >"$dir.log" 2>&1 || {
        cat "$dir.log"
        exit 1
    }
    rm -rf "$dir/site"
    meson install -C "$dir" --no-rebuild --quiet
    export PYTHONPATH=$dir/site
}

# run_tests DEFAULT_ARGUMENTS. A sanitizer's report would be lost if pytest captured descriptors.
run_tests() {
    local arguments
    read -ra arguments <<<"${TESTS:-$1}"
    python -m pytest -q --capture=sys "${arguments[@]}"
}

check_sanitize() {
    CC=gcc build sanitize -Db_sanitize=address,undefined -Db_lundef=false -Dbounds_checks=true \
        -Doptimization=1 -Dc_args=-g1
    # Python itself is not instrumented: it needs the runtimes preloaded, and never frees everything.
    LD_PRELOAD="$(gcc -print-file-name=libasan.so) $(gcc -print-file-name=libstdc++.so)" \
        ASAN_OPTIONS=detect_leaks=0:allocator_may_return_null=1 PYTHONMALLOC=malloc \
        UBSAN_OPTIONS=halt_on_error=1:print_stacktrace=1 \
        run_tests "tests/kernels tests/rows tests/algorithms tests/evaluation tests/estimators \
            --ignore=tests/rows/test_dask_cluster.py" # the sanitizers outgrow its workers' memory
}

check_clang() {
    CC=clang build clang -Dopenmp=enabled
    run_tests "tests/kernels tests/test_packaging.py"
}

check_serial() {
    build serial -Dopenmp=disabled
    python -c "import keenmeans; keenmeans.show_config()" | grep "serial build"
    run_tests tests/kernels
}

# Compiles and links only: this Python's headers stand in for an aarch64 Python's.
check_aarch64() {
    build aarch64 --cross-file tools/aarch64.ini -Dopenmp=enabled
    local count
    count=$(aarch64-linux-gnu-objdump -d "$PYTHONPATH"/keenmeans/_kernels/kernels_baseline.*.so |
        grep -cE '(fmla|fmul)\s+v[0-9]+\.4s')
    echo "$count NEON multiplications"
}

# Nehalem has SSE4.2, which NumPy needs, and no AVX.
check_no_avx() {
    build release
    local emulated=(qemu-x86_64 -cpu Nehalem "$(command -v python)")
    unset OPENBLAS_CORETYPE
    "${emulated[@]}" -c "import keenmeans; keenmeans.show_config()" | grep -x "available: baseline"
    local fit='
import numpy as np, keenmeans
for d in (3, 40):
    X = np.random.default_rng(0).integers(100, size=(3000, d)).astype(np.float32)
    centers, labels, inertia = keenmeans.k_means(X, 20, random_state=0)
    print(centers.tolist(), labels.tolist(), inertia)'
    local native
    native=$(python -c "$fit")
    [ "$("${emulated[@]}" -c "$fit")" = "$native" ]
    echo "the same bits as on this CPU"
}

# Under a user's CFLAGS each module must compile, and hold no wider registers than its name allows.
# Skylake-X has AVX-512 without VNNI. Nothing is run, so any x86-64 CPU will do, and -O0 is enough.
check_cflags() {
    CFLAGS="-march=skylake-avx512 -mavx2 -mavx512f" build cflags -Doptimization=0
    local module widest
    for module in runtime:xmm intervals:xmm kernels_baseline:xmm kernels_avx2:ymm kernels_avx512:zmm; do
        widest=$(objdump -d "$PYTHONPATH/keenmeans/_kernels/${module%:*}".*.so |
            awk '/%ymm/ { y = 1 } /%zmm/ { z = 1 } END { print z ? "zmm" : y ? "ymm" : "xmm" }')
        echo "${module%:*}: $widest"
        [ "$widest" = "${module#*:}" ]
    done
}

[ $# -gt 0 ] || set -- cflags clang serial aarch64 no_avx sanitize
for check in "$@"; do
    echo "== $check"
    ("check_$check")
done
