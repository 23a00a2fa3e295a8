"""What an installed copy holds, and how it lives beside scikit-learn's OpenMP runtime."""

import sys
import tomllib
from importlib import metadata
from importlib.util import find_spec
from pathlib import Path

import pytest

import keenmeans
from keenmeans._kernels import runtime

ROOT = Path(__file__).parents[1]
PACKAGE = Path(keenmeans.__file__).parent


def test_nothing_heavy_loads_at_import_and_usable_names_are_listed(run_python):
    code = """
        import sys, keenmeans
        print(sorted({"numpy", "sklearn", "pandas", "PIL"} & set(sys.modules)))
        print(*sorted(set(keenmeans.__all__) - set(dir(keenmeans))))
    """
    # help() reads every listed name, so those that need a missing extra are left out.
    unlisted = (
        [] if find_spec("typer") else ["load_model", "quantize", "read_table", "rfm", "segment"]
    )
    assert run_python(code).split() == ["[]", *unlisted]


def test_the_version_is_the_projects():
    project = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]
    assert keenmeans.__version__ == project["version"]


def test_the_wheel_holds_the_package_and_none_of_its_build_files():
    try:
        record = metadata.files("keenmeans")
    except metadata.PackageNotFoundError:
        pytest.skip("keenmeans is not installed")
    if not any(path.locate() == PACKAGE / "__init__.py" for path in record):
        pytest.skip("the imported keenmeans did not come from a wheel")
    # Files that pip compiled while installing have no hash.
    shipped = {path for path in record if path.parts[0] == "keenmeans" and path.hash}
    compiled = {path for path in shipped if path.suffix in {".so", ".pyd"}}
    openmp = {path for path in shipped if path.suffix in {".dll", ".dylib"}}
    build_only = {".pyx", ".pxd", ".pxi", ".h", ".build", ".so", ".pyc"}
    assert {str(path) for path in shipped - compiled - openmp} == {
        path.relative_to(ROOT / "src").as_posix()
        for path in (ROOT / "src" / "keenmeans").rglob("[!.]*")
        if path.is_file() and path.suffix not in build_only
    }
    assert len(openmp) <= (sys.platform != "linux")

    def builds(*names):
        return {f"kernels_{name}" for name in names}

    needed = {"runtime", "intervals"} | builds(*runtime.instruction_sets())
    modules = {path.name.partition(".")[0] for path in compiled}
    assert needed <= modules <= needed | builds("avx2", "avx_vnni", "avx512", "dotprod")


@pytest.mark.skipif(not runtime.openmp_version(), reason="a serial build")
@pytest.mark.parametrize("modules", ["keenmeans, sklearn.cluster", "sklearn.cluster, keenmeans"])
def test_threads_and_fork_work_beside_scikit_learn(run_python, modules):
    printed = run_python(
        f"""
        import {modules}
        import os, signal
        import numpy as np
        from threadpoolctl import threadpool_limits
        from keenmeans._kernels import thread_count

        X = np.random.default_rng(0).normal(size=(50_000, 16))

        def fit(library):
            return library.KMeans(32, init=X[:32], n_init=1, max_iter=3).fit(X).inertia_

        before, theirs, after = fit(keenmeans), fit(sklearn.cluster), fit(keenmeans)
        assert before == after and np.isclose(before, theirs)
        with threadpool_limits(1, user_api="openmp"):
            print(thread_count(None))
        print(thread_count(None))
        if hasattr(os, "fork"):
            if os.fork() == 0:
                signal.alarm(120)  # only to end a deadlock
                os._exit(int(fit(keenmeans) != before))
            assert os.wait()[1] == 0
        """,
        OMP_NUM_THREADS="2",
    )
    assert printed.split() == ["1", "2"]
