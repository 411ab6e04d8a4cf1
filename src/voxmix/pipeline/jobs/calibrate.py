"""Fit a system's weights, scale and thresholds on held-out enrolment trials."""

from typing import Any

from voxmix.files import write_json
from voxmix.pipeline.store import read_scores
from voxmix.recognition.decision import Confidence
from voxmix.settings import System


def run(output: str, system: dict[str, Any], scores: list[list[str]], enrolled: list[str]) -> None:
    held = read_scores(scores, enrolled)
    write_json(output, Confidence.fit(System.from_dict(system), held.scores, held.truth).to_dict())
    print(f"Calibrated on {len(held.truth)} held-out trials.")
