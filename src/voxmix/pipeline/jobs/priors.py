"""Estimate priors from enrolment frames, within every set of speakers on the curve."""

from collections.abc import Callable, Iterable
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np

from voxmix.evaluation.curves import speaker_sets
from voxmix.features.speech import strided
from voxmix.files import read_arrays, write_arrays
from voxmix.pipeline.store import read_fuzziness, read_records, read_speech
from voxmix.priors import Block, as_block, estimate, frame_stride
from voxmix.recognition.enrolment import join
from voxmix.recognition.scoring import frame_scorer
from voxmix.seeds import random_stream
from voxmix.settings import DEFAULT_FUZZINESS, Stream

IN_MEMORY_BYTES = 700e6  # Frame scores beyond this are streamed from disk.
_BLOCK_FRAMES = 16384


def _spilled(block: Block, path: Path) -> Callable[[], Block]:
    np.save(path, block[0])
    return partial(lambda frames: (np.load(path, mmap_mode="r"), frames), block[1])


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
    model = Stream.from_dict(stream).model
    bank, own = (
        frame_scorer(model, join([read_arrays(path) for path in models])),
        read_fuzziness(fuzziness, choice),
    )
    total = sum(
        each.frames for shards in speakers for path in shards for each in read_records(path)
    )
    stride = frame_stride(total, budget)
    spill = 4 * total / stride * len(speakers) > IN_MEMORY_BYTES
    with TemporaryDirectory(dir=Path(output).parent, prefix=".", suffix=".partial") as folder:
        blocks: list[list[Callable[[], Block]]] = [[] for _ in speakers]
        for index, shards in enumerate(speakers):
            frames = strided(read_speech(shards), stride)
            for start in range(0, len(frames), _BLOCK_FRAMES):
                block = as_block(bank.score(frames[start : start + _BLOCK_FRAMES]))
                blocks[index].append(
                    _spilled(block, Path(folder, f"{index}-{start}.npy"))
                    if spill
                    else partial(tuple, block)
                )  # type: ignore[arg-type]

        def within(members: np.ndarray, fuzziness: float | None) -> np.ndarray:
            def their_blocks() -> Iterable[Block]:
                return (load() for speaker in members for load in blocks[speaker])

            return estimate(their_blocks, members, fuzziness, random_stream(model.seed, "priors"))

        arrays = {}
        for size in curve["sizes"]:
            sets = speaker_sets(len(speakers), size, curve["shuffles"], curve["seed"])
            arrays[f"sets_{size}"] = np.array([within(members, own) for members in sets.members])
        # Both estimators over everyone let the report set each model against each rule.
        everyone, used = np.arange(len(speakers)), arrays[f"sets_{len(speakers)}"][0]
        arrays["probabilistic"] = within(everyone, None) if own else used
        arrays["fuzzy"] = (
            used
            if own
            else within(
                everyone,
                model.fuzziness if isinstance(model.fuzziness, float) else DEFAULT_FUZZINESS,
            )
        )
    write_arrays(output, arrays)
    print(f"Priors estimated from one frame in {stride}, at {len(curve['sizes'])} set sizes.")
