#!/usr/bin/env bash
# Make DIR/bin/python, an aarch64 Python that runs under qemu-user: tools/emulated_python.sh DIR
#
# It is unpacked from Debian's packages, with the project's dependencies as wheels. Nothing outside
# DIR changes, and root is not needed. QEMU_CPU chooses the CPU when it runs.
#
# SUITE  the Debian release to take it from (default: sid, as no stable one has this Python yet)
set -euo pipefail
dir=$(realpath -m "$1")
cd "$(dirname "$0")/.."
python=python$(cat .python-version)

unpack_debian_packages() {
    local apt=$dir/apt mirror package
    mirror=$(apt-get indextargets --format '$(REPO_URI)' 'Label: Debian' | sed -n 1p)
    mkdir -p "$apt"/{lists,archives}/partial
    echo "deb ${mirror:?run apt-get update first} ${SUITE:-sid} main" >"$apt/sources.list"
    local options=(
        -qq -o APT::Architecture=arm64 -o APT::Architectures=arm64 -o Acquire::Languages=none
        -o Dir::Etc::SourceList="$apt/sources.list" -o Dir::Etc::SourceParts=/dev/null
        -o Dir::State::Lists="$apt/lists" -o Dir::State::status=/dev/null -o Dir::Cache="$apt"
    )
    apt-get "${options[@]}" update --error-on=any
    apt-get "${options[@]}" install --download-only --no-install-recommends \
        "$python" "lib$python-dev" libgomp1 libstdc++6
    for package in "$apt"/archives/*.deb; do
        dpkg-deb --extract "$package" "$dir/root"
    done
    ln -s usr/lib "$dir/root/lib"
    rm -r "$apt"
}

# The launcher passes for the interpreter, so that subprocesses are emulated without binfmt_misc.
make_environment() {
    mkdir -p "$dir/bin"
    echo "home = $dir/root/usr/bin" >"$dir/pyvenv.cfg"
    printf '#!/bin/sh\nexec qemu-aarch64 -L "%s" -0 "$0" "%s" "$@"\n' \
        "$dir/root" "$dir/root/usr/bin/$python" >"$dir/bin/python"
    chmod +x "$dir/bin/python"
}

# Bytecode is the same on every CPU, and this Python compiles it far sooner.
install_wheels() {
    python - <<'END' >"$dir/requirements.txt"
import tomllib
with open("pyproject.toml", "rb") as file:
    project = tomllib.load(file)["project"]
extras = project["optional-dependencies"]
wanted = project["dependencies"] + extras["app"] + extras["dask"] + extras["test"]
left_out = project["name"], "kmeans1d"  # which has no wheel for aarch64
print(*(line for line in wanted if not line.startswith(left_out)), sep="\n")
END
    python -m pip install --quiet --disable-pip-version-check --only-binary :all: \
        --platform manylinux_2_28_aarch64 --platform manylinux2014_aarch64 \
        --target "$dir/lib/$python/site-packages" --requirement "$dir/requirements.txt"
}

if [ ! "$dir/complete" -nt pyproject.toml ]; then
    rm -rf "$dir"/{apt,bin,lib,root}
    unpack_debian_packages
    make_environment
    install_wheels
    touch "$dir/complete"
fi
