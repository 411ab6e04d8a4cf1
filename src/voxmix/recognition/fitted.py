"""What was fitted on development speakers. `scripts/refit` writes the file."""

from collections.abc import Sequence
from functools import cache
from pathlib import Path
from statistics import NormalDist
from typing import Any

import numpy as np

from voxmix.files import read_json

FILE = Path(__file__).with_name("fitted.json")
RATES = (0.001, 0.003, 0.01, 0.02, 0.05, 0.1, 0.2, 0.35, 0.5, 0.75, 0.9)  # Of false accepts.


@cache
def fitted() -> dict[str, Any]:
    return read_json(FILE)


def at_rate(values: Sequence[float], rate: float) -> float:
    """Between the values that were measured at `RATES`, evenly on the normal's scale."""
    normal = NormalDist().inv_cdf
    return float(np.interp(normal(rate), list(map(normal, RATES)), values))
