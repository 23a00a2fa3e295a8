"""Fast, exact k-means. Public names load on first use, so importing the package is quick."""

from importlib import import_module
from typing import Any

# Loaded now, with its OpenMP runtime, so that threadpoolctl limits set before a fit apply to it.
from . import _kernels  # noqa: F401

__version__ = "0.1.0"

_HOMES = {
    "KMeans": "_estimators.kmeans",
    "MiniBatchKMeans": "_estimators.minibatch",
    "KMeansOutlierDetector": "_estimators.outliers",
    "k_means": "_algorithms.functions",
    "kmeans_plusplus": "_algorithms.functions",
    "silhouette_score": "_evaluation.silhouette",
    "silhouette_samples": "_evaluation.silhouette",
    "davies_bouldin_score": "_evaluation.dispersion",
    "calinski_harabasz_score": "_evaluation.dispersion",
    "gap_statistic": "_evaluation.gap",
    "choose_k": "_choice",
    "read_table": "_tables.reading",
    "segment": "_tables.segmentation",
    "rfm": "_tables.rfm",
    "load_model": "_tables.model",
    "quantize": "image",
    "show_config": "_kernels",
}
_MODULES = ["image", "plot"]

__all__ = list(_HOMES)


def __getattr__(name: str) -> Any:
    if name in _MODULES:
        return import_module(f"{__name__}.{name}")
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    value = globals()[name] = getattr(import_module(f"{__name__}.{_HOMES[name]}"), name)
    return value


def __dir__() -> list[str]:
    return [*_HOMES, *_MODULES, "__version__"]
