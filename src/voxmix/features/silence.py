"""Taking out what a recorder or an editor added: digital silence, and a constant offset."""

import numpy as np
from numba import types

from voxmix.features.activity import SILENCE
from voxmix.simd import filled, given, kernel

_LEAST_MS = 20  # Even a quiet room moves by more than a step in this time.


def without_silence(samples: np.ndarray, sample_rate: int) -> np.ndarray:
    """Float32 with a mean of zero. A clip that is nothing but silence is kept whole."""
    samples = np.ascontiguousarray(samples, np.float32)
    sound = np.empty_like(samples)
    sound = sound[: _drop_still_runs(samples, sample_rate * _LEAST_MS // 1000, sound)]
    if not len(sound):
        sound = samples.copy()
    sound -= sound.mean()
    return sound


@kernel(given(1), types.intp, filled(1))
def _drop_still_runs(samples: np.ndarray, least: int, sound: np.ndarray) -> int:
    """Copy all but the runs of `least` samples that stay within dither, and count what is left."""
    kept, copied, probe = 0, 0, 0
    while probe < len(samples):
        low = high = samples[probe]
        start, end = probe, probe + 1
        while end < len(samples) and max(high, samples[end]) - min(low, samples[end]) < 2 * SILENCE:
            low, high = min(low, samples[end]), max(high, samples[end])
            end += 1
        while start > copied and low <= samples[start - 1] <= high:
            start -= 1
        if end - start >= least:
            for at in range(start - copied):
                sound[kept + at] = samples[copied + at]
            kept, copied = kept + start - copied, end
        probe = max(end, probe + least // 2)  # No run can hide between two probes.
    rest, place = samples[copied:], sound[kept:]
    for at in range(len(rest)):
        place[at] = rest[at]
    return kept + len(rest)
