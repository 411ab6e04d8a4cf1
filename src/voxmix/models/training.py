"""One EM loop for the GMM, the fuzzy GMM and the α-GMM. Only the memberships differ."""

from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from voxmix.errors import InputError
from voxmix.models.density import Density, Sample, Statistics

VARIANCE_FLOOR = 0.01  # TP 6.2.
_GAP_FRAMES = 256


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
    refine = partial(_refine, sample, fuzziness, max_iter, tol, variance_floor)
    training = refine(density)
    if training.converged and (parted := _out_of_the_gap(frames, training.density, variance_floor)):
        return max(training, refine(parted), key=lambda each: each.objectives[-1])
    return training


def _out_of_the_gap(frames: np.ndarray, density: Density, variance_floor: float) -> Density | None:
    """A new start, if components straddle a wide gap. EM crawls there, and seems converged."""
    sample = frames[:: len(frames) // _GAP_FRAMES + 1]
    ordered = np.sort(sample, axis=0)
    steps = np.diff(ordered, axis=0)
    for value in np.flatnonzero(steps.max(axis=0, initial=0) > (ordered[-1] - ordered[0]) / 2):
        low, high = ordered[steps[:, value].argmax() :][:2, value]
        places = density.means[:, value]
        between = np.flatnonzero((low < places) & (places < high))
        sides = [sample[:, value] <= low] * int(places.min() > low)
        sides += [sample[:, value] >= high] * int(places.max() < high)
        if 0 < len(sides) <= len(between):  # A side has no component, and one can be spared.
            means, variances = density.means.copy(), density.variances.copy()
            for at, side in zip(between, sides, strict=False):
                means[at] = sample[side].mean(axis=0)
                variances[at] = np.maximum(sample[side].var(axis=0), variance_floor)
            return replace(density, means=means, variances=variances)
    return None


def _refine(
    sample: Sample,
    fuzziness: float | None,
    max_iter: int,
    tol: float,
    variance_floor: float,
    density: Density,
) -> Training:
    objectives: list[float] = []
    for _ in range(max_iter):
        sums = sample.statistics(density, fuzziness)
        density = update(density, sums, variance_floor)
        objectives.append(sums.objective / density.beta)
        if len(objectives) > 1 and abs(objectives[-1] - objectives[-2]) < tol:
            return Training(density, objectives, True, sums.floored_share)
    return Training(density, objectives, False, sums.floored_share)
