"""The speakers who are taken for each other, and how far apart their models are."""

from collections import Counter
from typing import Any

import numpy as np

from voxmix.seeds import random_stream

PAIRS = 10
_ALPHA = 0  # The one symmetric α-divergence, WLW (9). It runs from 0 to 4.
Row = dict[str, Any]


def most_confused(speakers: np.ndarray, decided: np.ndarray, known: np.ndarray) -> list[Row]:
    wrong = known & (speakers != decided)
    pairs = zip(speakers[wrong].tolist(), decided[wrong].tolist(), strict=True)
    mistakes = Counter((min(pair), max(pair)) for pair in pairs).most_common(PAIRS)
    return [{"speaker": one, "other": other, "errors": count} for (one, other), count in mistakes]


def with_divergences(rows: list[Row], densities: dict[str, Any]) -> list[Row]:
    from voxmix.models.alpha import model_divergence  # Compiled code, which no other part needs.

    rng, names = random_stream("pairs"), list(densities)

    def divergence(one: str, other: str) -> float:
        return model_divergence(densities[one], densities[other], _ALPHA, rng)

    anyone = [divergence(*rng.choice(names, 2, replace=False)) for _ in range(2 * PAIRS)]
    typical = {"typical_divergence": float(np.median(anyone))}
    return [
        row | {"divergence": divergence(row["speaker"], row["other"])} | typical for row in rows
    ]
