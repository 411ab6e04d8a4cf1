"""FUSED beside the baseline, and the ablation that chose it.

python benchmarks/accuracy.py test | development | ablation  SPEECHOCEAN_MANIFEST AN4_FOLDER

The last two use enrolment utterances only: their last third stands in for the test.
"""

import sys
from collections.abc import Iterator
from functools import partial
from itertools import groupby
from pathlib import Path

import numpy as np
import pandas as pd
import soundfile
from harness import SCRATCH, baseline, show, study, table, write_manifest

from voxmix import load_audio
from voxmix.corpus.origin import Origin
from voxmix.corpus.protocol import read_corpus
from voxmix.corpus.roles import assign_roles
from voxmix.corpus.utterance import ENROLL, TEST, Utterance
from voxmix.features.conditions import Degradation, middle
from voxmix.pipeline.config import resolve
from voxmix.seeds import random_stream
from voxmix.systems import built_in

RATE = 8000
CALL = Degradation(telephone=True)


def called(name: str, utterance: Utterance, samples: np.ndarray, line: str) -> Utterance:
    """Degraded audio is saved, so that the baseline hears the same."""
    path = SCRATCH / "corpora" / name / f"{Path(utterance.name).stem}.flac"
    path.parent.mkdir(parents=True, exist_ok=True)
    soundfile.write(path, CALL.apply(samples, RATE, random_stream(0, "condition", line)), RATE)
    return utterance._replace(path=str(path))


def heard(utterance: Utterance) -> np.ndarray:
    return load_audio(utterance.path, RATE)[0]


def many_calls(name: str, utterances: list[Utterance]) -> Path:
    return write_manifest(name, [called(name, each, heard(each), each.name) for each in utterances])


def short_calls(name: str, utterances: list[Utterance], same_line: bool) -> Path:
    """One enrolment recording of up to 30 s, and tests of 2 s."""
    calls = []
    for speaker, group in groupby(utterances, key=lambda each: each.speaker):
        own = list(group)
        enrolment = [each for each in own if each.split == ENROLL]
        joined = np.concatenate(list(map(heard, enrolment)))[: 30 * RATE]
        calls.append(called(name, enrolment[0], joined, speaker))
        calls += [
            called(name, each, middle(heard(each), 2 * RATE), speaker if same_line else each.name)
            for each in own
            if each.split == TEST
        ]
    return write_manifest(name, calls)


def corpora(speechocean: Path, an4: Path, development: bool) -> dict[str, Path]:
    def read(layout: str, path: Path) -> list[Utterance]:
        corpus = resolve({"name": "any", "corpus": {"layout": layout, "path": str(path)}})["corpus"]
        listed = read_corpus(Origin.of("corpus", corpus, "").listing)[0]
        [fold] = assign_roles(listed, [], [], corpus | {"folds": None, "seed": 0}).folds.values()
        sides = (each._replace(split=side) for side, own in fold._asdict().items() for each in own)
        utterances = sorted(sides, key=lambda each: each.speaker)
        return list(enrolment_only(utterances)) if development else utterances

    speech = read("manifest", speechocean)
    writers = {
        "speechocean762": partial(write_manifest, utterances=speech),
        "an4": partial(write_manifest, utterances=read("folders", an4)),
        "telephone": partial(many_calls, utterances=speech),
        "one-call": partial(short_calls, utterances=speech, same_line=True),
        "another-line": partial(short_calls, utterances=speech, same_line=False),
    }
    return {name: write(name + "-held" * development) for name, write in writers.items()}


def enrolment_only(utterances: list[Utterance]) -> Iterator[Utterance]:
    enrolment = (each for each in utterances if each.split == ENROLL)
    for _, group in groupby(enrolment, key=lambda each: each.speaker):
        if len(own := list(group)) >= 3:
            yield from (
                each._replace(split=TEST) if 3 * at // len(own) == 2 else each
                for at, each in enumerate(own)
            )


def variants() -> list[object]:
    streams = built_in()["FUSED"]["streams"]
    without = [
        {"name": f"without stream {at + 1}", "streams": streams[:at] + streams[at + 1 :]}
        for at in range(len(streams))
    ]
    alone = [
        {"name": f"stream {at + 1} alone", "streams": [each]} for at, each in enumerate(streams)
    ]
    raw = [
        each | {"robust": False, "weight": 0.1} if each.get("robust") else each for each in streams
    ]
    return [
        "ML",
        "UBM",
        "FUSED",
        *without,
        {"name": "without floored posteriors", "streams": raw},
        *alone,
    ]


def ablation(all_corpora: dict[str, Path]) -> None:
    columns = {}
    for name, manifest in all_corpora.items():
        study("ablation", manifest, systems=variants(), mixtures=[32], curve={"speakers": []})
        columns[name] = table("ablation", "systems").set_index("system").error_percent
    show(pd.DataFrame(columns).reset_index().to_dict("records"))


def against_baseline(all_corpora: dict[str, Path]) -> None:
    rows = []
    for name, manifest in all_corpora.items():
        best = min(baseline(manifest, 16, 32)[1].values())
        study(name, manifest, systems=["ML", "FUSED"], mixtures=[32])
        ml, fused = table(name, "systems").itertuples()
        rows.append(
            {"corpus": name, "tests": ml.trials, "baseline %": best, "ML %": ml.error_percent}
            | {"FUSED %": fused.error_percent, "FUSED / baseline": fused.error_percent / best}
            | {"calibration error %": fused.calibration_error_percent}
        )
    show(rows)


def main(which: str, speechocean: str, an4: str) -> None:
    measure = {"test": against_baseline, "development": against_baseline, "ablation": ablation}
    measure[which](corpora(Path(speechocean), Path(an4), development=which != "test"))


if __name__ == "__main__":
    main(*sys.argv[1:])
