"""Estimate priors from enrolment frames, within every set of speakers on the curve."""

from collections.abc import Iterator
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np

from voxmix.evaluation.curves import speaker_sets
from voxmix.features.speech import strided
from voxmix.files import write_arrays
from voxmix.pipeline.store import read_fuzziness, read_models, read_records, read_speech
from voxmix.priors import Block, as_block, estimate, frame_stride
from voxmix.recognition.scoring import frame_scorer
from voxmix.seeds import random_stream
from voxmix.settings import DEFAULT_FUZZINESS, Stream

IN_MEMORY_BYTES = 700e6  # Frame scores beyond this are streamed from disk.
_BLOCK_FRAMES = 16384


class _FrameScores:
    """Each speaker's blocks of scores: in memory, or in files if given a folder."""

    def __init__(self, speakers: int, folder: Path | None) -> None:
        self._folder = folder
        self._blocks: list[list[tuple[np.ndarray | Path, int]]] = [[] for _ in range(speakers)]

    def add(self, speaker: int, block: Block) -> None:
        if self._folder is None:
            self._blocks[speaker].append(block)
        else:
            path = self._folder / f"{speaker}-{len(self._blocks[speaker])}.npy"
            np.save(path, block[0])
            self._blocks[speaker].append((path, block[1]))

    def of(self, members: np.ndarray) -> Iterator[Block]:
        for scores, frames in (block for speaker in members for block in self._blocks[speaker]):
            yield np.load(scores, mmap_mode="r") if isinstance(scores, Path) else scores, frames


def run(
    output: str,
    stream: dict[str, Any],
    models: list[str],
    speakers: list[list[str]],
    budget: int | None,
    fuzziness: Any,
    choice: str | None,
    curve: dict[str, Any],
) -> None:
    model, own = Stream.from_dict(stream).model, read_fuzziness(fuzziness, choice)
    bank, count = frame_scorer(model, read_models(models)), len(speakers)
    total = sum(
        each.frames for shards in speakers for path in shards for each in read_records(path)
    )
    stride = frame_stride(total, budget)
    with TemporaryDirectory(dir=Path(output).parent, prefix=".", suffix=".partial") as folder:
        fits = 4 * total / stride * count <= IN_MEMORY_BYTES
        scores = _FrameScores(count, None if fits else Path(folder))
        for speaker, shards in enumerate(speakers):
            frames = strided(read_speech(shards), stride)
            for start in range(0, len(frames), _BLOCK_FRAMES):
                scores.add(speaker, as_block(bank.score(frames[start : start + _BLOCK_FRAMES])))

        def within(members: np.ndarray, fuzziness: float | None) -> np.ndarray:
            rng = random_stream(model.seed, "priors")
            return estimate(partial(scores.of, members), members, fuzziness, rng)

        arrays = {}
        for size in curve["sizes"]:
            sets = speaker_sets(count, size, curve["shuffles"], curve["seed"])
            arrays[f"sets_{size}"] = np.array([within(members, own) for members in sets.members])
        # Both estimators over everyone let the report set each model against each rule.
        everyone, used = np.arange(count), arrays[f"sets_{count}"][0]
        arrays["probabilistic"] = within(everyone, None) if own else used
        arrays["fuzzy"] = used if own else within(everyone, DEFAULT_FUZZINESS)
    write_arrays(output, arrays)
    print(f"Priors estimated from one frame in {stride}, at {len(curve['sizes'])} set sizes.")
