"""ProductQuantizer: exact codes, decoding, and scikit-learn's conventions."""

import pickle

import numpy as np
import oracle
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse
from sklearn.exceptions import ConvergenceWarning, NotFittedError
from sklearn.utils.estimator_checks import parametrize_with_checks

from keenmeans import KMeans, ProductQuantizer


@parametrize_with_checks(
    [ProductQuantizer(1, 2)],
    expected_failed_checks=lambda _: {
        "check_sample_weight_equivalence_on_dense_data": "seeds depend on the order of rows"
    },
)
def test_estimator_checks(estimator, check):
    check(estimator)


def nearest_codes(X, centers):
    parts = zip(np.hsplit(X, len(centers)), centers, strict=True)
    return np.column_stack([oracle.nearest(*part)[0] for part in parts])


@pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")
@pytest.mark.parametrize("n_subspaces", [2, 6])
def test_each_code_is_the_nearest_centre(hostile, n_subspaces):
    for X in hostile((300, 6)):
        if 0 < np.ptp(X, axis=0).min().item() < 1e-100:
            continue
        model = ProductQuantizer(n_subspaces, 9, effort="quick", random_state=0)
        codes = model.fit_transform(X)
        assert_array_equal(codes, nearest_codes(X, model.cluster_centers_))
        assert_array_equal(model.transform(X[::-1]), codes[::-1], strict=True)


@pytest.mark.parametrize("effort", ["quick", "plain", "auto"])
def test_decoding_leaves_the_inertia_of_separate_fits(make_groups, random, effort):
    X, weights = make_groups(900, 12, 20, apart=1, dtype=np.float32), random.random(900)
    model = ProductQuantizer(3, 16, effort=effort, random_state=0).fit(X, sample_weight=weights)
    decoded = model.inverse_transform(model.transform(X))
    assert (decoded.dtype, model.cluster_centers_.shape) == (np.float32, (3, 16, 4))
    assert_allclose(((decoded - X) ** 2).sum(axis=1) @ weights, model.inertia_, rtol=1e-5)
    alone = KMeans(16, effort=effort, random_state=0)
    assert model.inertia_ < 1.03 * sum(
        alone.fit(x, None, weights).inertia_ for x in np.hsplit(X, 3)
    )


@pytest.mark.parametrize(("k", "dtype"), [(1, np.uint8), (256, np.uint8), (257, np.uint16)])
def test_codes_have_the_smallest_type(random, k, dtype):
    codes = ProductQuantizer(2, k, effort="quick").fit_transform(random.random((300, 4)))
    assert (codes.dtype, codes.max()) == (dtype, k - 1)


def test_a_quick_codebook_improves_on_a_thin_sample(random):
    X = random.normal(size=(14_000, 4))
    alone = KMeans(128, effort="quick", random_state=0).fit(X)
    model = ProductQuantizer(1, 128, effort="quick", random_state=0).fit(X)
    assert model.inertia_ < 0.995 * alone.inertia_


def test_the_thread_count_changes_nothing(random):
    X = random.random((6000, 10))
    models = [ProductQuantizer(5, 200, effort="quick", random_state=1, n_threads=n) for n in (1, 2)]
    first, second = (model.fit(X) for model in models)
    assert_array_equal(first.cluster_centers_, second.cluster_centers_)
    assert_array_equal(first.transform(X), second.transform(X))


def test_sub_spaces_are_read_in_place(peak_memory, random):
    X = random.random((20_000, 128), np.float32)
    X.flags.writeable = False
    model = ProductQuantizer(2, 8, effort="quick", n_threads=1).fit(X[:99])
    assert peak_memory(lambda: model.fit_transform(X)) < 0.4 * X.nbytes


def test_names_and_pickles_are_kept(random):
    frame = pd.DataFrame(random.random((40, 4)), columns=list("abcd"))
    model = ProductQuantizer(2, 3).set_output(transform="pandas")
    codes = model.fit_transform(frame)
    assert list(codes.columns) == ["productquantizer0", "productquantizer1"]
    model = pickle.loads(pickle.dumps(model))
    assert model.transform(frame).equals(codes)
    assert model.inverse_transform(codes).shape == (40, 4)
    with pytest.raises(ValueError, match="same order"):
        model.transform(frame[list("dcba")])


def test_a_constant_sub_space_is_named(random):
    X = np.pad(random.random((30, 4)), ((0, 0), (0, 2)))
    with pytest.warns(ConvergenceWarning, match=r"in sub-space 2\."):
        assert not ProductQuantizer(3, 4).fit_transform(X)[:, 2].any()


def test_bad_input_is_refused_and_the_model_kept(random):
    X, model = random.random((30, 6)), ProductQuantizer(3, 4)
    with pytest.raises(NotFittedError):
        model.inverse_transform([[0, 0, 0]])
    codes, holed = model.fit_transform(X), X.copy()
    holed[4, 5] = np.nan
    for call, given, words in [
        (model.fit, X[:, :5], "5 feature.*n_subspaces=3 does not divide.*to 6 columns"),
        (model.fit, X[:3], "n_samples=3 should be >= n_clusters=4"),
        (model.fit, holed, "NaN, first at row 4, column 5"),
        (model.fit, sparse.csr_array(X), "Sparse"),
        (model.transform, holed, "NaN, first at row 4, column 5"),
        (model.transform, X[:, :3], "expecting 6 features"),
        (model.inverse_transform, [[0, 0]], "2 codes a row, but there are 3"),
        (model.inverse_transform, [[0, 4, 0]], "0 to 3, but X has 4 at row 0, column 1"),
        (model.inverse_transform, [[0, 0, -1]], "X has -1"),
        (model.inverse_transform, [[0.5, 0, 0]], "X has 0.5"),
        (ProductQuantizer(0).fit, X, "'n_subspaces' parameter"),
    ]:
        with pytest.raises((ValueError, TypeError), match=words):
            call(given)
    assert_array_equal(model.transform(X), codes)
