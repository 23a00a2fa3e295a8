"""Fast, exact k-means. Public names load on first use, so importing the package is quick."""

import sys

# Loaded now, with its OpenMP runtime, so that threadpoolctl limits set before a fit apply to it.
from ._kernels import show_config
lazy from . import image as image
lazy from . import plot as plot
lazy from ._algorithms.batch import k_means_batch
lazy from ._algorithms.functions import k_means, kmeans_plusplus
lazy from ._choice import choose_k
lazy from ._estimators.bisecting import BisectingKMeans
lazy from ._estimators.constrained import KMeansConstrained
lazy from ._estimators.kmeans import KMeans
lazy from ._estimators.minibatch import MiniBatchKMeans
lazy from ._estimators.outliers import KMeansOutlierDetector
lazy from ._estimators.product import ProductQuantizer
lazy from ._evaluation.dispersion import calinski_harabasz_score, davies_bouldin_score
lazy from ._evaluation.gap import gap_statistic
lazy from ._evaluation.silhouette import silhouette_samples, silhouette_score
lazy from ._tables.model import load_model
lazy from ._tables.reading import read_table
lazy from ._tables.rfm import rfm
lazy from ._tables.segmentation import segment
lazy from .image import quantize

__version__ = "0.1.0"

__all__ = [
    "BisectingKMeans",
    "KMeans",
    "KMeansConstrained",
    "KMeansOutlierDetector",
    "MiniBatchKMeans",
    "ProductQuantizer",
    "calinski_harabasz_score",
    "choose_k",
    "davies_bouldin_score",
    "gap_statistic",
    "k_means",
    "k_means_batch",
    "kmeans_plusplus",
    "load_model",
    "quantize",
    "read_table",
    "rfm",
    "segment",
    "show_config",
    "silhouette_samples",
    "silhouette_score",
]


def __dir__() -> list[str]:
    """The names that load. `help()` reads each one, and some need the `app` extra."""
    return [name for name in list(globals()) if _loads(name)]


def _loads(name: str) -> bool:
    try:
        getattr(sys.modules[__name__], name)
    except ImportError:
        return False
    return True
