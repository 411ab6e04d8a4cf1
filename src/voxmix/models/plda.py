"""Two-covariance PLDA: a speaker is y ~ N(mean, B), and each of their vectors is x ~ N(y, W)."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

ITERATIONS = 10


class Plda(NamedTuple):
    mean: np.ndarray
    transform: np.ndarray  # It makes W the identity and B diagonal.
    between: np.ndarray  # That diagonal.

    def rows(self, means: np.ndarray, counts: np.ndarray) -> np.ndarray:
        """For speakers with these mean vectors: the coefficients of t, t² and 1 in the ratio.

        That is log N(t | the speaker's posterior) − log N(t | anyone), for a test's vector t.
        """
        uncertainty = self.between / (1 + counts[:, None] * self.between)
        centre = uncertainty * counts[:, None] * self._project(means)
        own, anyone = 1 + uncertainty, 1 + self.between
        constant = np.sum(np.log(anyone / own) - centre**2 / own, axis=1, keepdims=True) / 2
        return np.hstack([centre / own, (1 / anyone - 1 / own) / 2, constant], dtype=np.float32)

    def probes(self, vectors: np.ndarray) -> np.ndarray:
        projected = self._project(vectors)
        return np.hstack([projected, projected**2, np.ones((len(vectors), 1))], dtype=np.float32)

    def _project(self, vectors: np.ndarray) -> np.ndarray:
        return (vectors - self.mean) @ self.transform.T


def fit_plda(speakers: Sequence[np.ndarray], shrinkage: float) -> Plda:
    """EM for both covariances, from each speaker's (vectors, size).

    Each is then pulled towards a sphere by `shrinkage` imagined samples a dimension. Otherwise S
    speakers would leave all but S − 1 directions unused.
    """
    counts = np.array([len(vectors) for vectors in speakers])[:, None]
    means = np.array([vectors.mean(axis=0, dtype=float) for vectors in speakers])
    residuals = np.concatenate([own - mean for own, mean in zip(speakers, means, strict=True)])
    scatter, centre = residuals.T @ residuals, means.mean(axis=0)
    means -= centre
    within = _shrunk(scatter / (counts - 1).sum(), 1e-3)
    between = means.T @ means / len(means)
    for _ in range(ITERATIONS):
        transform, spread = _diagonalise(within, between)
        back, projected = np.linalg.inv(transform), means @ transform.T
        uncertainty = spread / (1 + counts * spread)
        voices = uncertainty * counts * projected
        misses = projected - voices
        between = back @ (voices.T @ voices + np.diag(uncertainty.sum(0))) @ back.T / len(means)
        unexplained = (counts * misses).T @ misses + np.diag((counts * uncertainty).sum(0))
        within = _shrunk((scatter + back @ unexplained @ back.T) / counts.sum(), 1e-6)
    imagined = shrinkage * len(centre)
    within = _shrunk(within, imagined / (imagined + (counts - 1).sum()))
    between = _shrunk(between, imagined / (imagined + len(means)))
    return Plda(centre, *_diagonalise(within, between))


def _shrunk(covariance: np.ndarray, share: float) -> np.ndarray:
    sphere = max(covariance.diagonal().mean(), 1e-12) * np.eye(len(covariance))
    return (1 - share) * covariance + share * sphere


def _diagonalise(within: np.ndarray, between: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    whitening = np.linalg.inv(np.linalg.cholesky(within))
    spread, axes = np.linalg.eigh(whitening @ between @ whitening.T)
    return axes.T @ whitening, np.maximum(spread, 0)
