"""Scaling down the few directions in which one speaker's vectors vary most.

It is within-class whitening, at a rank that vectors of thousands of dimensions can afford.
"""

import numpy as np


def fit_nuisance(residuals: np.ndarray, rank: int, shrinkage: float) -> np.ndarray:
    """Float16 of shape (rank, dimensions), from vectors less their own speaker's mean."""
    from scipy.linalg import eigh  # Scoring does without this import.

    count, size = residuals.shape
    basis = np.zeros((rank, size), np.float16)
    if not residuals.any():
        return basis
    residuals = residuals / np.sqrt(np.vdot(residuals, residuals) / size)  # A mean variance of 1.
    scatter = residuals @ residuals.T if count < size else residuals.T @ residuals
    kept = min(rank, len(scatter))
    variances, axes = eigh(scatter, subset_by_index=[len(scatter) - kept, len(scatter) - 1])
    variances = np.maximum(variances, 1e-6)
    axes = axes.T @ residuals / np.sqrt(variances)[:, None] if count < size else axes.T
    # The other directions stay as they are, so the least of these must too.
    rest = variances[0] if kept == rank else 0
    removed = 1 - np.sqrt((shrinkage + rest) / (shrinkage + variances))
    basis[:kept] = axes * np.sqrt(np.maximum(removed, 0))[:, None]
    return basis


def without_nuisance(vectors: np.ndarray, basis: np.ndarray) -> np.ndarray:
    return vectors - vectors @ basis.T @ basis
