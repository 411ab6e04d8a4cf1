"""Fit a system's weights, scale and thresholds on held-out enrolment trials."""

from typing import Any

from voxmix.files import write_json
from voxmix.pipeline.scored import read_scores
from voxmix.recognition.decision import Confidence
from voxmix.recognition.system import System


def run(system: dict[str, Any], scores: list[str], output: str) -> None:
    settings = System.from_dict(system)
    held = read_scores(scores, len(settings.streams))
    write_json(output, Confidence.fit(settings, held.scores, held.truth, held.enrolled).to_dict())
    print(f"Calibrated on {len(held.truth)} held-out trials.")
