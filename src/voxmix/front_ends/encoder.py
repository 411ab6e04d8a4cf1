"""A pretrained speaker encoder as a front end."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from pathlib import Path
from typing import ClassVar, Self

import numpy as np
import xxhash

from voxmix.errors import InputError
from voxmix.features.activity import without_pauses
from voxmix.features.conditions import room, telephone
from voxmix.features.speech import SEGMENT_SECONDS, SEGMENTS, VERSIONS
from voxmix.front_ends.base import Extractor, FrontEnd
from voxmix.neural import location
from voxmix.neural.network import network
from voxmix.seeds import random_stream
from voxmix.settings import slug

_WINDOW_SECONDS = 15  # Of a test. The network's memory grows with what it sees at once.


@dataclass(frozen=True)
class Encoder(FrontEnd):
    """A frame is one stretch of speech, as `VERSIONS` unit embeddings side by side.

    For enrolment they are the speech as it is, on a telephone and in a room, which shows the back
    end what such changes do. A test is taken only as it is, and repeated.
    """

    kind: ClassVar[str] = "encoder"
    reads_audio: ClassVar[bool] = True
    encoder: str = ""  # Its file. Empty for the hub's.
    enrolling: bool = False
    sha256: str = ""  # In a model file, these two say which encoder it needs.
    dimensions: int = 0

    @property
    def user_files(self) -> list[str]:
        return [self.encoder] if self.encoder and not self.sha256 else []

    @property
    def is_storable(self) -> bool:
        return True

    @property
    def unit(self) -> str:
        return SEGMENTS

    @property
    def values(self) -> int | None:
        return VERSIONS * self.dimensions or None

    def readable_name(self) -> tuple[str, set[str]]:
        return slug(Path(self.encoder).stem) + "-enrolling" * self.enrolling, {"enrolling"}

    def describe(self) -> str:
        return f"the pretrained encoder {Path(self.encoder).name or 'CAM++'}"

    def for_enrolment(self) -> Self:
        return replace(self, enrolling=True)

    def pinned(self, encoder: str | None = None) -> Self:
        if self.sha256 and not encoder:
            return self
        path = str(Path(encoder or self._path()).absolute())
        if self.sha256 not in ("", digest := location.sha256(path)):
            raise InputError(
                f"This model needs the encoder with the SHA-256 {self.sha256[:16]}..., and "
                f"{encoder} is another one. Name the right file, or enrol the speakers again."
            )
        return replace(self, encoder=path, sha256=digest, dimensions=network(path).dimensions)

    def extractor(self) -> Extractor:
        encoder = network(self._path())
        rate = encoder.sample_rate

        def extract(name: str, samples: Callable[[int], np.ndarray]) -> np.ndarray:
            speech = without_pauses(samples(rate), rate)
            if not self.enrolling:
                windows = np.array_split(speech, len(speech) // (_WINDOW_SECONDS * rate) + 1)
                return np.tile([encoder.embed(each) for each in windows], VERSIONS)
            rng = random_stream(xxhash.xxh3_64_hexdigest(speech.data), "versions")
            frames = []
            for segment in np.array_split(
                speech, max(round(len(speech) / rate / SEGMENT_SECONDS), 1)
            ):
                versions = segment, telephone(segment, rate, rng), room(segment, rate, rng)
                frames.append(np.concatenate([encoder.embed(each) for each in versions]))
            return np.array(frames)

        return extract

    def _path(self) -> str:
        if self.sha256:
            return location.same_encoder(self.sha256, self.encoder)
        if not self.encoder:
            return location.from_hub()
        location.sha256(self.encoder)
        return self.encoder
