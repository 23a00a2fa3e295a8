"""The public calls, each on one typical input."""

import numpy as np
from sklearn.feature_extraction.text import TfidfTransformer

import keenmeans

from .synthetic import clustered, word_counts

K = 50


def timeraw_import():
    return "import keenmeans"


def timeraw_import_estimator():
    return "from keenmeans import KMeans"


class _Fit:
    """Subclasses give the estimator and, unless it is the usual one, the data."""

    def rows(self):
        return clustered(200_000, 32, K)

    def setup(self, *params):
        self.X = self.rows()
        self.model = self.estimator(*params).set_params(random_state=0)

    def time_fit(self, *_):
        self.model.fit(self.X)

    def peakmem_fit(self, *_):
        self.model.fit(self.X)

    def track_inertia(self, *_):
        return self.model.fit(self.X).inertia_

    track_inertia.unit = "SSE"


class Effort(_Fit):
    param_names, params = ["effort"], ["quick", "plain", "auto"]

    def estimator(self, effort):
        return keenmeans.KMeans(K, effort=effort)


class Threads(_Fit):
    param_names, params = ["n_threads"], [1, 2]

    def estimator(self, n_threads):
        return keenmeans.KMeans(K, effort="plain", n_threads=n_threads)


class Sparse(_Fit):
    param_names, params = ["K", "metric"], [[20, 200], ["euclidean", "cosine"]]

    def rows(self):
        return TfidfTransformer().fit_transform(word_counts(20_000))

    def estimator(self, k, metric):
        return keenmeans.KMeans(k, metric=metric)


class Cosine(_Fit):
    def estimator(self):
        return keenmeans.KMeans(K, metric="cosine")


class Trim(_Fit):
    def rows(self):
        X = super().rows()
        X[::100] *= 20
        return X

    def estimator(self):
        return keenmeans.KMeans(K, trim=0.02)


class MiniBatch(_Fit):
    def estimator(self):
        return keenmeans.MiniBatchKMeans(K)

    def time_partial_fit(self):
        model = self.estimator().set_params(random_state=0)
        for batch in np.array_split(self.X, 200):
            model.partial_fit(batch)


class Dask(_Fit):
    def rows(self):
        import dask.array

        dask.config.set(scheduler="threads")
        return dask.array.from_array(super().rows(), chunks=(25_000, -1))

    def estimator(self):
        return keenmeans.KMeans(K)


class Outliers:
    def setup(self):
        self.X = clustered(100_000, 16, 8)
        self.X[::100] *= 20
        self.detector = keenmeans.KMeansOutlierDetector(random_state=0)

    def time_fit_predict(self):
        self.detector.fit_predict(self.X)

    def track_outliers_found(self):
        return float(np.mean(self.detector.fit_predict(self.X)[::100] == -1))

    track_outliers_found.unit = "share"


class Fitted:
    param_names, params = ["n", "dtype"], [[1, 200_000], ["float32", "float64"]]

    def setup(self, n, dtype):
        X = clustered(n + K, 32, K, dtype)
        self.model, self.X = keenmeans.KMeans.from_centers(X[:K]), X[K:]

    def time_predict(self, *_):
        self.model.predict(self.X)

    def time_transform(self, *_):
        self.model.transform(self.X)

    def time_score(self, *_):
        self.model.score(self.X)


class Silhouette:
    param_names, params = ["n"], [2_000, 20_000]

    def setup(self, n):
        self.X = clustered(n, 32, 8)
        self.labels = keenmeans.KMeans.from_centers(self.X[:8]).predict(self.X)
        self.score = keenmeans.silhouette_score

    def time_score(self, _):
        self.score(self.X, self.labels)

    def peakmem_score(self, _):
        self.score(self.X, self.labels)
