#!/usr/bin/env bash
# Install outside the checkout and run the main job: tools/check_installs.sh [wheel] [sdist] [git]
#
# `wheel` repairs the wheel that `make wheel` left in dist/. The others build the last commit.
# VENV   a virtual environment with build, meson-python, auditwheel and patchelf (default: .venv)
set -euo pipefail
root=$(realpath "$(dirname "$0")/..")
tools=$(cd "$root" && realpath "${VENV:-.venv}")/bin
PATH=$tools:$PATH
unset PYTHONPATH
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
cd "$scratch"
python -m venv user

pip_install() {
    user/bin/pip install --quiet --disable-pip-version-check --no-compile "$@"
}

install_wheel() {
    auditwheel repair --wheel-dir repaired "$root"/dist/*.whl
    pip_install pytest repaired/*.whl
    # With the required dependencies alone, and the wheel's own copy of the OpenMP runtime.
    user/bin/python "$root/examples/demo.py"
    user/bin/pytest -q "$root/tests/test_packaging.py"
    pip_install "$(echo repaired/*.whl)[app]"
}

install_sdist() {
    git clone --quiet "$root" clone
    python -m build --sdist --no-isolation --outdir sdist clone >/dev/null
    pip_install "$(echo sdist/*.tar.gz)[app]"
}

install_git() {
    pip_install "keenmeans[app] @ git+file://localhost$root"
}

[ $# -gt 0 ] || set -- wheel sdist git
for source in "$@"; do
    echo "== installed from: $source"
    "install_$source"
    user/bin/python "$root/examples/synthetic_customers.py" "$source.csv"
    user/bin/keenmeans segment "$source.csv" --out "$source-segments"
    test -s "$source-segments/report.html"
    user/bin/pip uninstall --quiet --yes keenmeans
done
