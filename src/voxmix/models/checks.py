"""Checking an estimator's input, in the words and classes that scikit-learn's tools look for."""

import sys
from functools import cache

import numpy as np
from numpy.typing import ArrayLike

from voxmix.errors import InputError
from voxmix.settings import LARGEST_VALUE


def as_matrix(X: ArrayLike, owner: str, values: int | None = None) -> np.ndarray:
    """Float32 as it is, and anything else as float64."""
    if hasattr(X, "toarray"):
        raise InputError(f"{owner} does not take sparse data. Call toarray first.")
    matrix = np.asarray(X)
    if matrix.dtype.kind == "c":
        raise InputError("Complex data not supported. Give real values.")
    if matrix.ndim != 2:
        raise InputError(
            f"Expected an array of shape (frames, values), not {matrix.shape}. Reshape your data."
        )
    if not matrix.shape[1]:
        raise InputError(
            f"Found 0 feature(s) (shape={matrix.shape}) while a minimum of 1 is required."
        )
    if values not in (None, matrix.shape[1]):
        raise InputError(
            f"The model expects {values} values a frame: X has {matrix.shape[1]} features, but "
            f"{owner} is expecting {values} features as input."
        )
    return matrix if matrix.dtype == np.float32 else matrix.astype(float, copy=False)


def offset_of(matrix: np.ndarray) -> np.ndarray | None:
    """What to subtract first, if single precision would otherwise lose the spread."""
    if matrix.dtype == np.float32 or not len(matrix):
        return None
    sample = matrix[:: len(matrix) // 256 + 1]
    with np.errstate(invalid="ignore", over="ignore"):
        centre = sample.mean(axis=0)
        is_far = (np.abs(centre) > 100 * np.maximum(sample.std(axis=0), 0.1)).any()
    return centre if is_far and np.abs(centre).max() <= LARGEST_VALUE else None


def not_fitted(owner: str) -> InputError:
    """It is scikit-learn's own error too, for a caller who has loaded that."""
    theirs = getattr(sys.modules.get("sklearn.exceptions"), "NotFittedError", ValueError)
    return _both(theirs)(f"This {owner} is not fitted yet. Call fit first.")


@cache
def _both(theirs: type) -> type[InputError]:
    return type("NotFittedError", (InputError, theirs), {})
