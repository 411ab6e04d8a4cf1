"""Speakers as supervectors: how far their speech pulls the means of a background model."""

from dataclasses import dataclass
from functools import partial
from typing import ClassVar

import numpy as np

from voxmix.files import Arrays
from voxmix.speaker_models.base import Speakers
from voxmix.speaker_models.ubm import OnBackground, background_density
from voxmix.speaker_models.vectors import Embedder, VectorModel

_LONGEST_PART = 5  # In segments.


def overlapping(frames: np.ndarray, length: int) -> list[np.ndarray]:
    """Stretches short enough to show how a speaker varies."""
    starts = range(0, max(len(frames) - length * 2 // 3, 1), length // 2)
    return [frames[start : start + length] for start in starts]


@dataclass(frozen=True)
class Supervector(OnBackground, VectorModel):
    kind: ClassVar[str] = "supervector"
    backend: str = "whitened"
    relevance: float = 16
    segment_frames: int = 150

    def describe(self) -> str:
        return f"supervector with {super().describe()}"

    def learn_embedder(self, speakers: Speakers) -> Arrays:
        return self.learn_mixture(speakers)

    def embedder(self, shared: Arrays) -> Embedder:
        from voxmix.models.supervectors import supervectors

        return partial(supervectors, background_density(shared), relevance=self.relevance)

    def enrolment_parts(self, frames: np.ndarray) -> list[np.ndarray]:
        return overlapping(frames, self.segment_frames)

    def test_parts(self, frames: np.ndarray) -> list[np.ndarray]:
        # A cosine grows with length, so long speech is averaged over parts of the calibrated size.
        return np.array_split(frames, len(frames) // (_LONGEST_PART * self.segment_frames) + 1)

    def shapes(self, speakers: int, values: int) -> dict[str, tuple[int, ...]]:
        vectors = self.comparison.shapes(speakers, self.components * values)
        return self.background_shapes(values) | vectors
