"""Exact labels, the same bits everywhere, bounded memory, and good manners in a process."""

import math
import sys
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import oracle
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse

from keenmeans import KMeans, k_means
from keenmeans._kernels import runtime

EFFORTS = ["quick", "plain", "auto", "thorough"]
linux_only = pytest.mark.skipif(sys.platform != "linux", reason="reads /proc")
needs_openmp = pytest.mark.skipif(not runtime.openmp_version(), reason="a serial build")
pytestmark = pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")


def assert_exact(X, k, weights=None, **options):
    model = KMeans(k, random_state=0, **options)
    if 0 < float(np.ptp(X, axis=0).max()) < 1e-100:
        with pytest.raises(ValueError, match="underflow"):
            model.fit(X, sample_weight=weights)
        return
    model.fit(X, sample_weight=weights)
    labels, squares = oracle.nearest(X, model.cluster_centers_)
    assert_array_equal(model.labels_, labels)
    assert_array_equal(model.predict(X), labels)
    inertia = math.fsum(squares if weights is None else squares * weights)
    assert model.inertia_ == pytest.approx(inertia, rel=1e-12, abs=0)


def test_labels_are_exact_after_a_long_descent(hostile):
    # Large enough for sorted rows and bounds.
    for X in hostile((12_000, 2), (5000, 12), (3500, 64)):
        assert_exact(X, 40, effort="plain", tol=0, max_iter=15)


@pytest.mark.parametrize("effort", ["quick", "auto", "thorough"])
def test_labels_are_exact_at_every_effort(hostile, random, effort):
    for X in hostile((150, 1), (120, 5)):
        assert_exact(X, 4, random.integers(0, 3, len(X)), effort=effort)


def test_labels_are_exact_after_a_search_on_a_sample(hostile):
    for X in hostile((20_000, 3)):
        assert_exact(X, 6)


@pytest.mark.parametrize(("n", "d", "k"), [(30_000, 3, 100), (6000, 30, 40), (6000, 96, 64)])
def test_every_step_of_a_descent_uses_exact_labels(make_groups, n, d, k):
    X, steps = make_groups(n, d, k - 1, apart=1.5), []
    X[:: k - 1] = X[0] + np.linspace(0, 1, len(X[:: k - 1]))[:, None] ** 3
    start = X[:k]  # two centres at one end of that thin group creep along it
    KMeans(k, init=start, tol=0, max_iter=16, callback=steps.append).fit(X)
    for before, step in zip([start] + [s.centers for s in steps], steps, strict=False):
        members = sparse.csr_array((np.ones(n), (oracle.nearest(X, before)[0], np.arange(n))))
        assert_allclose(step.centers, members @ X / members.sum(axis=1)[:, None], 0, 1e-11)


_FINGERPRINTS = """
    import hashlib
    import numpy as np
    from scipy import sparse
    from keenmeans import k_means

    def show(X, k, **options):
        centers, *rest = k_means(X, k, random_state=0, return_n_iter=True, **options)
        parts = [np.asarray(part).tobytes() for part in (centers, *rest)]
        print(X.shape, sorted(options), hashlib.sha256(b"".join(parts)).hexdigest())

    random = np.random.default_rng(0)
    for n, d, k, dtype in [(20_000, 2, 20, "f8"), (3500, 64, 12, "f4"), (700, 9, 7, "f8")]:
        X = (random.normal(size=(n, d)) + 3 * random.normal(size=(9, d))[np.arange(n) % 9])
        X = X.astype(dtype)
        for effort in ("quick", "plain", "auto"):
            show(X, k, effort=effort)
        show(X, k, metric="cosine", sample_weight=random.random(n))
    show(X, k, effort="thorough")
    show(X, k, trim=0.05)
    show(X[:, :1], k)
    show(random.integers(0, 256, (5000, 3), np.uint8), 16)
    show(sparse.csr_array(X * (X > 0)), k)
"""


def test_every_instruction_set_gives_the_same_bits(run_python):
    first, *others = (
        run_python(_FINGERPRINTS, KEENMEANS_ISA=name).splitlines()
        for name in runtime.instruction_sets()
    )
    assert len(first) == 17
    for other in others:
        assert other == first


