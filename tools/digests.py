"""Print a digest of each feature's results, to compare two CPUs. The rows are synthetic."""

import hashlib

import numpy as np
from scipy import sparse

import keenmeans


def groups(n, d):
    """From whole numbers alone, so that no maths library has a say."""
    random = np.random.RandomState(0)
    noise = random.randint(-999, 1000, (4, n, d)).sum(axis=0) / 999
    return noise + random.randint(-6, 7, (9, d))[np.arange(n) % 9]


def fit(estimator, X, *arguments, **options):
    model = estimator(*arguments, random_state=0, **options).fit(X)
    return model.cluster_centers_, model.labels_, model.inertia_


def results():
    narrow, wide = groups(2000, 3), groups(4000, 64).astype(np.float32)
    forms = {
        "narrow": narrow,
        "wide": wide,
        "halves": wide[:, :21].astype(np.float16),
        "signed bytes": (wide[:, :21] * 10).astype(np.int8),
        "sparse": sparse.csr_array(wide * (wide > 5)),
    }
    for name, X in forms.items():
        yield f"KMeans, {name}", fit(keenmeans.KMeans, X, 12)
        yield f"BisectingKMeans, {name}", fit(keenmeans.BisectingKMeans, X, 12)
    yield "large K", fit(keenmeans.KMeans, groups(20_000, 8), 1024, effort="quick")
    yield "even sizes", fit(keenmeans.KMeans, narrow, 100, even_sizes=True)
    yield "fixed centres", fit(keenmeans.KMeans, narrow, 7, fixed_centers=narrow[:2])
    yield "KMeansConstrained", fit(keenmeans.KMeansConstrained, narrow, 7, size_max=290)
    yield "batch", keenmeans.k_means_batch(narrow.reshape(20, -1, 3), 5, random_state=0)
    yield "batch of columns", keenmeans.k_means_batch(narrow.reshape(20, -1, 1), 5, random_state=0)
    quantizer = keenmeans.ProductQuantizer(n_subspaces=4, effort="quick", random_state=0)
    yield "ProductQuantizer", (quantizer.fit_transform(wide[:, :16]), quantizer.cluster_centers_)
    served = keenmeans.KMeans.from_centers(wide[:300])
    yield "serving", (served.predict(wide), *served.nearest(wide, 5))
    detector = keenmeans.KMeansOutlierDetector(n_clusters=5, random_state=0).fit(narrow)
    yield "outliers", (detector.score_samples(narrow), detector.predict(narrow))
    for name, X in {"narrow": narrow[:600], "wide": wide[:600].astype(np.float64)}.items():
        choice = keenmeans.choose_k(X, ks=range(1, 13), random_state=0)
        yield f"choose_k, {name}", (choice.k, choice.scores["sse"], choice.model.cluster_centers_)


for name, parts in results():
    digest = hashlib.sha256(b"".join(np.asarray(part).tobytes() for part in parts))
    print(f"{name}: {digest.hexdigest()[:16]}")
