"""How training went, and which speakers are confused."""

from collections import Counter
from typing import Any

import numpy as np

from voxmix.files import read_json, write_json
from voxmix.models.alpha import model_divergence
from voxmix.pipeline.store import read_models
from voxmix.recognition.enrolment import densities
from voxmix.seeds import random_stream

PAIRS = 10
_ALPHA = 0  # The one symmetric α-divergence, WLW (9). It runs from 0 to 4.


def run(
    output: str,
    streams: list[dict[str, Any]],
    models: list[str],
    evaluation: str,
    enrolled: list[str],
) -> None:
    training = [
        _training(**each)
        for each in streams
        if each["stream"]["model"]["kind"] in ("gmm", "fuzzy", "alpha")
    ]
    result = read_json(evaluation)
    pairs = zip(result["truth"], result["decided"], strict=True)
    mistakes = Counter(
        (min(pair), max(pair)) for pair in pairs if pair[0] >= 0 and pair[0] != pair[1]
    )
    speakers = densities(read_models(models)) if models else []
    rng = random_stream("pairs")

    def divergence(one: int, other: int) -> float | None:
        return model_divergence(speakers[one], speakers[other], _ALPHA, rng) if speakers else None

    anyone = [divergence(*rng.choice(len(enrolled), 2, replace=False)) for _ in range(2 * PAIRS)]
    typical = float(np.median(np.array(anyone))) if speakers else None
    confusions = [
        {
            "speaker": enrolled[one],
            "other": enrolled[other],
            "errors": count,
            "divergence": divergence(one, other),
            "typical_divergence": typical,
        }
        for (one, other), count in mistakes.most_common(PAIRS)
    ]
    write_json(output, {"training": training, "confusions": confusions})
    print(f"{len(mistakes)} pairs of speakers were confused.")


def _training(
    system: str, mixtures: int, stream: dict[str, Any], models: list[str]
) -> dict[str, Any]:
    arrays = read_models(models, "iterations", "converged", "floored_share", "log_constant_error")
    kind = stream["model"]["kind"]
    return {
        "system": system,
        "mixtures": mixtures,
        "model": kind,
        "median_iterations": float(np.median(arrays["iterations"])),
        "converged_percent": 100 * float(arrays["converged"].mean()),
        "floored_percent": 100 * float(arrays["floored_share"].mean()) if kind == "fuzzy" else None,
        "largest_constant_error": float(arrays["log_constant_error"].max())
        if kind == "alpha"
        else None,
    }
