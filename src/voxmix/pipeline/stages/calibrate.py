"""Set a system's weights, scale and thresholds for its enrolled speakers."""

from typing import Any

from voxmix.files import Arrays, write_json
from voxmix.pipeline.scored import read_scores, read_streams
from voxmix.recognition.decision import Confidence
from voxmix.recognition.system import System


def run(
    system: dict[str, Any], scores: list[str], streams: list[dict[str, Any]], output: str
) -> None:
    """A system takes held-out `scores`, or the `models` that each of `streams` names, or both."""
    settings, arrays, trials = System.from_dict(system), list[Arrays](), None
    if streams:
        settings, speakers, arrays = read_streams(settings, streams)
    if scores:
        held = read_scores(scores, len(settings.streams))
        speakers, trials = held.enrolled, (held.scores, held.truth)
    write_json(output, Confidence.fit(settings, speakers, arrays, trials).to_dict())
    print(f"Calibrated for {len(speakers)} speakers.")
