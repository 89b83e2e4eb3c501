"""Interpret (§2.3): cluster the windows, and label each cluster with the teacher's messages."""

import warnings
from dataclasses import dataclass
from typing import Annotated

import numpy as np
from numpy.typing import NDArray
from threadpoolctl import threadpool_limits

from mrl._checks import PositiveInt, Range, Validated, check_integer
from mrl.self_model.models.experience import compute_scale
from mrl.self_model.teachers import Messages
from mrl.self_model.windows import Floats

SAMPLES_PER_CLUSTER = 40  # k-means runs on a subsample; the messages are counted on all windows
CHUNK_SIZE = 4096  # bounds the memory of the distance matrix


@dataclass(frozen=True)
class InterpretSettings(Validated):
    """The paper gives neither number, and does not mention standardising."""

    components: PositiveInt | None = None  # by default, the size of an observation
    clusters: Annotated[int, Range(1, 4096)] = 512
    standardise: bool = True


@dataclass(frozen=True, eq=False)
class Interpret:
    """Maps each window to the word probabilities of its cluster."""

    mean: Floats  # of the flattened windows
    projection: Floats  # standardisation and PCA as one matrix
    centres: Floats  # (clusters, components)
    probabilities: Floats  # (clusters, words): p in Eq. (1)

    def project(self, windows: Floats) -> Floats:
        return (windows.reshape(-1, len(self.mean)) - self.mean).dot(self.projection)

    def assign_clusters(self, windows: Floats) -> NDArray[np.intp]:
        return find_nearest_centres(self.project(windows), self.centres)

    def __call__(self, windows: Floats) -> Floats:
        return self.probabilities[self.assign_clusters(windows)]


def find_nearest_centres(points: Floats, centres: Floats) -> NDArray[np.intp]:
    # |p - c|² = |p|² - 2 p·c + |c|², and |p|² is the same for every centre.
    half_norms = np.square(centres.T).sum(0) / 2
    chunks = (points[i : i + CHUNK_SIZE] for i in range(0, len(points) or 1, CHUNK_SIZE))
    return np.concatenate([(chunk.dot(centres.T) - half_norms).argmax(1) for chunk in chunks])


def compute_word_probabilities(clusters: NDArray[np.intp], messages: Messages) -> Floats:
    """p in Eq. (1): the fraction of each cluster's windows at which each word was said."""
    word_counts = np.array([np.bincount(clusters, weights=bits) for bits in messages.T])
    return (word_counts / np.bincount(clusters)).T.astype(np.float32)


def fit_interpret(
    windows: Floats, messages: Messages, settings: InterpretSettings | None = None, seed: int = 0
) -> Interpret:
    """Standardise, reduce by PCA, cluster by k-means, and count the words in each cluster."""
    from sklearn.cluster import KMeans  # slow to import, and needed only to fit
    from sklearn.decomposition import PCA
    from sklearn.exceptions import ConvergenceWarning

    settings = settings or InterpretSettings()
    check_integer("seed", seed, minimum=0)
    x = windows.reshape(len(windows), -1).astype(np.float64)
    components = settings.components or windows.shape[2]
    check_integer("components", components, maximum=x.shape[1])
    if len(messages) != len(x):
        raise ValueError(f"{len(x)} windows need as many messages, got {len(messages)}")
    if len(x) < max(settings.clusters, components, 2):
        raise ValueError(
            f"{len(x)} windows are too few for {settings.clusters} clusters and {components} "
            "components: record more episodes"
        )
    mean, scale = x.mean(0), compute_scale(x) if settings.standardise else np.ones(x.shape[1])
    rng = np.random.default_rng(seed)
    subsample = rng.permutation(len(x))[: SAMPLES_PER_CLUSTER * max(settings.clusters, 100)]
    pca = PCA(components, svd_solver="covariance_eigh")
    kmeans = KMeans(
        settings.clusters, init="random", n_init=1, max_iter=30, random_state=rng.integers(2**32)
    )
    with threadpool_limits(1), warnings.catch_warnings():  # threads would change the rounding
        warnings.simplefilter("ignore", ConvergenceWarning)  # empty clusters are dropped below
        points = pca.fit_transform((x - mean) / scale).astype(np.float32)
        centres = kmeans.fit(points[subsample]).cluster_centers_
        nonempty, clusters = np.unique(find_nearest_centres(points, centres), return_inverse=True)
    return Interpret(
        mean.astype(np.float32),
        np.ascontiguousarray(pca.components_.T / scale[:, None], np.float32),
        np.asfortranarray(centres[nonempty]),
        compute_word_probabilities(clusters, messages),
    )