@pytest.mark.parametrize("effort", EFFORTS)
@pytest.mark.parametrize("kind", ["narrow", "wide", "sparse", "cosine and trim"])
def test_every_thread_count_gives_the_same_bits(make_groups, random, effort, kind):
    n, d = (3500, 64) if kind == "wide" else (12_000, 3)
    n //= 8 if effort == "thorough" else 1
    X = make_groups(n, d, 7, apart=2, dtype=np.float32 if kind == "wide" else np.float64)
    options = {"effort": effort, "sample_weight": random.random(n), "random_state": 0}
    if kind == "sparse":
        X = sparse.csr_array(X * (X > -1))
    if kind == "cosine and trim":
        options |= {"metric": "cosine", "trim": 0.02}
    expected = k_means(X, 9, n_threads=1, **options)
    for n_threads in (2, 8, 64):
        np.testing.assert_equal(k_means(X, 9, n_threads=n_threads, **options), expected)


@pytest.mark.parametrize(
    "options",
    [*({"effort": e} for e in ("quick", "plain", "auto")), {"metric": "cosine"}, {"trim": 0.02}],
    ids=str,
)
@pytest.mark.parametrize(
    ("n", "d", "k", "dtype"),
    [
        (100_000, 2, 100, "f4"),
        (60_000, 64, 16, "f4"),
        (40_000, 24, 8, "f8"),
        (9000, 256, 8, "f4"),
        (50_000, 128, 16, "u1"),
    ],
)
def test_extra_memory_is_within_the_promise(peak_memory, make_groups, options, n, d, k, dtype):
    X = np.abs(make_groups(n, d, k)).astype(dtype)
    model = KMeans(k, max_iter=12, n_threads=2, random_state=0, **options)
    peak = peak_memory(lambda: model.fit(X).score(X))
    assert peak <= 0.6 * X.nbytes + 100 * n + 200 * k * d


def test_fits_in_several_python_threads_do_not_disturb_each_other(make_groups):
    X = make_groups(5000, 8, 6, apart=1)
    shared = KMeans(6, random_state=0).fit(X)

    def work(seed):
        return k_means(X, 10, random_state=seed), shared.predict(X[seed:])

    with ThreadPoolExecutor(4) as pool:
        np.testing.assert_equal(list(pool.map(work, range(8))), list(map(work, range(8))))


@linux_only
def test_a_forked_child_can_fit_after_its_parent_did(run_python):
    code = """
        import os, signal
        import numpy as np
        from keenmeans import k_means

        X = np.random.default_rng(0).normal(size=(20_000, 8))
        fit = lambda: k_means(X, 9, n_threads=2, max_iter=5, random_state=0)[2]
        expected = fit()
        if not os.fork():
            signal.alarm(120)  # only to end a deadlock
            os._exit(fit() != expected)
        print(os.wait()[1], fit() == expected)
    """
    assert run_python(code) == "0 True"


@linux_only
@needs_openmp
def test_thread_limits_are_obeyed_and_small_work_stays_serial(run_python):
    code = """
        import os
        import numpy as np
        import keenmeans
        from threadpoolctl import threadpool_limits

        X = np.random.default_rng(0).normal(size=(50_000, 8))
        before = len(os.listdir("/proc/self/task"))

        def show_team(rows, **options):
            keenmeans.k_means(rows, 3, effort="plain", max_iter=3, random_state=0, **options)
            print(1 + len(os.listdir("/proc/self/task")) - before)

        show_team(X[:30])
        show_team(X, n_threads=1)
        for limit in (1, 2):
            with threadpool_limits(limit, "openmp"):
                show_team(X)
        show_team(X)
        show_team(X, n_threads=5)
    """
    teams = run_python(code, OMP_NUM_THREADS="3", OPENBLAS_NUM_THREADS="1")
    assert teams.split() == ["1", "1", "1", "2", "3", "5"]


