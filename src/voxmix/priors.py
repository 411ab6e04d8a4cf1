"""Speakers' prior probabilities, estimated with their models fixed: TP 3 and 4."""

from collections.abc import Callable, Iterable

import numpy as np
from numpy.typing import ArrayLike

from voxmix.errors import InputError
from voxmix.models import kernels
from voxmix.models.density import check_fuzziness, padded

TOLERANCE = 1e-6
MAX_ITERATIONS = 1000
_HISTORY = 4
_IMPOSSIBLE = -1e30
Block = tuple[np.ndarray, int]  # Scores of shape (speakers, padded frames), and the real frames.


def probabilistic_priors(
    frame_scores: ArrayLike, *, tol: float = TOLERANCE, random_state: int = 0
) -> np.ndarray:
    """The priors that maximise the pooled likelihood, TP (21), from (frames, models) logs."""
    return _from_frame_scores(frame_scores, None, tol, random_state)


def fuzzy_priors(
    frame_scores: ArrayLike,
    fuzziness: float = 1.02,
    *,
    tol: float = TOLERANCE,
    random_state: int = 0,
) -> np.ndarray:
    """The priors of TP (24), (27) and (28), from log-likelihoods of shape (frames, models)."""
    return _from_frame_scores(frame_scores, check_fuzziness(fuzziness), tol, random_state)


def _from_frame_scores(
    frame_scores: ArrayLike, fuzziness: float | None, tol: float, seed: int
) -> np.ndarray:
    scores = np.asarray(frame_scores)
    if scores.ndim != 2 or not scores.size or not np.isfinite(scores.max(axis=1)).all():
        raise InputError("Expected finite log-likelihoods of shape (frames, models).")
    blocks = [as_block(scores.T)]
    return estimate(
        lambda: blocks, np.arange(scores.shape[1]), fuzziness, np.random.default_rng(seed), tol
    )


def traffic_priors(logits: np.ndarray, fuzziness: float | None) -> np.ndarray:
    """Priors from unlabelled utterances' calibrated scores, of shape (utterances, speakers)."""
    if not len(logits):
        return np.full(logits.shape[1], 1 / logits.shape[1])
    # As posteriors they are at most 1, so that the fuzzy distance of TP (24) is positive.
    log_posteriors = logits - np.logaddexp.reduce(logits, axis=1, keepdims=True)
    counts = len(logits) * _from_frame_scores(log_posteriors, fuzziness, 1e-4, 0)
    # Half an utterance each keeps a speaker who has not yet spoken possible.
    return (counts + 0.5) / (counts + 0.5).sum()


def as_block(scores: np.ndarray) -> Block:
    """Lay out scores of shape (speakers, frames) for the kernel."""
    block = np.zeros((len(scores), padded(scores.shape[1])), np.float32)
    np.maximum(scores, _IMPOSSIBLE, out=block[:, : scores.shape[1]])
    return block, scores.shape[1]


def estimate(
    blocks: Callable[[], Iterable[Block]],
    speakers: np.ndarray,
    fuzziness: float | None,
    rng: np.random.Generator,
    tol: float = TOLERANCE,
) -> np.ndarray:
    """Priors of the rows `speakers`. Each pass calls `blocks`, which may stream from disk."""

    def update(priors: np.ndarray) -> np.ndarray:
        counts = np.zeros(len(speakers))
        log_priors = np.log(np.maximum(priors, 1e-300)).astype(np.float32)
        for scores, frames in blocks():
            kernels.count_speakers(scores, frames, speakers, log_priors, fuzziness or 0.0, counts)
        return counts / counts.sum()

    start = rng.uniform(0.5, 1.5, len(speakers))
    return _fixed_point(update, start / start.sum(), tol)


def _fixed_point(
    update: Callable[[np.ndarray], np.ndarray], priors: np.ndarray, tol: float
) -> np.ndarray:
    """Update until the change is under `tol`, extrapolating from the last few (Anderson, 1965)."""
    updates: list[np.ndarray] = []
    changes: list[np.ndarray] = []
    for _ in range(MAX_ITERATIONS):
        updated = update(priors)
        change = updated - priors
        if np.abs(change).max() < tol:
            break
        if changes and np.linalg.norm(change) > np.linalg.norm(changes[-1]):
            updates, changes = [], []  # The extrapolation overshot: start it afresh.
        updates, changes = [*updates[-_HISTORY:], updated], [*changes[-_HISTORY:], change]
        mix = np.linalg.lstsq(np.diff(changes, axis=0).T, change, rcond=1e-6)[0]
        # No prior may fall far in one step, since one near zero would take long to recover.
        priors = np.maximum(updated - mix @ np.diff(updates, axis=0), updated / 4)
        priors /= priors.sum()
    return updated
