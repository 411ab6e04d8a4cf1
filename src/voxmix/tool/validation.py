"""Refusing a model file whose contents are impossible. Each check raises ValueError."""

from contextlib import suppress
from dataclasses import fields
from typing import get_args, get_type_hints

import numpy as np

from voxmix.errors import InputError
from voxmix.features.speech import SEGMENTS
from voxmix.files import Arrays, check_arrays
from voxmix.recognition.calibration import Scores
from voxmix.recognition.decision import Confidence, Evidence
from voxmix.recognition.strangers import check_rate
from voxmix.recognition.system import System
from voxmix.settings import Kind

_MOST_STREAMS = 100
# As wide as a study's schema allows. Any other number must only be finite.
_RANGES = {
    "sample_rate": (7000, 96_000),
    "window_ms": (5, 256),
    "step_ms": (1, 100),
    "filters": (2, 256),
    "cepstra": (1, 255),
    "low_hz": (0, 48_000),
    "preemphasis": (0, 1),
    "vad_db": (1e-9, 1e9),
    "pause_ms": (0, 60_000),
    "components": (1, 4096),
    "max_iter": (1, 1e9),
    "variance_floor": (1e-8, 1e9),
    "relevance": (1e-9, 1e9),
    "top_components": (1, 1e9),
    "shrinkage": (0.01, 1e9),
    "segment_frames": (10, 1e9),
    "rank": (1, 1000),
    "examples": (1, 400),
    "fuzziness": (1 + 1e-9, 5),
    "alpha": (-100, 0.999),
    "piece_seconds": (0.05, 1e9),
    "seed": (0, np.inf),
}


def check_system(system: System) -> None:
    if not isinstance(system.name, str) or not 0 < len(system.streams) <= _MOST_STREAMS:
        raise ValueError("system")
    for part in system.parts:
        _check_settings(part)
    for stream in system.streams:
        if not stream.weight > 0 or stream.model.takes_versions != (
            stream.front_end.unit == SEGMENTS
        ):
            raise ValueError("stream")


def _check_settings(part: Kind) -> None:
    hints = get_type_hints(type(part))
    for name in (field.name for field in fields(part) if field.compare):
        value, allowed = getattr(part, name), get_args(hints[name]) or (hints[name],)
        if value is None or isinstance(value, str | bool | dict):
            is_right = type(value) in allowed or (value is None and name == "fuzziness")
            is_right = is_right or (name == "options" and isinstance(value, dict))
        else:
            low, high = _RANGES.get(name, (-1e9, 1e9))
            is_number = type(value) in allowed or float in allowed or name in ("alpha", "fuzziness")
            is_right = is_number and low <= value <= high
        if not is_right:
            raise ValueError(name)


def check_speakers(speakers: object) -> None:
    if not isinstance(speakers, list) or not all(isinstance(name, str) for name in speakers):
        raise ValueError("speakers")
    if not 0 < len(speakers) == len(set(speakers)):
        raise ValueError("speakers")


def check_models(system: System, arrays: list[Arrays], speakers: int) -> None:
    for stream, own in zip(system.streams, arrays, strict=True):
        shapes = stream.front_end.values and stream.model.shapes(speakers, stream.front_end.values)
        if not shapes:
            raise ValueError("a model file cannot hold this stream")
        check_arrays(own, shapes)


def check_decision(
    system: System, speakers: list[str], confidence: Confidence, priors: object, false_accept: float
) -> None:
    """Answer one imagined recording. Whatever is short or absurd then fails, or gives NaN."""
    check_rate(false_accept)
    shares = None if priors is None else np.array(priors, float)
    if system.rule.adds_priors and (
        shares is None or shares.shape != (len(speakers),) or not shares.min() >= 0
    ):
        raise ValueError("priors")
    streams = [np.linspace(0.1, 0.5, len(speakers), dtype=np.float32)[None]] * len(system.streams)
    scores = Scores(streams, np.array([100]), np.array([1.0]), np.array([""]))
    evidence = Evidence(system, scores, speakers, confidence)
    with np.errstate(all="ignore"):
        probabilities = evidence.probabilities(system.rule.discriminants(evidence.contest(shares)))
        normalized = evidence.normalized_scores()
    fits = probabilities.shape == normalized.shape == (1, len(speakers))
    if not (fits and probabilities.min() >= 0 and np.isfinite(normalized + probabilities).all()):
        raise ValueError("confidence")
    with suppress(InputError):  # Too little enrolment for a threshold is no damage.
        if not np.isfinite(confidence.scale.threshold(false_accept)):
            raise ValueError("threshold")
