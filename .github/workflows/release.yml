# Builds the sdist, and from it tested wheels, as artifacts of the run. Nothing is published.
name: Release

on:
  push:
    tags: ["v*"]
  workflow_dispatch:

permissions:
  contents: read

jobs:
  sdist:
    runs-on: ubuntu-latest
    outputs:
      file: ${{ steps.build.outputs.file }}
    steps:
      - uses: actions/checkout@v7.0.1
        with:
          persist-credentials: false
      - uses: actions/setup-python@v7.1.0
        with:
          python-version-file: .python-version
      - id: build
        run: |
          python -m pip install build
          python -m build --sdist
          echo "file=$(echo dist/*.tar.gz)" >>"$GITHUB_OUTPUT"
      - uses: actions/upload-artifact@v7.0.2
        with:
          name: sdist
          path: dist/*.tar.gz
          if-no-files-found: error

  wheels:
    needs: sdist
    runs-on: ${{ matrix.os }}
    strategy:
      fail-fast: false
      matrix:
        os: [ubuntu-latest, ubuntu-24.04-arm, macos-latest, macos-15-intel, windows-latest]
    steps:
      - uses: actions/download-artifact@v8.0.2
        with:
          name: sdist
          path: dist
      - if: runner.os == 'Windows'
        id: msys2
        uses: msys2/setup-msys2@v2
        with:
          msystem: UCRT64
          install: mingw-w64-ucrt-x86_64-gcc
      - if: runner.os == 'Windows'
        name: Put gcc first on PATH
        env:
          MSYS2: ${{ steps.msys2.outputs.msys2-location }}
        shell: bash
        run: printf '%s\\ucrt64\\bin\n' "$MSYS2" >>"$GITHUB_PATH"
      - if: runner.os == 'macOS'
        name: Install OpenMP where Meson looks for it
        # conda-forge's build, as in scikit-learn's wheels: Homebrew's needs the runner's macOS.
        run: |
          brew uninstall --force --ignore-dependencies libomp
          brew install micromamba
          libomp=$(brew --prefix)/opt/libomp
          micromamba create --yes --channel conda-forge --prefix "$libomp" llvm-openmp=22.1
          echo "LDFLAGS=-Wl,-rpath,$libomp/lib" >>"$GITHUB_ENV"
      - uses: pypa/cibuildwheel@v4.4.0
        with:
          package: ${{ needs.sdist.outputs.file }}
      - uses: actions/upload-artifact@v7.0.2
        with:
          name: wheels-${{ matrix.os }}
          path: wheelhouse/*.whl
          if-no-files-found: error
