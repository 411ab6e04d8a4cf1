"""FUSED beside the baseline, and the ablation that chose it.

python benchmarks/accuracy.py test | ablation  SPEECHOCEAN_MANIFEST AN4_FOLDER

The ablation uses enrolment utterances only: their last third stands in for the test.
"""

import sys
from collections.abc import Iterator
from itertools import groupby
from pathlib import Path

import pandas as pd
from harness import baseline, show, study, table, write_manifest

from voxmix.corpus.protocol import read_corpus
from voxmix.corpus.utterance import ENROLL, TEST, Utterance
from voxmix.features.conditions import Degradation
from voxmix.pipeline.config import resolve
from voxmix.systems import built_in

CALL = Degradation(telephone=True)


def corpora(speechocean: Path, an4: Path) -> dict[str, tuple[list[Utterance], Degradation | None]]:
    def read(layout: str, path: Path) -> list[Utterance]:
        return read_corpus(
            path, resolve({"name": "any", "corpus": {"layout": layout}})["corpus"], seed=0
        )[0]

    first, second = read("manifest", speechocean), read("folders", an4)
    return {"speechocean762": (first, None), "an4": (second, None), "telephone": (first, CALL)}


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


def ablation(all_corpora: dict) -> None:
    columns = {}
    for name, (utterances, degradation) in all_corpora.items():
        manifest = write_manifest(f"{name}-held", list(enrolment_only(utterances)), degradation)
        study("ablation", manifest, systems=variants(), mixtures=[32], curve={"speakers": []})
        columns[name] = table("ablation", "systems").set_index("system").error_percent
    show(pd.DataFrame(columns).reset_index().to_dict("records"))


def test(all_corpora: dict) -> None:
    rows = []
    for name, (utterances, degradation) in all_corpora.items():
        manifest = write_manifest(name, utterances, degradation)
        best = min(baseline(manifest, 16, 32)[1].values())
        study(name, manifest, fresh=False, systems=["ML", "FUSED"], mixtures=[32])
        ml, fused = table(name, "systems").itertuples()
        rows.append(
            {"corpus": name, "tests": ml.trials, "baseline %": best, "ML %": ml.error_percent}
            | {"FUSED %": fused.error_percent, "FUSED / baseline": fused.error_percent / best}
            | {"calibration error %": fused.calibration_error_percent}
        )
    show(rows)


if __name__ == "__main__":
    {"test": test, "ablation": ablation}[sys.argv[1]](corpora(*map(Path, sys.argv[2:])))
