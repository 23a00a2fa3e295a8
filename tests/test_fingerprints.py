"""What a seed gives, to the bit. A change here is a decision, and belongs in the changelog.

To record new results: `python tests/test_fingerprints.py`.
"""

import hashlib
import json
from functools import cache
from pathlib import Path

import dask.array as da
import numpy as np
import pytest
from scipy import sparse

from keenmeans import KMeans, MiniBatchKMeans

RECORD = Path(__file__).with_name("fingerprints.json")


@cache
def inputs():
    """Synthetic, from whole numbers alone, so that no maths library has a say."""
    random = np.random.RandomState(0)

    def groups(n, d):
        noise = random.randint(-999, 1000, (4, n, d)).sum(axis=0) / 999
        return noise + random.randint(-6, 7, (9, d))[np.arange(n) % 9]

    tall, wide = groups(20_000, 3), groups(3000, 48).astype(np.float32)
    return {
        "tall": tall,
        "wide": wide,
        "small": groups(300, 5),
        "column": groups(2000, 1),
        "offset": tall + np.array([1e12, 0, 0]),
        "bytes": random.randint(0, 256, (15_000, 3)).astype(np.uint8),
        "sparse": sparse.csr_array(wide * (wide > 2)),
        "dask": da.from_array(tall, chunks=(7000, -1)),
    }


CASES = {
    f"{data} {effort}": (data, KMeans, {"effort": effort})
    for data in ("tall", "wide", "small", "column", "offset", "bytes", "sparse", "dask")
    for effort in ("quick", "plain", "auto", "thorough")
    if effort != "thorough" or data in ("small", "column", "sparse")
}
CASES |= {
    f"{data} {name}": (data, KMeans, options)
    for data in ("tall", "wide", "sparse", "dask")
    for name, options in {
        "weights": {},
        "trim": {"trim": 0.03, "max_iter": 30},
        "cosine": {"metric": "cosine"},
        "random": {"init": "random", "n_init": 2, "max_iter": 10},
    }.items()
}
CASES |= {
    f"{data} {name}": (data, MiniBatchKMeans, {})
    for data in ("tall", "offset", "sparse")
    for name in ("batches", "batches weights", "stream")
}


def fingerprint(case):
    data, estimator, options = CASES[case]
    X, model = inputs()[data], estimator(12, random_state=0, **options)
    if "stream" in case:
        for start in range(0, 3000, 500):
            model.partial_fit(X[start : start + 500] * (1 + start // 2000))
    else:
        model.fit(X, sample_weight=np.arange(X.shape[0]) % 4 if "weights" in case else None)
    parts = model.cluster_centers_, model.labels_, model.inertia_
    return hashlib.sha256(b"".join(np.asarray(part).tobytes() for part in parts)).hexdigest()[:16]


@pytest.mark.parametrize("case", CASES)
def test_a_seed_gives_the_recorded_bits(case):
    assert fingerprint(case) == json.loads(RECORD.read_text())[case]


if __name__ == "__main__":
    RECORD.write_text(json.dumps({case: fingerprint(case) for case in CASES}, indent=2) + "\n")
