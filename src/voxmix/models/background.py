"""A universal background model, MAP adaptation and top-component scoring.

Reynolds, Quatieri and Dunn, "Speaker verification using adapted Gaussian mixture models", 2000.
"""

from collections.abc import Sequence

import numpy as np

from voxmix.models import kernels
from voxmix.models.density import Bank, Density, as_frames, padded, statistics
from voxmix.simd import aligned_zeros


def adapt(
    background: Density,
    frames: np.ndarray,
    relevance: float,
    means_only: bool,
    variance_floor: float,
) -> Density:
    """Move each component towards the frames by n / (n + relevance), where n is its count."""
    sums = statistics(background, frames)
    mass = sums.counts[:, None] + relevance
    shift = sums.first / mass
    if means_only:
        return Density(background.weights, background.means + shift, background.variances)
    weights = (sums.counts**2 / len(frames) + relevance * background.weights) / mass[:, 0]
    variances = (sums.second + relevance * background.variances) / mass - shift**2
    return Density(
        weights / weights.sum(), background.means + shift, variances.clip(variance_floor)
    )


class AdaptedBank:
    """Models adapted from one background, scored on only its best components for each frame."""

    def __init__(self, background: Density, speakers: Sequence[Density], top: int) -> None:
        self._background, self._count = Bank([background]), len(speakers)
        self._top = min(top, len(background.weights))

        def across_lanes(rows: list[np.ndarray]) -> np.ndarray:
            table = aligned_zeros(rows[0].size, padded(len(rows)))
            table[:, : len(rows)] = np.reshape(rows, (len(rows), -1)).T
            return table

        centre = self._background.centre
        self._tables = (
            across_lanes([each.variances**-0.5 for each in speakers]),
            across_lanes([(centre - each.means) * each.variances**-0.5 for each in speakers]),
            across_lanes([Bank([each]).constants[0] for each in speakers]),
        )

    def __len__(self) -> int:
        return self._count

    def score(self, frames: np.ndarray) -> np.ndarray:
        """Log-likelihoods of shape (models, frames)."""
        bank = self._background
        frames = as_frames(frames, len(bank.centre))
        scores = np.empty((len(frames), padded(self._count)), np.float32)
        kernels.score_top(
            frames, bank.centre, bank.affine[0], bank.constants[0], *self._tables, self._top, scores
        )
        return scores[:, : self._count].T
