#!/usr/bin/env bash
# Cross-compile for Windows and test under Wine: tools/check_windows.sh [setup] [build] [tests] [bits]
#
# Needs Debian's wine, wine64 and gcc-mingw-w64-x86-64-posix, and micromamba for a Windows Python.
# VENV     a virtual environment with the build tools and keenmeans[app] installed (default: .venv)
# BUILD    where the work is kept between runs, in windows/ (default: build)
# JOBS     how many compilers run at once
# TESTS    arguments for pytest, in place of the usual choice
set -euo pipefail
cd "$(dirname "$0")/.."
work=$(realpath -m "${BUILD:-build}")/windows
PATH=$(realpath "${VENV:-.venv}")/bin:$PATH
unset PYTHONPATH

usual_tests="tests/kernels tests/cli tests/estimators/test_serving.py tests/test_fingerprints.py
    tests/test_platforms.py tests/test_stored.py tests/tables/test_fingerprints.py
    tests/tables/writing/test_output.py tests/tables/reading/test_formats.py"
version=3.14 # conda-forge's latest for Windows
packages=$work/python/Lib/site-packages
# Wine's own C runtime lacks functions that NumPy calls. Python 3.15 starts in UTF-8 mode.
export WINEPREFIX=$work/wine WINEDEBUG=-all WINEDLLOVERRIDES='ucrtbase=n;winedbg.exe=d' PYTHONUTF8=1
mkdir -p "$WINEPREFIX"
trap 'wineserver --kill || true' EXIT

# Python cannot start on a standard stream that Wine inherits as a file, so all three are pipes.
windows_python() {
    : | wine "$work/python/python.exe" "$@" 2>&1 | cat
}

check_setup() {
    CONDA_OVERRIDE_WIN=10 micromamba create -qy -c conda-forge -p "$work/python" \
        --platform win-64 "python=$version"
    rm "$work/python/DLLs/_wmi.pyd" # optional, and aborts in Wine 8
    python - >"$work/requirements.txt" <<'END'
import tomllib

with open("pyproject.toml", "rb") as file:
    project = tomllib.load(file)["project"]
extras = project["optional-dependencies"]
print(*project["dependencies"], *extras["app"], *extras["dask"], sep="\n")
END
    # pip reads markers for the system that it runs on, so it would leave out colorama.
    python -m pip install --quiet --no-compile --target "$packages" --only-binary :all: \
        --platform win_amd64 --python-version $version -r "$work/requirements.txt" \
        pytest colorama openpyxl xlwt ml_dtypes
    # Wine 8 lacks this DLL, from which Rust's library, and so python-calamine, takes random bytes.
    x86_64-w64-mingw32-gcc -shared -o "$work/python/bcryptprimitives.dll" -x c - <<'END'
#include <windows.h>
#include <ntsecapi.h>
BOOL ProcessPrng(void *data, SIZE_T size) { return RtlGenRandom(data, size); }
END
    WINEDLLOVERRIDES='' wine winecfg -v win10
}

check_build() {
    cat >"$work/cross.ini" <<END
[binaries]
c = 'x86_64-w64-mingw32-gcc'
cython = 'cython'
[host_machine]
system = 'windows'
cpu_family = 'x86_64'
cpu = 'x86_64'
endian = 'little'
END
    local tag=${version/./}
    cat >"$work/build-details.json" <<END
{
  "schema_version": "1.0",
  "base_prefix": "$work/python",
  "platform": "win-amd64",
  "language": {"version": "$version"},
  "implementation": {"name": "cpython"},
  "abi": {"flags": [], "extension_suffix": ".cp$tag-win_amd64.pyd", "stable_abi_suffix": ".pyd"},
  "libpython": {"dynamic": "python$tag.dll", "link_extensions": true},
  "c_api": {"headers": "include"}
}
END
    meson setup --reconfigure "$work/meson" --cross-file "$work/cross.ini" -Dopenmp=enabled \
        -Dpython.build_config="$work/build-details.json" \
        -Dpython.platlibdir="$packages" -Dpython.purelibdir="$packages" >"$work/meson.log"
    ninja -C "$work/meson" ${JOBS:+"-j$JOBS"}
    rm -rf "$packages/keenmeans"
    meson install -C "$work/meson" --quiet
    # Python 3.14 has no lazy imports.
    find "$packages/keenmeans" -name '*.py' -exec sed -i 's/^lazy //' {} +
}

check_tests() {
    windows_python -c 'import keenmeans; keenmeans.show_config()'
    # Those that are left out need lazy imports.
    # shellcheck disable=SC2086
    windows_python -m pytest -q -p no:cacheprovider \
        -k 'not loads_no_heavy_library and not a_missing_library' ${TESTS:-$usual_tests}
}

# The table commands write the same rows and report as on this system, with each instruction set.
check_bits() (
    rm -rf "$work/bits"
    python examples/synthetic_customers.py "$work/bits/customers.csv"
    cp tests/stored/*/log.csv "$work/bits"
    cd "$work/bits"
    run_jobs() {
        "$2" -m keenmeans segment customers.csv --out "$1/segment" | tail -n 1
        "$2" -m keenmeans rfm log.csv --out "$1/rfm" | tail -n 1
    }
    run_jobs native python
    for name in $(python -c 'import keenmeans as k; print(*k._kernels.runtime.instruction_sets())'); do
        KEENMEANS_ISA=$name run_jobs "$name" windows_python
        # NumPy's logarithms differ in their last bit. The tests compare model.json to nine digits.
        diff --recursive --brief --exclude=model.json native "$name"
    done
)

[ $# -gt 0 ] || set -- setup build tests bits
for step in "$@"; do
    echo "== $step"
    "check_$step"
done
