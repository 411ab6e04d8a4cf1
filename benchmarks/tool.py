"""The enrol and identify tool: how fast it answers, and how well it rejects strangers.

python benchmarks/tool.py speed | strangers | strangers-on-enrolment  MANIFEST [SYSTEM]
"""

import sys
import time
from collections import defaultdict
from pathlib import Path

import numpy as np
import soundfile
from accuracy import enrolment_only
from harness import SCRATCH, command, show

from voxmix import Recognizer
from voxmix.corpus.manifest import read_manifest
from voxmix.corpus.utterance import ENROLL, TEST, Utterance

SETS = {2: 12, 3: 12, 10: 6, 25: 3}  # Speakers in a set, and sets drawn.
STRANGER_UTTERANCES = 200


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


def strangers(utterances: list[Utterance], system: str) -> None:
    enrolment = by_speaker(utterances, ENROLL)
    tests = by_speaker(utterances, TEST)
    rng = np.random.default_rng(0)
    names, rows = sorted(enrolment), []
    for sets in [
        *(
            [rng.choice(names, size, replace=False) for _ in range(count)]
            for size, count in SETS.items()
        ),
        [names[::2]],
    ]:
        rates = []
        for known in sets:
            recognizer = Recognizer.enroll({name: enrolment[name] for name in known}, system)
            own = [(name, path) for name in known for path in tests[name]]
            others = [path for name in names if name not in known for path in tests[name]]
            others = (
                others
                if len(sets) == 1
                else rng.choice(others, STRANGER_UTTERANCES, replace=False).tolist()
            )
            answers = recognizer.identify_many([path for _, path in own])
            right = np.mean(
                [answer.speaker == name for answer, (name, _) in zip(answers, own, strict=True)]
            )
            rates.append(
                [
                    np.mean(
                        [each.speaker is not None for each in recognizer.identify_many(others)]
                    ),
                    right,
                ]
            )
        accepted, named = 100 * np.array(rates).T
        rows.append(
            {"enrolled": len(sets[0]), "sets": len(sets), "strangers accepted %": accepted.mean()}
            | {"in the worst set %": accepted.max(), "known named rightly %": named.mean()}
        )
    show(rows)


def main(which: str, manifest: str, system: str = "FUSED") -> None:
    SCRATCH.mkdir(parents=True, exist_ok=True)
    utterances = read_manifest(Path(manifest).absolute())
    if which == "strangers-on-enrolment":
        utterances = list(enrolment_only(utterances))
    (speed if which == "speed" else strangers)(utterances, system)


if __name__ == "__main__":
    main(*sys.argv[1:])