def test_functions_on_an_array_do_not_import_scikit_learn(run_python):
    code = """
        import sys
        import keenmeans
        import numpy as np

        X = np.random.default_rng(0).normal(size=(300, 3))
        labels = keenmeans.k_means(X, 4, sample_weight=np.ones(300), random_state=0)[1]
        keenmeans.kmeans_plusplus(X, 4)
        keenmeans.silhouette_score(X, labels, sample_size=50)
        keenmeans.davies_bouldin_score(X, labels)
        keenmeans.calinski_harabasz_score(X, labels)
        print(sorted({"sklearn", "scipy", "pandas", "matplotlib"} & set(sys.modules)))
    """
    assert run_python(code) == "[]"


@pytest.mark.parametrize("name", runtime.instruction_sets())
def test_show_config_names_the_instruction_set_in_use(run_python, name):
    printed = run_python("import keenmeans; keenmeans.show_config()", KEENMEANS_ISA=name)
    assert printed.splitlines()[0] == f"instruction set: {name}"


@linux_only
def test_running_out_of_memory_raises_memory_error(run_python):
    code = """
        import resource
        import numpy as np
        from keenmeans import KMeans, silhouette_score

        X = np.random.default_rng(0).random((12_000_000, 1), np.float32)
        labels, model = (X[:, 0] > 0.5).astype(np.int32), KMeans(3, random_state=0).fit(X[:99])
        with open("/proc/self/statm") as sizes:
            used = int(sizes.read().split()[0]) * resource.getpagesize()
        hard = resource.getrlimit(resource.RLIMIT_AS)[1]
        resource.setrlimit(resource.RLIMIT_AS, (used + 2**24, hard))
        score = lambda X: silhouette_score(X, labels)
        for call in (model.fit, model.predict, model.transform, score):
            try:
                call(X)
            except MemoryError:
                print("refused")
        print((model.predict(X[:99]) == model.labels_).all())
    """
    assert run_python(code, OMP_NUM_THREADS="1").split() == ["refused"] * 4 + ["True"]


@linux_only
def test_ctrl_c_ends_each_long_call_and_leaves_the_model_usable(run_python):
    # Left alone, each call would outlast the limit on CPU time, which kills the process.
    code = """
        import os, resource, signal, threading
        import numpy as np
        from scipy import sparse
        from keenmeans import KMeans, kmeans_plusplus, silhouette_score

        signal.signal(signal.SIGINT, signal.default_int_handler)
        X = np.random.default_rng(0).random((2_000_000, 4), np.float32)
        model, vast = KMeans(3, random_state=0).fit(X[:99]), KMeans.from_centers(X[:1_000_000])
        thin = sparse.csr_array(X[:500_000])
        labels = np.arange(len(X)) % 2
        refit = lambda rows, k, **options: model.set_params(n_clusters=k, **options).fit(rows)
        calls = [
            *[lambda e=e: refit(X, 200_000, effort=e) for e in ("quick", "plain", "auto")],
            lambda: refit(X[:4000], 100, effort="thorough", n_init=10**6),
            lambda: refit(X, 100_000, effort="plain", n_init=1, init=X[:100_000], tol=0),
            lambda: vast.predict(X),
            lambda: vast.predict(thin),
            lambda: vast.score(X),
            lambda: kmeans_plusplus(X, 200_000),
            lambda: kmeans_plusplus(thin, 200_000),
            lambda: silhouette_score(X, labels),
        ]
        resource.setrlimit(resource.RLIMIT_CPU, (60, 60))
        for call in calls:
            try:
                threading.Timer(0.25, os.kill, (os.getpid(), signal.SIGINT)).start()
                call()
                print("finished")
            except KeyboardInterrupt:
                print((model.predict(X[:99]) == model.labels_).all())
    """
    assert run_python(code, OMP_NUM_THREADS="2").split() == ["True"] * 11


def test_predictions_among_many_wide_centres_are_exact(hostile):
    # Enough rows, columns and centres for the int8 screen.
    for X in hostile((3200, 96)):
        centers = X[::10].astype(np.float64)
        if np.ptp(centers, axis=0).max() >= 1e-100:
            labels = KMeans.from_centers(centers).predict(X)
            assert_array_equal(labels[::5], oracle.nearest(X[::5], centers)[0])
