"""Speech as one vector: how far it pulls each mean of a background model."""

from collections.abc import Sequence

import numpy as np

from voxmix.models.density import Density, statistics


def supervectors(
    background: Density, utterances: Sequence[np.ndarray], relevance: float
) -> np.ndarray:
    """MAP-adapted means, in the background's standard deviations and scaled by its weights."""
    scale = np.sqrt(background.weights[:, None] / background.variances)
    vectors = np.empty((len(utterances), *scale.shape), np.float32)
    for vector, frames in zip(vectors, utterances, strict=True):
        sums = statistics(background, frames)
        vector[:] = sums.first / (sums.counts[:, None] + relevance) * scale
    return vectors.reshape(len(utterances), scale.size)
