"""The parameters of a mixture, and their layout for the kernels."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from voxmix.errors import InputError
from voxmix.models import kernels
from voxmix.simd import WIDTH

LARGEST_VALUE = 1e12  # Its square, over the smallest variance, still fits in float32.
MAX_FUZZINESS = 5  # Memberships are all but equal well below it.
_ABSENT = -1e30  # The log weight of a component that only pads a group.


@dataclass(frozen=True)
class Density:
    """log p(x) = log_constant + log(Σ w N(x)^β) / β with diagonal N: WLW (14). A GMM has β = 1."""

    weights: np.ndarray  # (components,)
    means: np.ndarray  # (components, values)
    variances: np.ndarray  # (components, values)
    beta: float = 1.0
    log_constant: float = 0.0

    def log2_heights(self) -> np.ndarray:
        """log2(w N^β) of each component at its own mean."""
        log_normaliser = -0.5 * np.log2(2 * np.pi * self.variances, dtype=float).sum(axis=1)
        return np.log2(np.maximum(self.weights, 1e-300, dtype=float)) + self.beta * log_normaliser

    @staticmethod
    def average(densities: Sequence["Density"]) -> "Density":
        """The equally weighted α-integration of densities that share one β, without a constant."""
        return Density(
            np.concatenate([density.weights for density in densities]) / len(densities),
            np.concatenate([density.means for density in densities]),
            np.concatenate([density.variances for density in densities]),
            densities[0].beta,
        )


class Statistics(NamedTuple):
    """Weighted sums over frames; the moments are taken about each component's current mean."""

    counts: np.ndarray
    first: np.ndarray
    second: np.ndarray
    objective: float  # Mean per frame.
    floored_share: float


def as_frames(frames: ArrayLike, values: int | None = None) -> np.ndarray:
    """Contiguous float32 of shape (frames, values), or an error that says what is wrong."""
    frames = np.ascontiguousarray(frames, dtype=np.float32)
    if frames.ndim != 2 or not frames.shape[1]:
        raise InputError(f"Expected an array of shape (frames, values), not {frames.shape}.")
    if values is not None and frames.shape[1] != values:
        raise InputError(f"The model expects {values} values a frame, not {frames.shape[1]}.")
    if frames.size and not -LARGEST_VALUE <= frames.min() <= frames.max() <= LARGEST_VALUE:
        raise InputError("The frames hold NaN, infinity or values beyond ±1e12. Remove them.")
    return frames


def check_fuzziness(fuzziness: float) -> float:
    if not 1 < fuzziness <= MAX_FUZZINESS:
        raise InputError(f"fuzziness must be above 1 and at most {MAX_FUZZINESS}, not {fuzziness}.")
    return fuzziness


def padded(length: int, multiple: int = WIDTH) -> int:
    """The next multiple at or above `length`."""
    return -(-length // multiple) * multiple


class Bank:
    """Several densities, laid out once so that they can score any number of frames together."""

    def __init__(self, densities: Sequence[Density]) -> None:
        if len({density.means.shape[1] for density in densities}) != 1:
            raise InputError("Give at least one model, all with the same number of values a frame.")
        self.values = densities[0].means.shape[1]
        components = padded(max(len(density.weights) for density in densities), kernels.GROUP)
        shape = (len(densities), components, self.values)
        means, scales = np.zeros(shape), np.ones(shape)
        self.constants = np.full(shape[:2], _ABSENT, np.float32)
        self.centre = (densities[0].weights @ densities[0].means).astype(np.float32)
        for k, density in enumerate(densities):
            used = len(density.weights)
            means[k, :used] = density.means - self.centre
            scales[k, :used] = 1 / np.sqrt(density.variances)
            self.constants[k, :used] = density.log2_heights()
        self._means = means
        # affine[model, group, value] holds the group's four scales, then its four shifts.
        grouped = (len(densities), -1, kernels.GROUP, self.values)
        affine = np.concatenate([scales.reshape(grouped), (-means * scales).reshape(grouped)], 2)
        self.affine = np.ascontiguousarray(affine.swapaxes(2, 3), dtype=np.float32)
        self._betas = np.array([density.beta for density in densities], np.float32)
        self._offsets = np.array([density.log_constant for density in densities], np.float32)

    def __len__(self) -> int:
        return len(self._betas)

    def score(self, frames: ArrayLike) -> np.ndarray:
        """Log-likelihoods of shape (models, frames)."""
        frames = as_frames(frames, self.values)
        scores = np.empty((len(self), padded(len(frames))), np.float32)
        kernels.score(
            frames, self.centre, self.affine, self.constants, self._betas, self._offsets, scores
        )
        return scores[:, : len(frames)]

    def statistics(self, frames: np.ndarray, fuzziness: float | None = None) -> Statistics:
        """The E step of the first density over frames that `as_frames` has checked."""
        components = int(np.sum(self.constants[0] > _ABSENT / 2))
        means = np.zeros((components, padded(self.values)), np.float32)
        means[:, : self.values] = self._means[0, :components]
        counts, moments = np.zeros(components), np.zeros((2 * components, means.shape[1]))
        objective, floored = kernels.accumulate(
            *(frames, self.centre, self.affine[0], self.constants[0], means),
            *(self._betas[0], fuzziness or 0.0, counts, moments),
        )
        first, second = moments[::2, : self.values], moments[1::2, : self.values]
        return Statistics(counts, first, second, objective / len(frames), floored / len(frames))
