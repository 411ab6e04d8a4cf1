"""Error rate against number of speakers, over seeded random sets of speakers."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from voxmix.seeds import random_stream


class SpeakerSets(NamedTuple):
    members: np.ndarray  # (sets, size), each row sorted.
    home: np.ndarray  # (shuffles, speakers): the set in which a speaker's utterances are tried.


def set_sizes(speakers: int) -> list[int]:
    """About ten round sizes, ending with everyone."""
    steps = (digit * 10**power for power in range(7) for digit in (1, 2, 5))
    step = next(step for step in steps if speakers <= 8 * step)
    small = [size for size in (2, 5, 10, 20, 50, 100) if size < step]
    return sorted({*small, *range(step, speakers - step // 2, step), speakers} - {1})


def curve_sizes(speakers: int, wanted: list[int] | None) -> list[int]:
    """The sizes that were asked for, or round ones. Everyone is always the last."""
    sizes = set_sizes(speakers) if wanted is None else wanted
    return sorted({min(size, speakers) for size in [*sizes, speakers]})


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


def curve_sets(
    everyone: int, speakers: list[int] | None, shuffles: int | None, seed: int
) -> dict[int, SpeakerSets]:
    """The sets at each size of a study's curve."""
    shuffles = shuffles or enough_shuffles(everyone)
    return {
        size: speaker_sets(everyone, size, shuffles, seed)
        for size in curve_sizes(everyone, speakers)
    }


def error_chances(
    decide: Callable[[np.ndarray, int], np.ndarray], truth: np.ndarray, sets: SpeakerSets
) -> np.ndarray:
    """For each utterance, the share of its sets in which it goes to the wrong speaker.

    Args:
        decide: From some utterances and the number of a set, to each one's place in that set.
        truth: Each utterance's speaker, or −1 for a stranger. A set hears its own members and all
            strangers, whose chance is left at 0.
    """
    order = np.argsort(truth, kind="stable")
    speakers = sets.home.shape[1]
    strangers, *own = np.split(order, np.searchsorted(truth[order], np.arange(speakers)))
    wrong, per_shuffle = np.zeros(len(truth)), len(sets.members) // len(sets.home)
    for number, members in enumerate(sets.members):
        rows = np.sort(np.concatenate([strangers, *(own[speaker] for speaker in members)]))
        tried = (truth[rows] >= 0) & (sets.home[number // per_shuffle, truth[rows]] == number)
        if tried.any():
            wrong[rows] += tried & (members[decide(rows, number)] != truth[rows])
    return wrong / len(sets.home)
