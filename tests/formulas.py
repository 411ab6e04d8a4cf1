"""The papers' equations in plain float64, which the fast paths are tested against."""

import numpy as np
from scipy.special import logsumexp, softmax
from scipy.stats import norm

from voxmix.models.density import Density


def random_density(rng, components, values, beta=1.0):
    shape = (components, values)
    return Density(
        rng.dirichlet(np.full(components, 3)),
        rng.normal(0, 2, shape),
        rng.uniform(0.5, 4, shape),
        beta,
    )


def clusters(rng, count=600, values=5, centres=4):
    means = rng.normal(0, 3, (centres, values))
    return (means[rng.integers(centres, size=count)] + rng.normal(size=(count, values))).astype(
        "f4"
    )


def log_terms(density, frames):
    """log(w N^β), of shape (frames, components)."""
    logs = norm.logpdf(frames[:, None].astype(float), density.means, np.sqrt(density.variances))
    return np.log(density.weights) + density.beta * logs.sum(axis=2)


def log_density(density, frames):
    return density.log_constant + logsumexp(log_terms(density, frames), axis=1) / density.beta


def memberships(terms, fuzziness):
    """Posteriors, or u**m of TP (17) and (28)."""
    if fuzziness is None:
        return softmax(terms, axis=1)
    return softmax(-np.log(np.maximum(-terms, 1e-6)) / (fuzziness - 1), axis=1) ** fuzziness


def updated(weights, frames):
    """TP (14), (15) and (16)."""
    counts = weights.sum(axis=0)
    means = weights.T @ frames / counts[:, None]
    variances = np.einsum("ti,tid->id", weights, (frames[:, None] - means) ** 2) / counts[:, None]
    return counts / counts.sum(), means, np.maximum(variances, 0.01)


def priors(scores, fuzziness):
    """TP (21) or (27), iterated plainly."""
    estimate = np.full(scores.shape[1], 1 / scores.shape[1])
    for _ in range(1500):
        counts = memberships(scores + np.log(estimate), fuzziness).sum(axis=0)
        estimate = counts / counts.sum()
    return estimate
