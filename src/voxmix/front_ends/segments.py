"""Front ends that were trained beforehand, and turn a few seconds of speech into one vector."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import ClassVar, NamedTuple, Self

import numpy as np
import xxhash

from voxmix.features.activity import without_pauses
from voxmix.features.segments import VERSIONS, Segments, frame_size, in_segments
from voxmix.features.speech import SEGMENTS, Speech, piece_count
from voxmix.front_ends.base import Extractor, FrontEnd
from voxmix.seeds import random_stream

# A test is scored in windows of at most this. That bounds the memory, and keeps a long recording's
# scores on the scale that was calibrated.
WINDOW_SECONDS = 6
_FRAMES_A_SECOND = 100


class Embedder(NamedTuple):
    sample_rate: int
    dimensions: int
    # From speech to the samples that the other two take, or None if it cannot be described.
    prepare: Callable[[np.ndarray], np.ndarray | None]
    degrade: Callable[[np.ndarray, np.random.Generator], list[np.ndarray]]  # The other versions.
    embed: Callable[[list[np.ndarray]], np.ndarray]  # A unit vector for each.
    prepared_rate: int


@dataclass(frozen=True)
class SegmentFrontEnd(FrontEnd):
    """A frame is one stretch of speech, as `Segments` lays it out.

    Enrolment speech is also embedded in degraded versions, which show the back end what another
    room or device does. A test is taken only as it is.
    """

    reads_audio: ClassVar[bool] = True
    enrolling: bool = False
    piece_seconds: float | None = None  # Then a frame is one of `Speech.pieces`.
    seed: int = 0
    dimensions: int = 0  # In a model file.

    def embedder(self) -> Embedder:
        raise NotImplementedError

    @property
    def unit(self) -> str:
        return SEGMENTS

    @property
    def values(self) -> int | None:
        return frame_size(self.dimensions) if self.dimensions else None

    def for_enrolment(self) -> Self:
        return replace(self, enrolling=True)

    def for_pieces(self, seconds: float) -> Self:
        return replace(self, piece_seconds=seconds)

    def frame_count(self, speech: Speech) -> int:
        return max(round(_FRAMES_A_SECOND * float(Segments.of(speech.frames).seconds.sum())), 1)

    def seconds_heard(self, frames: np.ndarray, seconds: np.ndarray) -> np.ndarray:
        return frames / _FRAMES_A_SECOND

    def extractor(self) -> Extractor:
        embedder = self.embedder()

        def extract(name: str, samples: Callable[[int], np.ndarray]) -> np.ndarray:
            audio = samples(embedder.sample_rate)
            if not self.piece_seconds:
                return self._frames(embedder, audio)
            count = piece_count(len(audio) / embedder.sample_rate, self.piece_seconds)
            return np.array(
                [self._frames(embedder, each)[0] for each in np.array_split(audio, count)]
            )

        return extract

    def _frames(self, embedder: Embedder, audio: np.ndarray) -> np.ndarray:
        speech = without_pauses(audio, embedder.sample_rate)
        prepared = embedder.prepare(speech)
        rate = embedder.sample_rate if prepared is None else embedder.prepared_rate
        speech = speech if prepared is None else prepared
        if self.enrolling:
            parts = in_segments(speech, rate)
        else:
            parts = np.array_split(speech, -(-len(speech) // (WINDOW_SECONDS * rate)))
        lots = np.zeros(len(parts))
        vectors = np.zeros((len(parts), VERSIONS, embedder.dimensions), np.float16)
        for at, part in enumerate([] if prepared is None else parts):
            versions = [part]
            if self.enrolling:
                rng = random_stream(self.seed, xxhash.xxh3_64_hexdigest(part.data), "versions")
                lots[at] = rng.random()
                versions += embedder.degrade(part, rng)
            vectors[at] = embedder.embed(versions)
        return Segments(np.array([len(part) / rate for part in parts]), lots, vectors).frames()
