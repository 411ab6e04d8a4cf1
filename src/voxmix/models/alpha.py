"""α-integration, α-divergence and the α-GMM's constant: Wu, Li and Wu (WLW)."""

from dataclasses import replace

import numpy as np
from numpy.typing import ArrayLike

from voxmix.errors import InputError
from voxmix.models.density import Bank, Density

CONSTANT_SAMPLES = 1 << 15
_LEAST_BETA = 5e-4  # Dividing a float32 logarithm by less would cost the 1e-3 accuracy.


def alpha_integrate(
    log_densities: ArrayLike, weights: ArrayLike, alpha: float, cell: ArrayLike | None = None
) -> np.ndarray:
    """log q of WLW (1), (3) and (4), from logarithms of shape (densities, ...).

    Args:
        cell: The volume that each point stands for. Given it, q is normalised as in WLW (2).
    """
    logs, weights = np.asarray(log_densities, float), np.asarray(weights, float)
    if weights.shape != logs.shape[:1] or weights.min() < 0 or not np.isclose(weights.sum(), 1):
        raise InputError("Give one weight for each density, none negative, that sum to 1.")
    logs, weights = logs[weights > 0], weights[weights > 0] / weights.sum()
    beta = (1 - alpha) / 2
    if beta == 0:
        log_q = np.tensordot(weights, logs, 1)
    else:
        leader = logs.max(axis=0) if beta > 0 else logs.min(axis=0)
        with np.errstate(invalid="ignore", divide="ignore"):
            gaps = beta * (logs - leader)
            mean = np.tensordot(weights, np.exp(gaps), 1)
            # Near α = 1 the mean is near 1, and only expm1 keeps its digits.
            near_one = np.log1p(np.tensordot(weights, np.expm1(gaps), 1))
            log_q = leader + np.where(mean > 0.5, near_one, np.log(mean)) / beta
        log_q = np.where(np.isneginf(leader), -np.inf, log_q)
    return log_q if cell is None else log_q - np.logaddexp.reduce(log_q + np.log(cell), axis=None)


def alpha_divergence(
    log_p: ArrayLike, log_q: ArrayLike, alpha: float, cell: ArrayLike = 1
) -> float:
    """D_α[p : q] of WLW (6)–(9), from log densities at points that each stand for volume `cell`.

    The integrand is (a p + b q − p^a q^b) / ab with a + b = 1. For densities that is WLW (6),
    and it is never negative and has limits at α = ±1.
    """
    if alpha > 0:
        return alpha_divergence(log_q, log_p, -alpha, cell)
    log_p, log_q = (np.asarray(logs, float) + np.log(cell) for logs in (log_p, log_q))
    p, q, b = np.exp(log_p), np.exp(log_q), (1 + alpha) / 2
    with np.errstate(invalid="ignore", over="ignore"):
        ratio = log_q - log_p
        if b == 0:
            excess = p * ratio
        else:
            small = np.abs(b * ratio) < 1
            excess = np.where(small, p * np.expm1(b * ratio), np.exp(log_p + b * ratio) - p) / b
    return float(np.sum(q - p - np.where(np.isneginf(log_p), 0, excess)) / (1 - b))


def beta_of(alpha: float) -> float:
    """β = (1 − α) / 2, the power of each component in WLW (14)."""
    beta = (1 - alpha) / 2
    if not np.isfinite(beta) or 0 < abs(beta) < _LEAST_BETA:
        raise InputError(f"alpha must be finite, and either 1 or 0.001 away from it, not {alpha}.")
    return beta


def product(density: Density) -> Density:
    """The normalised product Π N^w, which is WLW (14) at α = 1."""
    precision = density.weights @ (1 / density.variances)
    mean = density.weights @ (density.means / density.variances) / precision
    return Density(np.ones(1), mean[None], 1 / precision[None])


def _proposal(density: Density) -> Density:
    """A GMM that the α-GMM exceeds by no more than a constant factor."""
    if density.beta < 0:
        return product(density)
    weights = (density.weights / density.weights.max()) ** (1 / density.beta)
    peaks = Density(weights / weights.sum(), density.means, density.variances)
    if density.beta > 1:
        return peaks
    # Below β = 1 the mass moves from the components towards their product.
    return Density.average([peaks, product(density), replace(density, beta=1.0, log_constant=0.0)])


def _draw(gmm: Density, count: int, rng: np.random.Generator) -> np.ndarray:
    # Even quantiles give each component its share of the draws, which lowers the variance.
    chosen = np.searchsorted(np.cumsum(gmm.weights)[:-1], (np.arange(count) + rng.random()) / count)
    draws = rng.standard_normal((count, gmm.means.shape[1]), np.float32)
    draws *= np.sqrt(gmm.variances, dtype=np.float32)[chosen]
    return draws + gmm.means.astype(np.float32)[chosen]


def normalize(density: Density, rng: np.random.Generator) -> tuple[Density, float]:
    """The density with the constant of WLW (2), and the standard error of that constant's log."""
    if density.beta == 1:
        return density, 0.0
    proposal = _proposal(density)
    bank = Bank([replace(density, log_constant=0.0), proposal])
    target, proposed = bank.score(_draw(proposal, CONSTANT_SAMPLES, rng)).astype(float)
    peak = (target - proposed).max()
    ratios = np.exp(target - proposed - peak)
    error = ratios.std() / ratios.mean() / np.sqrt(CONSTANT_SAMPLES)
    return replace(density, log_constant=-float(peak + np.log(ratios.mean()))), float(error)


def model_divergence(p: Density, q: Density, alpha: float, rng: np.random.Generator) -> float:
    """D_α[p : q] between two speakers' models, by importance sampling from both."""
    proposal = Density.average(
        [Density(each.weights, each.means, each.variances) for each in (p, q)]
    )
    draws = _draw(proposal, CONSTANT_SAMPLES // 8, rng)
    *logs, proposed = Bank([p, q, proposal]).score(draws).astype(float)
    log_p, log_q = (each - proposed - np.logaddexp.reduce(each - proposed) for each in logs)
    return alpha_divergence(log_p, log_q, alpha)
