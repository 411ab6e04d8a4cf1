"""Ways to compare vectors, whatever made them.

Each turns a speaker's vectors into a row and a test's vector into a probe, and the score is their
dot product. So a matrix of scores is one product, and a list of trials needs no matrix.
"""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np

from voxmix.errors import InputError
from voxmix.files import Arrays
from voxmix.models.plda import Plda, fit_plda


def unit(vectors: np.ndarray) -> np.ndarray:
    return vectors / np.maximum(np.linalg.norm(vectors, axis=1, keepdims=True), 1e-20)


def group_means(vectors: np.ndarray, counts: np.ndarray) -> np.ndarray:
    """The mean of each run of `counts` vectors."""
    if (counts == 1).all():
        return vectors
    sums = np.add.reduceat(vectors, np.cumsum(counts) - counts)
    return sums / counts[:, None].astype(vectors.dtype)


@dataclass(frozen=True)
class CosineBackend:
    """The plain cosine. A speaker is the mean of their unit vectors."""

    shrinkage: float

    def learn(self, speakers: Iterable[np.ndarray]) -> Arrays:
        return {}

    def rows(self, shared: Arrays, vectors: np.ndarray, counts: np.ndarray) -> np.ndarray:
        """One for each speaker, who has the next `counts` of the vectors."""
        return unit(group_means(unit(vectors), counts))

    def probes(self, shared: Arrays, vectors: np.ndarray) -> np.ndarray:
        return unit(vectors)

    def shapes(self, speakers: int, size: int) -> dict[str, tuple[int, ...]]:
        return {"directions": (speakers, size)}


class WhitenedBackend(CosineBackend):
    """The cosine, after scaling down the directions in which one speaker's vectors vary."""

    def learn(self, speakers: Iterable[np.ndarray]) -> Arrays:
        from scipy.linalg import blas, cholesky, lapack  # Scoring does without this import.

        scatter, centroids = None, []
        for vectors in speakers:
            centroids.append(vectors.mean(axis=0))
            residuals = (vectors - centroids[-1]).T
            scatter = blas.ssyrk(1, residuals, beta=1, c=scatter, lower=True, overwrite_c=True)
        assert scatter is not None
        # A few minutes of speech cannot fill so many dimensions, so shrink towards a sphere.
        scatter /= scatter.diagonal().mean() or 1
        scatter[np.diag_indices_from(scatter)] += self.shrinkage
        whitening = lapack.strtri(cholesky(scatter, lower=True, overwrite_a=True), lower=True)[0]
        return {"shared_centre": np.mean(centroids, axis=0), "shared_whitening": whitening}

    def rows(self, shared: Arrays, vectors: np.ndarray, counts: np.ndarray) -> np.ndarray:
        return _whitened(shared, group_means(vectors, counts))

    def probes(self, shared: Arrays, vectors: np.ndarray) -> np.ndarray:
        return _whitened(shared, vectors)

    def shapes(self, speakers: int, size: int) -> dict[str, tuple[int, ...]]:
        whitening = {"shared_centre": (size,), "shared_whitening": (size, size)}
        return {**super().shapes(speakers, size), **whitening}


def _whitened(shared: Arrays, vectors: np.ndarray) -> np.ndarray:
    return unit((vectors - shared["shared_centre"]) @ shared["shared_whitening"].T)


class PldaBackend(WhitenedBackend):
    """Two-covariance PLDA, on vectors that are whitened and brought to one length."""

    def learn(self, speakers: Iterable[np.ndarray]) -> Arrays:
        speakers = list(speakers)
        if len(speakers) < 2 or max(map(len, speakers)) < 2:
            raise InputError(
                "PLDA learns from at least two speakers, some with several recordings. "
                "Add a background, or use backend: cosine."
            )
        shared = super().learn(speakers)
        plda = fit_plda([_whitened(shared, vectors) for vectors in speakers], self.shrinkage)
        return shared | {f"shared_plda_{name}": value for name, value in plda._asdict().items()}

    def rows(self, shared: Arrays, vectors: np.ndarray, counts: np.ndarray) -> np.ndarray:
        return _plda(shared).rows(group_means(_whitened(shared, vectors), counts), counts)

    def probes(self, shared: Arrays, vectors: np.ndarray) -> np.ndarray:
        return _plda(shared).probes(_whitened(shared, vectors))

    def shapes(self, speakers: int, size: int) -> dict[str, tuple[int, ...]]:
        return super().shapes(speakers, size) | {
            "directions": (speakers, 2 * size + 1),
            "shared_plda_mean": (size,),
            "shared_plda_transform": (size, size),
            "shared_plda_between": (size,),
        }


def _plda(shared: Arrays) -> Plda:
    return Plda(*(shared[f"shared_plda_{name}"] for name in Plda._fields))


BACKENDS = {"cosine": CosineBackend, "whitened": WhitenedBackend, "plda": PldaBackend}
