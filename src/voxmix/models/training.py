"""One EM loop for the GMM, the fuzzy GMM and the α-GMM. Only the memberships differ."""

from dataclasses import dataclass

import numpy as np

from voxmix.errors import InputError
from voxmix.models.density import Density, Sample, Statistics

VARIANCE_FLOOR = 0.01  # TP 6.2.


@dataclass(frozen=True)
class Training:
    """A trained density, and how its training went."""

    density: Density
    objectives: list[float]  # Mean per frame, before each update.
    converged: bool
    floored_share: float  # Of frames whose least fuzzy distance was floored, at the last update.


def random_start(
    frames: np.ndarray, components: int, rng: np.random.Generator, variance_floor: float
) -> Density:
    """Equal weights, random frames as means, and the data's variance: TP 6.2."""
    if len(frames) < components:
        raise InputError(
            f"{len(frames)} frames are too few for {components} components. "
            "Give more speech or use fewer components."
        )
    means = frames[rng.choice(len(frames), components, replace=False)].astype(float)
    sample = frames[:: len(frames) // 4096 + 1]
    variance = np.maximum(sample.var(axis=0, dtype=float), variance_floor)
    return Density(np.full(components, 1 / components), means, np.tile(variance, (components, 1)))


def update(density: Density, sums: Statistics, variance_floor: float) -> Density:
    """The M step: TP (14), (15) and (16)."""
    counts = np.maximum(sums.counts, 1e-300)[:, None]
    shift = sums.first / counts
    variances = np.maximum(sums.second / counts - shift**2, variance_floor)
    empty = sums.counts == 0  # Such a component keeps its mean and variance, at no weight.
    variances[empty] = density.variances[empty]
    return Density(counts[:, 0] / counts.sum(), density.means + shift, variances, density.beta)


def train(
    frames: np.ndarray,
    density: Density,
    *,
    fuzziness: float | None = None,
    max_iter: int,
    tol: float,
    variance_floor: float,
) -> Training:
    """Refine `density` until its objective per frame changes by less than `tol`."""
    sample = Sample(frames, density.centre())
    objectives: list[float] = []
    for _ in range(max_iter):
        sums = sample.statistics(density, fuzziness)
        density = update(density, sums, variance_floor)
        objectives.append(sums.objective / density.beta)
        if len(objectives) > 1 and abs(objectives[-1] - objectives[-2]) < tol:
            return Training(density, objectives, True, sums.floored_share)
    return Training(density, objectives, False, sums.floored_share)
