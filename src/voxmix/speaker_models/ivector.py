"""Speakers as i-vectors."""

from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from voxmix.files import Arrays
from voxmix.seeds import random_stream
from voxmix.speaker_models.base import Speakers
from voxmix.speaker_models.supervector import overlapping
from voxmix.speaker_models.ubm import OnBackground, background_density
from voxmix.speaker_models.vectors import Embedder, VectorModel

_ITERATIONS = 6
_SEGMENTS_A_DIMENSION = 40  # More would add time and memory, and little else.


@dataclass(frozen=True)
class IVector(OnBackground, VectorModel):
    kind: ClassVar[str] = "ivector"
    backend: str = "plda"
    rank: int = 200
    segment_frames: int = 300

    def describe(self) -> str:
        return f"i-vector of {self.rank} dimensions with {super().describe()}"

    def learn_embedder(self, speakers: Speakers) -> Arrays:
        from voxmix.models.ivectors import BaumWelch, fit_total_variability

        shared = self.learn_mixture(speakers)
        share, parts = -(-_SEGMENTS_A_DIMENSION * self.rank // len(speakers)), []
        for recordings in speakers.values():
            segments = self.parts_of(recordings)
            chosen = np.linspace(0, len(segments) - 1, min(share, len(segments))).astype(int)
            parts.append(BaumWelch.of(background_density(shared), [segments[at] for at in chosen]))
        sums = BaumWelch(*map(np.concatenate, zip(*parts, strict=True)))
        matrix = fit_total_variability(
            sums, self.rank, _ITERATIONS, random_stream(self.seed, "ivector")
        )
        return shared | {"shared_total_variability": matrix.astype(np.float32)}

    def embedder(self, shared: Arrays) -> Embedder:
        from voxmix.models.ivectors import BaumWelch, TotalVariability

        background, space = (
            background_density(shared),
            TotalVariability(shared["shared_total_variability"]),
        )
        return lambda parts: space.ivectors(BaumWelch.of(background, parts))

    def enrolment_parts(self, frames: np.ndarray) -> list[np.ndarray]:
        return overlapping(frames, self.segment_frames)

    def shapes(self, speakers: int, values: int) -> dict[str, tuple[int, ...]]:
        matrix = {"shared_total_variability": (self.components, values, self.rank)}
        return {
            **self.background_shapes(values),
            **matrix,
            **self.comparison.shapes(speakers, self.rank),
        }
