"""A recording's frames, and parts of them."""

from collections.abc import Sequence
from itertools import pairwise
from typing import NamedTuple

import numpy as np
import xxhash

from voxmix.settings import FrontEnd


class Speech(NamedTuple):
    """One recording's frames. `seconds` and `session` are the same for every front end."""

    frames: np.ndarray
    seconds: float
    session: str = ""

    def fingerprint(self) -> str:
        """The same for copies of a recording, also after a model file has rounded the frames."""
        return xxhash.xxh3_64_hexdigest(self.frames.astype(np.float16).tobytes())


def normalized(frames: np.ndarray, front_end: FrontEnd) -> np.ndarray:
    """Take away these frames' level, their mean, or their mean and variance."""
    if front_end.normalize == "level":
        frames = frames.copy()
        energy = frames[:, front_end.cepstra]
        energy -= np.sort(energy)[len(energy) * 19 // 20]  # Not the peak, which may be a click.
    elif front_end.normalize:
        frames = frames - frames.mean(axis=0, dtype=float).astype(np.float32)
    if front_end.normalize == "variance":
        frames /= np.maximum(frames.std(axis=0, dtype=float), 1e-3).astype(np.float32)
    return np.ascontiguousarray(frames)


def quietest_fifth(frames: np.ndarray, front_end: FrontEnd) -> np.ndarray:
    """The frames that hold the room more than the voice."""
    order = np.argsort(frames[:, front_end.cepstra], kind="stable")
    return frames[order[: -(-len(frames) // 5)]]


def pieces(speech: Speech, seconds: float, front_end: FrontEnd) -> list[Speech]:
    """Equal parts of at least `seconds`, which cover the same time for every front end."""
    count = max(int(speech.seconds / seconds), 1)
    edges = np.arange(count + 1) * len(speech.frames) // count
    parts = (speech.frames[start : max(end, start + 1)] for start, end in pairwise(edges))
    return [Speech(normalized(part, front_end), speech.seconds / count) for part in parts]


def strided(recordings: Sequence[Speech], stride: int) -> np.ndarray:
    """Every `stride`-th frame of the recordings, end to end."""
    return np.concatenate([each.frames for each in recordings])[::stride]
