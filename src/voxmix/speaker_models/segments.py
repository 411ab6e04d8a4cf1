"""A back end for an encoder's segments, which learns what a telephone or a room does to them."""

from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from voxmix.features.speech import VERSIONS
from voxmix.files import Arrays
from voxmix.speaker_models.base import Speakers
from voxmix.speaker_models.vectors import Cosine

_IMAGINED_SPEAKERS = 5  # At the encoder's own centre, since a household's mean is one of them.


@dataclass(frozen=True)
class Segments(Cosine):
    """Every version of every enrolment segment is an example. A test is taken as it is."""

    kind: ClassVar[str] = "segments"
    takes_versions: ClassVar[bool] = True
    backend: str = "whitened"
    shrinkage: float = 3

    def describe(self) -> str:
        return f"{super().describe()} of degraded segments"

    def learn(self, speakers: Speakers) -> Arrays:
        shared = super().learn(speakers)
        if self.pooled:
            shared["shared_centre"] *= len(speakers) / (len(speakers) + _IMAGINED_SPEAKERS)
        return shared

    def enrolment_parts(self, frames: np.ndarray) -> list[np.ndarray]:
        return list(frames.reshape(-1, 1, frames.shape[1] // VERSIONS))

    def test_parts(self, frames: np.ndarray) -> list[np.ndarray]:
        return [self.whole(frames)]

    def whole(self, frames: np.ndarray) -> np.ndarray:
        return frames[:, : frames.shape[1] // VERSIONS]

    def shapes(self, speakers: int, values: int) -> dict[str, tuple[int, ...]]:
        return super().shapes(speakers, values // VERSIONS)
