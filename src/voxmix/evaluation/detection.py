"""Verification, open-set and calibration measures."""

import numpy as np

TARGET_PRIOR = 0.01  # Of the detection cost, with equal costs for both errors.
RELIABILITY_BINS = 10
_CURVE_POINTS = 200


def detection_curve(targets: np.ndarray, impostors: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Miss and false-accept rates at each corner of the DET curve, from lenient to strict."""
    targets, impostors = np.sort(targets), np.sort(impostors)
    distinct = np.unique(targets)
    thresholds = np.column_stack([distinct, np.nextafter(distinct, np.inf)]).ravel()
    misses = np.searchsorted(targets, thresholds) / len(targets)
    false_accepts = 1 - np.searchsorted(impostors, thresholds) / len(impostors)
    return np.r_[0, misses, 1], np.r_[1, false_accepts, 0]


def equal_error_rate(misses: np.ndarray, false_accepts: np.ndarray) -> float:
    return float(np.interp(0, misses - false_accepts, misses))


def minimum_cost(misses: np.ndarray, false_accepts: np.ndarray) -> float:
    """minDCF, where 1 is the cost of rejecting everyone."""
    return float(np.min(misses + false_accepts * (1 - TARGET_PRIOR) / TARGET_PRIOR))


def thinned(*curves: np.ndarray) -> list[tuple[float, ...]]:
    """Enough points to draw, denser towards both ends."""
    steps = np.geomspace(1, len(curves[0]), _CURVE_POINTS // 2).round().astype(int)
    chosen = np.union1d(steps - 1, len(curves[0]) - steps)
    return list(zip(*(curve[chosen].tolist() for curve in curves), strict=True))


def ranks(discriminants: np.ndarray, truth: np.ndarray) -> np.ndarray:
    """The place of each utterance's true speaker, from 1. Ties go to the earlier speaker."""
    own = discriminants[np.arange(len(truth)), truth][:, None]
    earlier = np.arange(discriminants.shape[1]) < truth[:, None]
    return 1 + np.sum((discriminants > own) | ((discriminants == own) & earlier), axis=1)


def reliability(confidence: np.ndarray, right: np.ndarray) -> tuple[list[dict[str, float]], float]:
    """Claimed against observed accuracy in equal bins, and the expected calibration error, in %."""
    bins = np.minimum(confidence * RELIABILITY_BINS, RELIABILITY_BINS - 1).astype(int)
    rows = [
        {
            "claimed_percent": 100 * float(confidence[bins == each].mean()),
            "right_percent": 100 * float(right[bins == each].mean()),
            "trials": int(np.sum(bins == each)),
        }
        for each in np.unique(bins)
    ]
    gaps = sum(row["trials"] * abs(row["claimed_percent"] - row["right_percent"]) for row in rows)
    return rows, gaps / len(confidence)
