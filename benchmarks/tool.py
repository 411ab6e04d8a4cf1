"""The enrol and identify tool: how fast it answers.

python benchmarks/tool.py MANIFEST [SYSTEM]

HYBRID takes its encoder from VOXMIX_ENCODER or the hub.
"""

import sys
import time
from collections import defaultdict
from pathlib import Path

import numpy as np
import soundfile
from harness import SCRATCH, command, show

from voxmix import Recognizer
from voxmix.corpus.manifest import read_manifest
from voxmix.corpus.utterance import ENROLL, TEST, Utterance


def by_speaker(utterances: list[Utterance], split: str) -> dict[str, list[str]]:
    paths = defaultdict(list)
    for each in utterances:
        if each.split == split:
            paths[each.speaker].append(each.path)
    return paths


def speed(utterances: list[Utterance], system: str) -> None:
    model, tests = SCRATCH / "tool.voxmix", [each.path for each in utterances if each.split == TEST]
    start = time.perf_counter()
    Recognizer.enroll(by_speaker(utterances, ENROLL), system).save(model)
    enrolling = time.perf_counter() - start
    clip = min(tests, key=lambda path: abs(soundfile.info(path).duration - 4))
    identify = [sys.executable, "-m", "voxmix", "identify", "--model", model]
    here = str(Path(__file__).parent)
    first_mfcc = (
        f"import sys; sys.path.append({here!r}); import baseline; baseline.file_features({clip!r})"
    )
    ours, theirs = np.min(
        [
            [command(each)[0] for each in ([*identify, clip], [sys.executable, "-c", first_mfcc])]
            for _ in range(5)
        ],
        axis=0,
    )
    row = {
        "system": system,
        "enrol s": enrolling,
        "model MB": model.stat().st_size / 1e6,
        "identify one s": ours,
    }
    show(
        [
            row
            | {
                "baseline's first MFCC s": theirs,
                "files a second": len(tests) / command([*identify, *tests])[0],
            }
        ]
    )


def main(manifest: str, system: str = "HYBRID") -> None:
    SCRATCH.mkdir(parents=True, exist_ok=True)
    speed(read_manifest(Path(manifest).absolute()), system)


if __name__ == "__main__":
    main(*sys.argv[1:])
