"""Speech as one vector: how far it pulls each mean of a background model.

The directions in which one speaker's vectors vary (the words, the line) are scaled down, and
what remains is compared by its angle.
"""

from collections.abc import Iterable, Sequence

import numpy as np
from scipy.linalg import blas, cholesky, lapack

from voxmix.models.density import Density, statistics


class Supervectors:
    """MAP-adapted means, in the background's standard deviations and scaled by its weights."""

    def __init__(self, background: Density, relevance: float) -> None:
        self._background, self._relevance = background, relevance
        self._scale = np.sqrt(background.weights[:, None] / background.variances)

    def __call__(self, utterances: Sequence[np.ndarray]) -> np.ndarray:
        vectors = np.empty((len(utterances), *self._scale.shape), np.float32)
        for vector, frames in zip(vectors, utterances, strict=True):
            sums = statistics(self._background, frames)
            vector[:] = sums.first / (sums.counts[:, None] + self._relevance) * self._scale
        return vectors.reshape(len(utterances), self._scale.size)


def _segments(frames: np.ndarray, length: int) -> list[np.ndarray]:
    """Overlapping stretches, short enough to show how a speaker varies."""
    starts = range(0, max(len(frames) - length * 2 // 3, 1), length // 2)
    return [frames[start : start + length] for start in starts]


def fit_discriminant(
    supervectors: Supervectors,
    speakers: Iterable[Sequence[np.ndarray]],
    shrinkage: float,
    segment_frames: int,
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The centre, the matrix that whitens within-speaker scatter, and each speaker's direction."""
    scatter, centroids = None, []
    for utterances in speakers:
        vectors = supervectors(
            [segment for frames in utterances for segment in _segments(frames, segment_frames)]
        )
        centroids.append(vectors.mean(axis=0))
        residuals = (vectors - centroids[-1]).T
        scatter = blas.ssyrk(1, residuals, beta=1, c=scatter, lower=True, overwrite_c=True)
    assert scatter is not None
    # A few minutes of speech cannot fill so many dimensions, so shrink towards a sphere.
    scatter /= scatter.diagonal().mean() or 1
    scatter[np.diag_indices_from(scatter)] += shrinkage
    whitening = lapack.strtri(cholesky(scatter, lower=True, overwrite_a=True), lower=True)[0]
    centre = np.mean(centroids, axis=0)
    return centre, whitening, directions(np.array(centroids), centre, whitening)


def directions(vectors: np.ndarray, centre: np.ndarray, whitening: np.ndarray) -> np.ndarray:
    """Unit vectors whose dot products are the scores."""
    whitened = (vectors - centre) @ whitening.T
    return whitened / np.maximum(np.linalg.norm(whitened, axis=1, keepdims=True), 1e-20)
