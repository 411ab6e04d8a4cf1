"""Priors from enrolment frames, within any set of the enrolled speakers."""

from collections.abc import Iterator
from functools import partial
from tempfile import TemporaryFile

import numpy as np

from voxmix.features.speech import Speech, joined
from voxmix.files import Arrays
from voxmix.models.density import padded
from voxmix.priors import Block, as_block, estimate
from voxmix.seeds import random_stream
from voxmix.speaker_models.base import SpeakerModel, Speakers

FRAME_BUDGET = 100_000  # Enrolment frames, over all speakers, that an estimate uses by default.
IN_MEMORY_BYTES = 700e6  # Frame scores beyond this go to disk.
_BLOCK_FRAMES = 16384


class PriorEstimator:
    """Scores each speaker's frames under every model once, for any number of estimates."""

    def __init__(
        self,
        model: SpeakerModel,
        arrays: Arrays,
        speakers: Speakers,
        total_frames: int,
        budget: int | None = FRAME_BUDGET,
        scratch: str | None = None,
    ) -> None:
        # One stride for all speakers keeps their proportions.
        stride = max(total_frames // budget, 1) if budget else 1
        fits = 4 * total_frames / stride * len(speakers) <= IN_MEMORY_BYTES
        self._file = None if fits else TemporaryFile(dir=scratch)  # noqa: SIM115 - It has no name.
        self._seed, self._count = getattr(model, "seed", 0), len(speakers)
        self._blocks: list[list[tuple[np.ndarray | int, int]]] = []
        score = model.frame_scorer(arrays)
        for name, recordings in speakers.items():
            frames = joined(recordings)[::stride]
            parts = np.split(frames, range(_BLOCK_FRAMES, len(frames), _BLOCK_FRAMES))
            speech = (Speech(part, 0, name=f"the enrolment of {name!r}") for part in parts)
            self._blocks.append([self._stored(as_block(score(each))) for each in speech])

    def within(self, members: np.ndarray, fuzziness: float | None) -> np.ndarray:
        rng = random_stream(self._seed, "priors")
        return estimate(partial(self._blocks_of, members), members, fuzziness, rng)

    def _stored(self, block: Block) -> tuple[np.ndarray | int, int]:
        """The block, or its place in the file."""
        if self._file is None:
            return block
        offset = self._file.tell()
        block[0].tofile(self._file)
        return offset, block[1]

    def _blocks_of(self, members: np.ndarray) -> Iterator[Block]:
        for scores, frames in (block for speaker in members for block in self._blocks[speaker]):
            if isinstance(scores, int):
                assert self._file
                shape = (self._count, padded(frames))
                scores = np.memmap(self._file, np.float32, "r", scores, shape)
            yield scores, frames
