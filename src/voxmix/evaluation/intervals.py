"""Uncertainty that respects speakers: one speaker's errors are not independent trials."""

import numpy as np

from voxmix.seeds import random_stream

RESAMPLES = 2000
_PERMUTATIONS = 5000


def _by_speaker(values: np.ndarray, truth: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    speakers = np.unique(truth, return_inverse=True)[1]
    return np.bincount(speakers, values), np.bincount(speakers)


def _percent_with_interval(sums: np.ndarray, trials: np.ndarray, seed: int) -> list[float]:
    drawn = random_stream(seed, "bootstrap").integers(len(trials), size=(RESAMPLES, len(trials)))
    low, high = np.quantile(sums[drawn].sum(axis=1) / trials[drawn].sum(axis=1), [0.025, 0.975])
    return [float(100 * each) for each in (sums.sum() / trials.sum(), low, high)]


def bound_without_errors(trials: int) -> float:
    """The top of the binomial 95% interval. Resampling no errors would claim certainty."""
    return 1 - 0.025 ** (1 / trials)


def error_rate(errors: np.ndarray, truth: np.ndarray, seed: int) -> dict[str, float]:
    """The mean of the utterances' errors, with a 95% bootstrap interval over their speakers."""
    percent, low, high = _percent_with_interval(*_by_speaker(errors, truth), seed)
    if not errors.any():
        high = 100 * bound_without_errors(len(errors))
    return {"error_percent": percent, "ci_low": low, "ci_high": high, "trials": len(errors)}


def paired_difference(
    errors: np.ndarray, reference: np.ndarray, truth: np.ndarray, seed: int
) -> dict[str, float]:
    """Points of error above the reference. The test swaps the two systems a speaker at a time."""
    sums, trials = _by_speaker(errors.astype(float) - reference, truth)
    points, low, high = _percent_with_interval(sums, trials, seed)
    signs = random_stream(seed, "permutation").choice([-1.0, 1.0], (_PERMUTATIONS, len(sums)))
    as_large = np.sum(np.abs(signs @ sums) >= abs(sums.sum()) - 1e-9)
    p_value = float((as_large + 1) / (_PERMUTATIONS + 1))
    return {
        "difference": points,
        "difference_low": low,
        "difference_high": high,
        "p_value": p_value,
    }


def holm(p_values: np.ndarray) -> np.ndarray:
    """Holm's correction for making all these comparisons."""
    order = np.argsort(p_values)
    corrected = np.maximum.accumulate(p_values[order] * np.arange(len(order), 0, -1))
    return np.minimum(corrected, 1)[np.argsort(order)]
