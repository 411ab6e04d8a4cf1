"""Reading the model files of earlier releases."""

from statistics import NormalDist
from typing import Any

from voxmix.recognition.fitted import RATES
from voxmix.speaker_models import MODELS

_BACKGROUND_ITERATIONS = 20


def from_version_1(header: dict[str, Any]) -> dict[str, Any]:
    """Version 1 had one set of settings for every kind. Its arrays need no change."""
    old = header["system"]
    system = {
        "name": old["name"],
        "streams": [_stream(stream) for stream in old["streams"]],
        "rule": _rule(old),
        "calibrated": old["calibrated"],
    }
    confidence = {
        "calibration": header["confidence"]["calibration"],
        "thresholds": header["confidence"]["rehearsal"] | {"floors": _floors(header["speakers"])},
        "after_rule": None,
    }
    recordings = header["recordings"] and [
        [*start, "", frames] for *start, frames in header["recordings"]
    ]
    changed = {"system": system, "confidence": confidence, "recordings": recordings}
    return header | changed | {"from_version_1": True}


def _floors(speakers: list[str]) -> list[float]:
    """The least thresholds, which version 1 left to a formula."""
    quantile = NormalDist(1.5, 1).inv_cdf
    return [(0.68 + 0.35 / len(speakers)) * quantile(1 - rate) / quantile(0.95) for rate in RATES]


def _stream(old: dict[str, Any]) -> dict[str, Any]:
    settings = {**old["model"], "robust": old["robust"]}
    names = {"kind", *MODELS[settings["kind"]].setting_names()}
    model = {name: value for name, value in settings.items() if name in names}
    if model["kind"] in ("ubm", "supervector"):
        model["max_iter"] = min(model["max_iter"], _BACKGROUND_ITERATIONS)
    return {
        "front_end": {**old["front_end"], "kind": "htk", "raw": True},
        "model": model,
        "weight": old["weight"],
    }


def _rule(old: dict[str, Any]) -> dict[str, Any]:
    if old["prior"] == "known":
        return {"kind": "known", "prior_per": old["prior_per"]}
    if old["prior"] is None or old["prior_from"] == "traffic":
        return {"kind": "ml"}
    return {"kind": "enrolment", "prior_per": old["prior_per"], "fuzziness": old["prior_fuzziness"]}
