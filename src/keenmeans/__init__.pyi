from . import image as image
from . import plot as plot
from ._algorithms.functions import k_means as k_means
from ._algorithms.functions import kmeans_plusplus as kmeans_plusplus
from ._choice import choose_k as choose_k
from ._estimators.kmeans import KMeans as KMeans
from ._estimators.minibatch import MiniBatchKMeans as MiniBatchKMeans
from ._estimators.outliers import KMeansOutlierDetector as KMeansOutlierDetector
from ._evaluation.dispersion import calinski_harabasz_score as calinski_harabasz_score
from ._evaluation.dispersion import davies_bouldin_score as davies_bouldin_score
from ._evaluation.gap import gap_statistic as gap_statistic
from ._evaluation.silhouette import silhouette_samples as silhouette_samples
from ._evaluation.silhouette import silhouette_score as silhouette_score
from ._kernels import show_config as show_config
from ._tables.model import load_model as load_model
from ._tables.reading import read_table as read_table
from ._tables.rfm import rfm as rfm
from ._tables.segmentation import segment as segment
from .image import quantize as quantize

__version__: str
