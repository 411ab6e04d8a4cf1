"""The interface of a front end."""

from collections.abc import Callable
from dataclasses import dataclass
from itertools import pairwise
from typing import ClassVar

import numpy as np

from voxmix.errors import InputError
from voxmix.features.speech import Speech
from voxmix.settings import Kind

# From an utterance's id, and a function that gives its samples at a rate, to (frames, values).
Extractor = Callable[[str, Callable[[int], np.ndarray]], np.ndarray]


@dataclass(frozen=True)
class FrontEnd(Kind):
    reads_audio: ClassVar[bool] = False

    def extractor(self) -> Extractor:
        """Load what is needed, once for any number of utterances."""
        raise NotImplementedError

    @property
    def divisible(self) -> bool:
        """Whether some of the frames describe a shorter utterance."""
        return False

    @property
    def values(self) -> int | None:
        """The size of a frame, if it is known in advance."""
        return None

    @property
    def frames_a_second(self) -> float | None:
        """None where it is not known in advance."""
        return None

    @property
    def energy_column(self) -> int | None:
        return None

    def pieces(self, speech: Speech, seconds: float) -> list[Speech]:
        """Equal parts of at least `seconds`, which cover the same time for every front end."""
        raise NotImplementedError

    def quietest_fifth(self, speech: Speech) -> Speech:
        """The frames that hold the room more than the voice."""
        order = np.argsort(speech.frames[:, self.energy_column], kind="stable")
        return speech._replace(frames=speech.frames[order[: -(-len(order) // 5)]])


@dataclass(frozen=True)
class AudioFrontEnd(FrontEnd):
    """A front end that computes frames from samples."""

    reads_audio: ClassVar[bool] = True
    sample_rate: int = 8000
    normalize: str | None = None  # "level", "mean" or "variance" (which removes the mean too).

    def __post_init__(self) -> None:
        if self.normalize == "level" and self.energy_column is None:
            raise InputError(
                f"normalize: level needs an energy column, which {self.describe()} does not have. "
                "Use mean or variance."
            )

    def frames(self, samples: np.ndarray, name: str) -> np.ndarray:
        """Float32 of shape (frames, values), from mono samples at `sample_rate`."""
        raise NotImplementedError

    def extractor(self) -> Extractor:
        return lambda name, samples: self.normalized(self.frames(samples(self.sample_rate), name))

    @property
    def divisible(self) -> bool:
        return True

    def normalized(self, frames: np.ndarray) -> np.ndarray:
        """Take away these frames' level, their mean, or their mean and variance."""
        if self.normalize == "level":
            frames = frames.copy()
            energy = frames[:, self.energy_column]
            energy -= np.sort(energy)[len(energy) * 19 // 20]  # The peak may be a click.
        elif self.normalize:
            frames = frames - frames.mean(axis=0, dtype=float).astype(np.float32)
        if self.normalize == "variance":
            frames /= np.maximum(frames.std(axis=0, dtype=float), 1e-3).astype(np.float32)
        return np.ascontiguousarray(frames)

    def pieces(self, speech: Speech, seconds: float) -> list[Speech]:
        count = max(int(speech.seconds / seconds), 1)
        edges = np.arange(count + 1) * len(speech.frames) // count
        parts = (speech.frames[start : max(end, start + 1)] for start, end in pairwise(edges))
        return [
            speech._replace(frames=self.normalized(part), seconds=speech.seconds / count)
            for part in parts
        ]

    def _rate_and_normalisation(self) -> str:
        rate = f"{self.sample_rate / 1000:g} kHz"
        return f"{rate}, {self.normalize} normalised" if self.normalize else rate
