"""Every kind of dense input gives the result of its values, and is never written."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from keenmeans import KMeans


def misaligned(X):
    return np.frombuffer(b"." + X.tobytes(), X.dtype, offset=1).reshape(X.shape)


FORMS = {
    "list": np.ndarray.tolist,
    "list of integers": lambda X: X.astype(int).tolist(),
    "list of tuples": lambda X: list(map(tuple, X.tolist())),
    "list that ends in an array": lambda X: [*X[:-1].tolist(), X[-1]],
    "list that ends in NumPy's numbers": lambda X: [*X[:-1].tolist(), list(X[-1])],
    "Fortran order, bytes": lambda X: np.asfortranarray(X, "u1"),
    "Fortran order, misaligned": lambda X: misaligned(X.T).T,
    "tuples": lambda X: tuple(map(tuple, X)),
    "Fortran order": np.asfortranarray,
    "strided": lambda X: X.repeat(2, axis=0).repeat(3, axis=1)[::2, ::3],
    "reversed": lambda X: X[::-1, ::-1].copy()[::-1, ::-1],
    "misaligned": misaligned,
    "masked, with nothing hidden": np.ma.masked_array,
    "pandas": lambda X: pytest.importorskip("pandas").DataFrame(X),
    "pandas, nullable": lambda X: pytest.importorskip("pandas").DataFrame(X).astype("Int64"),
    "polars": lambda X: pytest.importorskip("polars").DataFrame(X),
    **{
        code: lambda X, code=code: X.astype(code)
        for code in ["u1", "i1", "u2", "i2", "i4", "u8", "i8", "f2", ">f8", "g", "O"]
    },
}


@pytest.fixture
def X(random):
    """Whole numbers that every dtype holds."""
    return random.integers(0, 128, (400, 9)).astype(np.float64)


def assert_same_fit(given, X, **options):
    model, expected = (KMeans(6, random_state=0, **options).fit(rows) for rows in (given, X))
    assert_array_equal(model.cluster_centers_, expected.cluster_centers_, strict=True)
    assert_array_equal(model.predict(given), expected.labels_, strict=True)
    assert_allclose(model.transform(given), expected.transform(X), 1e-6)
    assert model.inertia_ == -model.score(given) == expected.inertia_


@pytest.mark.parametrize("form", FORMS)
def test_the_form_of_the_input_changes_no_bit(X, form):
    assert_same_fit(FORMS[form](X), X)


@pytest.mark.parametrize(
    "options",
    [{"effort": "plain"}, {"effort": "quick"}, {"metric": "cosine"}, {"trim": 0.1}],
    ids=str,
)
@pytest.mark.parametrize(("n", "d"), [(300, 1), (9000, 3), (3500, 70)])
def test_bytes_are_clustered_as_their_values(random, options, n, d):
    X = random.integers(0, 256, (n, d), np.uint8)
    X[:, 0] |= 1
    options = {"max_iter": 8, **options}
    if d == 1:
        options["metric"] = "euclidean"  # one column has one direction
    assert_same_fit(X, X.astype(np.float64), **options)


def test_booleans_are_zeros_and_ones(X):
    assert_same_fit(X > 60, (X > 60).astype(np.float64))


def test_float32_stays_float32_in_any_layout(X):
    X = X.astype(np.float32)
    for given in (np.asfortranarray(X), X.astype(">f4"), misaligned(X)):
        assert_same_fit(given, X)


@pytest.mark.parametrize("dtype", [np.float32, np.float64, np.uint8])
@pytest.mark.parametrize("options", [{}, {"metric": "cosine"}, {"trim": 0.1}], ids=str)
def test_a_read_only_memory_map_is_enough(X, tmp_path, dtype, options):
    np.save(tmp_path / "X.npy", X.astype(dtype))
    assert_same_fit(np.load(tmp_path / "X.npy", mmap_mode="r"), X.astype(dtype), **options)


@pytest.mark.parametrize("effort", ["quick", "plain", "auto", "thorough"])
@pytest.mark.parametrize("options", [{}, {"metric": "cosine"}, {"trim": 0.1}], ids=str)
def test_rows_weights_and_start_are_never_written(X, random, effort, options):
    X[7] = 0
    given = X, random.random(len(X)), X[:4].copy()
    before = [array.tobytes() for array in given]
    model = KMeans(4, init=given[2], effort=effort, copy_x=False, random_state=0, **options)
    model.fit(X, sample_weight=given[1])
    assert [array.tobytes() for array in given] == before
    assert not any(np.shares_memory(model.cluster_centers_, array) for array in given)


def test_weights_may_be_a_list_a_strided_array_or_one_number(X):
    expected = KMeans(4, init=X[:4]).fit(X)
    for weights in ([2] * len(X), np.full(2 * len(X), 2, np.float32)[::2], 2):
        model = KMeans(4, init=X[:4]).fit(X, sample_weight=weights)
        assert model.inertia_ == pytest.approx(2 * expected.inertia_)
