"""Models that reduce speech to one vector, and compare vectors through a back end."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from voxmix.errors import InputError
from voxmix.features.speech import Speech
from voxmix.files import Arrays
from voxmix.models.backends import BACKENDS, CosineBackend, group_means
from voxmix.speaker_models.base import Scorer, SpeakerModel, Speakers

Embedder = Callable[[Sequence[np.ndarray]], np.ndarray]  # From stretches of frames to vectors.
Prober = Callable[[Sequence[Speech]], np.ndarray]  # To one probe an utterance.
_FRAMES_AT_ONCE = 100_000
_GROUPS_AT_ONCE = 2000
_BACKEND_NAMES = {"cosine": "cosine", "whitened": "whitened cosine", "plda": "PLDA"}


@dataclass(frozen=True)
class DotProductModel(SpeakerModel):
    """A score is the product of a speaker's row of `directions` with an utterance's probe."""

    def prober(self, shared: Arrays) -> Prober:
        raise NotImplementedError

    def scorer(self, arrays: Arrays) -> Scorer:
        probes, rows = self.prober(arrays), _directions(arrays)
        return lambda utterances: probes(utterances) @ rows.T

    def score_pairs(
        self, arrays: Arrays, tests: Sequence[Speech], model_of: np.ndarray, test_of: np.ndarray
    ) -> np.ndarray:
        probes, rows = self.prober(arrays)(tests), _directions(arrays)
        parts = np.array_split(np.arange(len(model_of)), len(model_of) // _GROUPS_AT_ONCE + 1)
        return np.concatenate(
            [np.einsum("tv,tv->t", rows[model_of[some]], probes[test_of[some]]) for some in parts]
        )


def _directions(arrays: Arrays) -> np.ndarray:
    """In at least single precision, whatever they are stored in."""
    rows = arrays["directions"]
    return rows.astype(np.result_type(rows, np.float32), copy=False)


@dataclass(frozen=True)
class VectorModel(DotProductModel):
    backend: str = "cosine"
    shrinkage: float = 1

    def __post_init__(self) -> None:
        if self.backend == "cosine" and self.shrinkage != type(self).shrinkage:
            raise InputError("shrinkage has no effect on a plain cosine. Set backend: whitened.")

    def learn_embedder(self, speakers: Speakers) -> Arrays:
        """The shared arrays that `embedder` needs."""
        return {}

    def embedder(self, shared: Arrays) -> Embedder:
        raise NotImplementedError

    def enrolment_parts(self, frames: np.ndarray) -> list[np.ndarray]:
        """The stretches of a recording that each give a vector to learn from."""
        return [frames]

    def test_parts(self, frames: np.ndarray) -> list[np.ndarray]:
        """The stretches of a test whose scores are averaged."""
        return [frames]

    @property
    def comparison(self) -> CosineBackend:
        return BACKENDS[self.backend](self.shrinkage)

    @property
    def has_usual_scale(self) -> bool:
        return self.backend != "plda"

    def describe(self) -> str:
        return _BACKEND_NAMES[self.backend]

    def learn(self, speakers: Speakers) -> Arrays:
        shared = self.learn_embedder(speakers)
        embed = self.embedder(shared)
        return shared | self.comparison.learn(
            embed(self.parts_of(own)) for own in speakers.values()
        )

    def enroll(self, shared: Arrays, speakers: Speakers) -> Arrays:
        embedded = self._embedded(shared, map(self.parts_of, speakers.values()))
        rows = [self.comparison.rows(shared, vectors, counts) for vectors, counts in embedded]
        return {"directions": np.concatenate(rows)}

    def prober(self, shared: Arrays) -> Prober:
        def probes(utterances: Sequence[Speech]) -> np.ndarray:
            embedded = self._embedded(shared, (self.test_parts(each.frames) for each in utterances))
            return np.concatenate(
                [
                    group_means(self.comparison.probes(shared, vectors), counts)
                    for vectors, counts in embedded
                ]
            )

        return probes

    def vectors(self, shared: Arrays, utterances: Sequence[Speech]) -> np.ndarray:
        embedded = self._embedded(shared, ([each.frames] for each in utterances))
        return np.concatenate([vectors for vectors, _ in embedded])

    def parts_of(self, recordings: Sequence[Speech]) -> list[np.ndarray]:
        return [part for each in recordings for part in self.enrolment_parts(each.frames)]

    def _embedded(
        self, shared: Arrays, groups: Iterator[list[np.ndarray]]
    ) -> Iterator[tuple[np.ndarray, np.ndarray]]:
        """The vectors of a bounded number of groups at a time, and how many each group has."""
        embed, parts, counts, frames = self.embedder(shared), [], [], 0
        for group in groups:
            parts += group
            counts.append(len(group))
            frames += sum(map(len, group))
            if frames >= _FRAMES_AT_ONCE or len(counts) == _GROUPS_AT_ONCE:
                yield embed(parts), np.array(counts)
                parts, counts, frames = [], [], 0
        if counts:
            yield embed(parts), np.array(counts)


@dataclass(frozen=True)
class Cosine(VectorModel):
    """The front end's own vector, or the mean of its frames."""

    kind: ClassVar[str] = "cosine"
    takes_one_vector: ClassVar[bool] = True

    @property
    def pooled(self) -> bool:
        return self.backend != "cosine"

    def embedder(self, shared: Arrays) -> Embedder:
        def means(parts: Sequence[np.ndarray]) -> np.ndarray:
            return group_means(np.concatenate(parts), np.array([len(part) for part in parts]))

        return means

    def shapes(self, speakers: int, values: int) -> dict[str, tuple[int, ...]]:
        return self.comparison.shapes(speakers, values)


@dataclass(frozen=True)
class Plda(Cosine):
    kind: ClassVar[str] = "plda"
    backend: str = "plda"
