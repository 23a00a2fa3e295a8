"""What earlier releases stored still opens. Each folder of stored/ was written by the commit that
names it, from synthetic data, beside the answers that commit gave.
"""

import io
import pickle
from pathlib import Path

import numpy as np
import pytest
from numpy.testing import assert_array_equal
from sklearn.base import clone

from keenmeans import load_model

STORED = Path(__file__).with_name("stored")


def each(pattern):
    paths = sorted(STORED.glob(f"*/{pattern}"))
    assert paths
    return pytest.mark.parametrize("path", paths, ids=lambda p: f"{p.parent.name}/{p.name}")


def answer(path, name):
    with np.load(path.with_name("answers.npz")) as answers:
        return answers[name]


@each("*.pickle")
def test_an_estimator_predicts_as_it_did_and_fits_again(path):
    model, X = pickle.loads(path.read_bytes()), answer(path, "X")
    assert_array_equal(model.predict(X), answer(path, path.stem))
    assert_array_equal(pickle.loads(pickle.dumps(model)).predict(X), answer(path, path.stem))
    assert len(clone(model).fit(X).predict(X)) == len(model.fit(X).predict(X)) == len(X)


@each("stream.pickle")
def test_a_stream_goes_on_as_it_would_have(path):
    stored = pickle.loads(path.read_bytes())
    for model in (pickle.loads(pickle.dumps(stored)), stored):
        model.partial_fit(answer(path, "X")[:10])
        assert_array_equal(model.cluster_centers_, answer(path, "stream_next"))


@each("*.json")
def test_a_model_file_labels_its_table_as_it_did(path):
    assert_array_equal(load_model(path).predict(path.with_suffix(".csv")), answer(path, path.stem))


@each("*.pickle")
def test_a_new_pickle_names_no_class_but_the_estimators_own(path):
    model, named = pickle.loads(path.read_bytes()), []

    class Reader(pickle.Unpickler):
        def find_class(self, module, name):
            named.extend([name] * module.startswith("keenmeans"))
            return super().find_class(module, name)

    Reader(io.BytesIO(pickle.dumps(model))).load()
    assert named == [type(model).__name__]


@each("*.pickle")
def test_a_pickle_from_a_later_release_is_refused(path):
    model = pickle.loads(path.read_bytes())
    with pytest.raises(ValueError, match=r"format 99.*Upgrade"):
        model.__setstate__(model.__getstate__() | {"_format": 99})
