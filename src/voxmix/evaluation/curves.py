"""Error rate against number of speakers, over seeded random sets of speakers."""

from typing import NamedTuple

import numpy as np

from voxmix.seeds import random_stream

_UTTERANCES_AT_ONCE = 2048


class SpeakerSets(NamedTuple):
    members: np.ndarray  # (sets, size), each row sorted.
    home: np.ndarray  # (shuffles, speakers): the set in which a speaker's utterances are tried.


def set_sizes(speakers: int) -> list[int]:
    """About ten round sizes, ending with everyone."""
    steps = (digit * 10**power for power in range(7) for digit in (1, 2, 5))
    step = next(step for step in steps if speakers <= 8 * step)
    small = [size for size in (2, 5, 10, 20, 50, 100) if size < step]
    return sorted({*small, *range(step, speakers - step // 2, step), speakers} - {1})


def enough_shuffles(speakers: int) -> int:
    """Ten, or fewer where one shuffle already makes many sets, each with priors to estimate."""
    return max(round(2000 / max(speakers, 200)), 1)


def speaker_sets(speakers: int, size: int, shuffles: int, seed: int) -> SpeakerSets:
    """Shuffle everyone into sets. A short last set is filled with rivals tried elsewhere."""
    rng = random_stream(seed, "sets", size)
    per_shuffle = -(-speakers // size)
    members, home = [], []
    for shuffle in range(1 if size == speakers else shuffles):
        order = rng.permutation(speakers)
        members.append(np.sort(np.resize(order, (per_shuffle, size)), axis=1))
        home.append(shuffle * per_shuffle + np.argsort(order) // size)
    return SpeakerSets(np.concatenate(members), np.array(home))


def error_chances(
    log_likelihoods: np.ndarray,
    truth: np.ndarray,
    sets: SpeakerSets,
    log_priors: np.ndarray | None = None,
    prior_weights: np.ndarray | None = None,
) -> np.ndarray:
    """For each utterance, the share of its sets in which it goes to the wrong speaker.

    Args:
        log_priors: One for each entry of `sets.members`.
        prior_weights: Shape (utterances, 1).
    """
    wrong = np.zeros(len(truth))
    for start in range(0, len(truth), _UTTERANCES_AT_ONCE):
        part = slice(start, start + _UTTERANCES_AT_ONCE)
        for home in sets.home[:, truth[part]]:
            rivals = sets.members[home]
            scores = np.take_along_axis(log_likelihoods[part], rivals, axis=1)
            if log_priors is not None and prior_weights is not None:
                scores = scores + prior_weights[part] * log_priors[home]
            wrong[part] += rivals[np.arange(len(rivals)), scores.argmax(axis=1)] != truth[part]
    return wrong / len(sets.home)
