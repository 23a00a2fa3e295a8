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

# offers BUILDS PYTHON ...: that interpreter's CPU is offered just these kernel builds.
offers() {
    "${@:2}" -c "import keenmeans; keenmeans.show_config()" | grep -x "available: $1"
}

# gives_the_bits DIGESTS PYTHON ...: that interpreter's results are these, to the bit.
gives_the_bits() {
    "${@:2}" tools/digests.py | diff <(echo "$1") -
    echo "the same bits as on this CPU"
}

# A float that overflows an integer gives different values on x86-64 and aarch64.
check_sanitize() {
    CC=gcc build sanitize -Db_sanitize=address,undefined -Db_lundef=false -Dbounds_checks=true \
        -Doptimization=1 -Dc_args="-g1 -fsanitize=float-cast-overflow"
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

# An aarch64 Python under qemu-user. A Cortex-A53 lacks the dot product, and a Neoverse N1 has it.
# The results to match come from the keenmeans that VENV holds.
check_aarch64() {
    local python=$BUILD/aarch64-python native
    native=$(python tools/digests.py)
    tools/emulated_python.sh "$python"
    PATH=$python/bin:$PATH
    unset OPENBLAS_CORETYPE
    CFLAGS="-idirafter $python/root/usr/include" build aarch64 --cross-file tools/aarch64.ini \
        -Dopenmp=enabled
    export QEMU_CPU=cortex-a53
    offers baseline python
    gives_the_bits "$native" python
    run_tests tests/test_fingerprints.py
    export QEMU_CPU=neoverse-n1
    offers "baseline, dotprod" python
    gives_the_bits "$native" python
    run_tests "tests/test_fingerprints.py tests/kernels"
}

# Nehalem has SSE4.2, which NumPy needs, and no AVX. Haswell has AVX2 and no VNNI.
check_no_avx() {
    build release
    local emulated=(qemu-x86_64 -cpu Nehalem "$(command -v python)")
    unset OPENBLAS_CORETYPE
    offers "baseline, avx2" qemu-x86_64 -cpu Haswell,check=off "$(command -v python)"
    offers baseline "${emulated[@]}"
    gives_the_bits "$(python tools/digests.py)" "${emulated[@]}"
}

# extensions_in MODULE. Told by the encoding, as AVX-512 also has instructions on narrow registers.
extensions_in() {
    objdump -d --insn-width=15 "$1" | awk -F '\t' '
        $2 ~ /^c[45] / { avx = "avx" }
        $3 ~ /^[{]vex[}] vpdp/ { vnni = "+avx_vnni" }
        $2 ~ /^62 / || $3 ~ /%k[0-7]/ { avx512 = "+avx512" }
        END { print avx vnni avx512 }'
}

# Under a user's CFLAGS each module must compile, and hold no later instructions than its name allows.
# Skylake-X has AVX-512 without VNNI. Nothing is run, so any x86-64 CPU will do, and -O0 is enough.
check_cflags() {
    CFLAGS="-march=skylake-avx512 -mavx2 -mavx512f -mavxvnni" build cflags -Doptimization=0
    local module found
    for module in runtime: intervals: kernels_baseline: kernels_avx2:avx \
        kernels_avx_vnni:avx+avx_vnni kernels_avx512:avx+avx512; do
        found=$(extensions_in "$PYTHONPATH/keenmeans/_kernels/${module%:*}".*.so)
        echo "${module%:*}: ${found:-no AVX}"
        [ "$found" = "${module#*:}" ]
    done
}

[ $# -gt 0 ] || set -- cflags clang serial aarch64 no_avx sanitize
for check in "$@"; do
    echo "== $check"
    ("check_$check")
done
