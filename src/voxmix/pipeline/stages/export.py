"""Save one system as a model file for `voxmix identify` and `voxmix verify`."""

from dataclasses import replace
from pathlib import Path
from typing import Any

from voxmix.corpus.manifest import read_priors
from voxmix.files import read_arrays, read_json
from voxmix.pipeline.scored import read_streams
from voxmix.pipeline.store import decided
from voxmix.recognition.decision import Confidence
from voxmix.recognition.rules import known_priors
from voxmix.recognition.system import System
from voxmix.tool.modelfile import Trained, write_model


def run(
    system: dict[str, Any],
    streams: list[dict[str, Any]],
    choice: str | None,
    calibration: str,
    estimated: str | None,
    known: str | None,
    false_accept: float,
    output: str,
) -> None:
    """Each of `streams` names the files `models`, `shared` and `choice`."""
    settings, speakers, arrays = read_streams(System.from_dict(system), streams)
    rule = decided(settings.rule, choice).for_one_recording()
    priors = None
    if estimated:
        priors = read_arrays(estimated)[f"sets_{len(speakers)}"][0].tolist()
    elif known:
        priors = known_priors(read_priors(Path(known)), speakers).tolist()
    confidence = Confidence.from_dict(read_json(calibration))
    settings = replace(settings, rule=rule).pinned()
    write_model(output, Trained(settings, speakers, arrays, confidence, priors, false_accept), None)
    print(f"Saved {settings.name} with {len(speakers)} speakers.")
