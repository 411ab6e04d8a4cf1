"""Finding the few pairs of recordings that may be copies, in time proportional to the corpus.

Each onset of speech gets a code of 128 bits, from how the spectrum moves after it. Sorting brings
similar codes together, and a pair of recordings earns credit for each that agree at one delay.
"""

from collections.abc import Iterator
from functools import reduce
from typing import NamedTuple

import numpy as np

ENERGY = 12  # Frames are HTK's default: twelve cepstra, then the energy, every 10 ms.
_BLOCK, _STEPS = 4, 11  # A code spans this many steps between blocks of this many frames.
_ONSET_GAP, _LEAST_RISE, _LEAST_LEVEL = 7, 0.04, 0.2  # A unit of energy is 43 dB.
_SORTS_WITHIN_SPEAKER, _SORTS_OVERALL, _NEIGHBOURS = 12, 4, 3
_NEAR_BITS, _CLOSE_BITS = 46, 28  # Unrelated codes differ in 64.
_FRAMES_AT_ONCE = 50_000


class _Onsets(NamedTuple):
    recordings: np.ndarray
    times: np.ndarray
    codes: np.ndarray  # (onsets, 2) of uint64.


def suspects(recordings: Iterator[tuple[int, np.ndarray]], speakers: np.ndarray) -> np.ndarray:
    """Rows of two recordings' numbers and the second's delay in frames, the likeliest first.

    Args:
        recordings: Each one's number and frames.
        speakers: By a recording's number, its speaker's. The search is deeper within a speaker.
    """
    onsets = _all_onsets(recordings)
    one, other, distance = _near_codes(onsets, speakers[onsets.recordings])
    first, second = onsets.recordings[one], onsets.recordings[other]
    delays = onsets.times[other] - onsets.times[one]
    order = np.lexsort((delays, first * len(speakers) + second))
    matches, distance = np.column_stack([first, second, delays])[order], distance[order]
    is_new = np.r_[True, (np.abs(np.diff(matches, axis=0)) > [0, 0, 3]).any(axis=1)][: len(matches)]
    groups = np.cumsum(is_new) - 1
    credit = np.bincount(groups, _NEAR_BITS + 8.0 - distance)
    middles = np.flatnonzero(is_new) + np.bincount(groups) // 2
    return matches[middles[np.argsort(-credit, kind="stable")]]


def _all_onsets(recordings: Iterator[tuple[int, np.ndarray]]) -> _Onsets:
    parts, waiting, count = [], {}, 0
    for number, frames in recordings:
        waiting[number] = frames
        if (count := count + len(frames)) > _FRAMES_AT_ONCE:
            parts.append(_onsets(waiting))
            waiting, count = {}, 0
    parts += [_onsets(waiting)] if waiting else []
    return _Onsets(*map(np.concatenate, zip(*parts, strict=True)))


def _onsets(recordings: dict[int, np.ndarray]) -> _Onsets:
    lengths = np.array([len(each) for each in recordings.values()])
    ends = np.cumsum(lengths)
    statics = [each[:, : ENERGY + 1] for each in recordings.values()]
    frames = np.concatenate([*statics, statics[-1][-1:].repeat(_BLOCK, axis=0)])
    blocks = reduce(np.add, (frames[at : at - _BLOCK] for at in range(_BLOCK)))
    level = blocks[:, ENERGY] / _BLOCK
    rise = level - np.roll(level, _BLOCK)
    is_onset = (rise > _LEAST_RISE) & (level > _LEAST_LEVEL)
    for gap in range(1, _ONSET_GAP + 1):
        is_onset &= (rise > np.roll(rise, gap)) & (rise >= np.roll(rise, -gap))
    places = np.flatnonzero(is_onset)
    owners = np.searchsorted(ends, places, "right")
    starts = (ends - lengths)[owners]
    is_whole = (places >= starts + _BLOCK) & (places + _BLOCK * _STEPS // 2 < ends[owners])
    places, owners, starts = places[is_whole], owners[is_whole], starts[is_whole]
    steps = np.minimum(
        places[:, None] + _BLOCK * np.arange(_STEPS + 1), ends[owners, None] - _BLOCK
    )
    moves = blocks[steps[:, 2:]] > blocks[steps[:, :-2]]
    codes = np.packbits(
        moves.reshape(len(places), (_STEPS - 1) * (ENERGY + 1))[:, :128], axis=1
    ).view(np.uint64)
    return _Onsets(np.array(list(recordings))[owners], places - starts, codes)


def _near_codes(onsets: _Onsets, speakers: np.ndarray) -> tuple[np.ndarray, ...]:
    """Pairs of onsets and their distance: each one's nearest, and any others that are close."""
    count = max(len(speakers), 1)
    nearest = np.full(len(speakers), (_NEAR_BITS + 1) * count)  # Distance × count + partner.
    found = []
    for one, other, distance in _neighbours(onsets, speakers):
        for own, partner in ((one, other), (other, one)):
            nearest[own] = np.minimum(nearest[own], distance * count + partner)
        found.append((one[distance <= _CLOSE_BITS], other[distance <= _CLOSE_BITS]))
    matched = np.flatnonzero(nearest // count <= _NEAR_BITS)
    found.append((matched, nearest[matched] % count))
    pairs = np.sort(
        np.concatenate([np.minimum(*each) * count + np.maximum(*each) for each in found])
    )
    one, other = np.divmod(pairs[np.diff(pairs, prepend=-1) > 0], count)
    return one, other, np.bitwise_count(onsets.codes[one] ^ onsets.codes[other]).sum(axis=1)


def _neighbours(onsets: _Onsets, speakers: np.ndarray) -> Iterator[tuple[np.ndarray, ...]]:
    """Near codes of two recordings in several sortings, each by other bits (Charikar, 2002)."""
    low, high = onsets.codes.T.copy()
    for sort in range(_SORTS_WITHIN_SPEAKER + _SORTS_OVERALL):
        word, turn = (low, high)[sort % 2], np.uint64(sort // 2 * 13 % 60 + 1)
        keys = word << turn | word >> (np.uint64(64) - turn)
        if sort < _SORTS_WITHIN_SPEAKER:
            keys = speakers.astype(np.uint64) << np.uint64(40) | keys >> np.uint64(24)
        order = np.argsort(keys)
        lows, highs, owners = low[order], high[order], onsets.recordings[order]
        for gap in range(1, _NEIGHBOURS + 1):
            distance = np.bitwise_count(lows[gap:] ^ lows[:-gap])
            distance += np.bitwise_count(highs[gap:] ^ highs[:-gap])
            near = np.flatnonzero((distance <= _NEAR_BITS) & (owners[gap:] != owners[:-gap]))
            yield order[near], order[near + gap], distance[near].astype(int)
