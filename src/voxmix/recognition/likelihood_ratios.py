"""From streams' scores of claims to log-likelihood ratios, by logistic regression."""

from typing import NamedTuple

import numpy as np

from voxmix.errors import InputError

TOO_LITTLE = (
    "Calibration needs two speakers with speech to hold out, and enough left for a model. "
    "Add a background, give the speakers more recordings, or use fewer mixtures."
)
_RIDGE = 1e-4  # On standardised scores. Lengths, which matter less, are held in more firmly.
_LENGTH_RIDGE = 1e-2


class RatioModel(NamedTuple):
    """llr = Σ weight · score + offset, where scale and offset both move with the log lengths."""

    score_centres: np.ndarray
    score_spreads: np.ndarray
    length_range: np.ndarray  # (2, lengths): nothing is extrapolated past what the fit saw.
    weights: np.ndarray

    def __call__(self, scores: np.ndarray, lengths: np.ndarray) -> np.ndarray:
        """From shapes (trials, streams) and (trials, lengths)."""
        return self._terms(scores, lengths) @ self.weights

    def _terms(self, scores: np.ndarray, lengths: np.ndarray) -> np.ndarray:
        standard = (scores - self.score_centres) / self.score_spreads
        logs = np.log(lengths.clip(*self.length_range)) - np.log(self.length_range).mean(axis=0)
        scaled = standard.mean(axis=1, keepdims=True) * logs
        return np.column_stack([np.ones(len(scores)), standard, logs, scaled])


def fit_ratios(scores: np.ndarray, lengths: np.ndarray, targets: np.ndarray) -> RatioModel:
    """Minimise Cllr, in which targets and impostors weigh the same."""
    true, false = int(targets.sum()), int((~targets).sum())
    if not true or not false:
        raise InputError(TOO_LITTLE)
    shares = np.where(targets, 0.5 / true, 0.5 / false)
    centres = shares @ scores
    spreads = np.sqrt(shares @ (scores - centres) ** 2)
    seen = np.array([lengths.min(axis=0), lengths.max(axis=0)])
    model = RatioModel(centres, np.where(spreads > 0, spreads, 1), seen, np.empty(0))
    terms = model._terms(scores, lengths)
    ridge = np.r_[
        1e-9, np.full(scores.shape[1], _RIDGE), np.full(2 * lengths.shape[1], _LENGTH_RIDGE)
    ]
    # Platt's softened labels keep a few trials that are all right from promising certainty.
    labels = np.where(targets, (true + 1) / (true + 2), 1 / (false + 2))

    def loss(weights: np.ndarray) -> float:
        ratios = terms @ weights
        return shares @ (np.logaddexp(0, ratios) - labels * ratios) + ridge @ weights**2 / 2

    weights = np.zeros(terms.shape[1])
    for _ in range(100):  # Newton's method, halving any step that overshoots.
        chances = 0.5 + np.tanh(terms @ weights / 2) / 2
        gradient = terms.T @ (shares * (chances - labels)) + ridge * weights
        curvature = (terms.T * (shares * chances * (1 - chances))) @ terms + np.diag(ridge)
        step, before = np.linalg.solve(curvature, gradient), loss(weights)
        while loss(weights - step) > before + 1e-12:
            step /= 2
        weights = weights - step
        if np.abs(step).max() < 1e-8:
            break
    return model._replace(weights=weights)
