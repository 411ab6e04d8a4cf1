"""Identification in another session, beside the script and the encoder's plain cosine.

python benchmarks/sessions.py FOLDER ENCODER [development]

FOLDER holds other-session.csv and same-session.csv: manifests with a column `half`.
"""

import sys
from functools import cache, partial
from pathlib import Path

import numpy as np
import pandas as pd
import soundfile
import soxr
from harness import SCRATCH, baseline, show, write_manifest

from voxmix import Recognizer, load_audio
from voxmix.corpus.manifest import read_manifest
from voxmix.corpus.utterance import ENROLL, TEST, Utterance
from voxmix.features.conditions import Degradation
from voxmix.models.backends import unit
from voxmix.neural.network import network
from voxmix.seeds import random_stream
from voxmix.tool.training import in_parallel

RATE = 16000
CASES = {
    "other sessions": ("other-session.csv", Degradation()),
    "cut to 1.5 s": ("other-session.csv", Degradation(seconds=1.5)),
    "telephone": ("other-session.csv", Degradation(telephone=True)),
    "room": ("other-session.csv", Degradation(room=True)),
    "same session": ("same-session.csv", Degradation()),
}


@cache
def heard(utterance: Utterance, degradation: Degradation) -> np.ndarray:
    rng = random_stream(0, "condition", utterance.name)
    return degradation.apply(load_audio(utterance.path, RATE)[0], RATE, rng)


def side(manifest: Path, half: str, split: str) -> list[Utterance]:
    rows = read_manifest(manifest)
    return [each for each in rows if each.split == split and ("half", half) in each.columns]


def script_error(clips: dict[Utterance, np.ndarray]) -> float:
    """The script takes 8 kHz files."""
    (folder := SCRATCH / "corpora/sessions").mkdir(parents=True, exist_ok=True)
    saved = [each._replace(path=str(folder / f"{at}.wav")) for at, each in enumerate(clips)]
    for each, samples in zip(saved, clips.values(), strict=True):
        soundfile.write(each.path, soxr.resample(samples, RATE, 8000), 8000, "FLOAT")
    return min(baseline(write_manifest("sessions", saved), 16, 32)[1].values())


def embedded(encoder: str, clips: list[np.ndarray]) -> np.ndarray:
    work = [partial(network(encoder).embed, clip) for clip in clips]
    return np.array(list(in_parallel(work, "", progress=False)))


def with_strangers(recognizer: Recognizer, tests: list[Utterance]) -> dict[str, object]:
    named = np.array(
        [each.speaker or "" for each in recognizer.identify_many([each.path for each in tests])]
    )
    truth = np.array([each.speaker for each in tests])
    known = np.isin(truth, recognizer.speakers)
    return {
        "half enrolled": recognizer.system,
        "known named %": 100 * np.mean((named == truth)[known]),
        "strangers accepted %": 100 * np.mean(named[~known] != ""),
    }


def main(folder: str, encoder: str, half: str = "evaluation") -> None:
    enrolment = {
        each: heard(each, Degradation())
        for each in side(Path(folder, "other-session.csv"), half, ENROLL)
    }
    recordings: dict[str, list[str]] = {}
    for each in enrolment:
        recordings.setdefault(each.speaker, []).append(each.path)
    systems: dict[str, dict] = {"FUSED": {}, "NEURAL": {"encoder": encoder}}
    recognizers = {
        name: Recognizer.enroll(recordings, name, **options) for name, options in systems.items()
    }
    vectors = pd.DataFrame(embedded(encoder, list(enrolment.values())))
    means = vectors.groupby([each.speaker for each in enrolment]).mean()
    rows = []
    for case, (manifest, degradation) in CASES.items():
        tests = {
            each: heard(each, degradation) for each in side(Path(folder, manifest), half, TEST)
        }
        truth, clips = np.array([each.speaker for each in tests]), list(tests.values())
        nearest = means.index[(embedded(encoder, clips) @ unit(means.to_numpy()).T).argmax(axis=1)]
        row = {"case": case, "tests": len(tests), "script %": script_error(enrolment | tests)}
        row["plain cosine %"] = 100 * np.mean(nearest != truth)
        for name, recognizer in recognizers.items():
            answers = recognizer.identify_many([(clip, RATE) for clip in clips], closed_set=True)
            row[f"{name} %"] = 100 * np.mean([each.speaker for each in answers] != truth)
            row[f"{name} expects %"] = 100 * np.mean(
                [1 - each.candidates[0].probability for each in answers]
            )
        rows.append(row)
    show(rows)
    tests = side(Path(folder, "other-session.csv"), half, TEST)
    known = dict(list(recordings.items())[::2])
    show(
        [
            with_strangers(Recognizer.enroll(known, name, **options), tests)
            for name, options in systems.items()
        ]
    )


if __name__ == "__main__":
    main(*sys.argv[1:])
