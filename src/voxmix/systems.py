"""From a system's name or definition, and a study's settings, to a complete `System`."""

from collections.abc import Mapping
from functools import cache
from pathlib import Path
from typing import Any

import yaml

from voxmix.errors import InputError
from voxmix.settings import DEFAULT_FUZZINESS, FrontEnd, Model, Stream, System

# The settings that each kind of model takes, with their defaults.
_KIND_SETTINGS: dict[str, dict[str, Any]] = {
    "gmm": {},
    "fuzzy": {"fuzziness": DEFAULT_FUZZINESS},
    "alpha": {"alpha": -4, "alpha_constant": True},
    "ubm": {"relevance": 16, "adapt": "means", "top_components": 5},
    "supervector": {"relevance": 16, "shrinkage": 1, "segment_frames": 150},
}
_COMMON_SETTINGS = ("components", "max_iter", "tol", "variance_floor", "seed")
_RULE_SETTINGS = ("prior_from", "prior_per")


@cache
def built_in() -> dict[str, dict[str, Any]]:
    return yaml.safe_load(Path(__file__).with_suffix(".yaml").read_text(encoding="utf-8"))


def define(entry: str | Mapping[str, Any]) -> dict[str, Any]:
    """A built-in name's definition, or the user's own with the one it is `like` filled in."""
    if not isinstance(entry, str):
        return _override(define(entry["like"]) if "like" in entry else {}, entry)
    name = entry.upper().replace(" ", "-").replace("_", "-")
    if name not in built_in():
        raise InputError(f"systems: {entry!r} is not one of {', '.join(built_in())}.")
    return {"name": name, **built_in()[name]}


def build(definition: Mapping[str, Any], study: Mapping[str, Any]) -> System:
    """A stream's own settings win over its system's, and those over the study's."""
    shared = _override(study, definition)
    streams = tuple(_stream(_override(shared, own)) for own in definition.get("streams", [{}]))
    prior = None if shared.get("prior") == "none" else shared.get("prior")
    return System(
        definition["name"],
        streams,
        prior,
        prior_fuzziness=(_KIND_SETTINGS["fuzzy"] | shared)["fuzziness"]
        if prior == "fuzzy"
        else None,
        # Other scores than one summed log-likelihood have no scale until one is fitted.
        calibrated=shared.get("calibrated", False)
        or shared.get("prior_from") == "traffic"
        or len(streams) > 1
        or streams[0].robust
        or streams[0].model.kind == "supervector",
        **{name: shared[name] for name in _RULE_SETTINGS if name in shared and prior},
    )


def _override(general: Mapping[str, Any], own: Mapping[str, Any]) -> dict[str, Any]:
    return {**general, **own, "features": general.get("features", {}) | own.get("features", {})}


def _stream(settings: Mapping[str, Any]) -> Stream:
    kind = settings.get("model", "gmm")
    names = (*_COMMON_SETTINGS, *_KIND_SETTINGS[kind])
    model = _KIND_SETTINGS[kind] | {name: settings[name] for name in names if name in settings}
    features: dict[str, Any] = {
        name: None if value == "none" else value for name, value in settings["features"].items()
    }
    front_end = FrontEnd(**features)
    if front_end.cepstra >= front_end.filters:
        raise InputError("features.cepstra must be less than features.filters.")
    if (
        not front_end.low_hz
        < (front_end.high_hz or front_end.sample_rate / 2)
        <= front_end.sample_rate / 2
    ):
        raise InputError(
            "features.low_hz must be under high_hz, and that at most half the sample_rate."
        )
    return Stream(
        front_end, Model(kind, **model), settings.get("weight", 1.0), settings.get("robust", False)
    )
