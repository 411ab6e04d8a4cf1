"""Segments that share a stretch of one file."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence

import numpy as np

from voxmix.corpus.splits import connect
from voxmix.corpus.utterance import Utterance

_TOUCHING_SECONDS = 0.02  # Times that were rounded, not speech that is shared.


def _span(utterance: Utterance) -> tuple[float, float]:
    start, end = utterance.span or (0, None)
    return start, np.inf if end is None else end


def _by_file(own: Sequence[Utterance]) -> Iterator[list[Utterance]]:
    files = defaultdict(list)
    for utterance in own:
        files[utterance.path].append(utterance)
    return (sorted(some, key=_span) for some in files.values() if len(some) > 1)


def overlaps(own: Sequence[Utterance]) -> Iterator[tuple[str, str]]:
    """Enough pairs of names to connect all of a speaker's segments that overlap."""
    for segments in _by_file(own):
        latest = segments[0]
        for segment in segments[1:]:
            if _span(segment)[0] < _span(latest)[1] - _TOUCHING_SECONDS:
                yield latest.name, segment.name
            latest = max(latest, segment, key=lambda each: _span(each)[1])


def without_chains(own: Sequence[Utterance]) -> list[Utterance]:
    """Sliding windows connect a whole file, which then cannot be split.

    Where a chain holds most of a speaker's segments, keep as many as do not overlap.
    """
    links = list(overlaps(own))
    if not links:
        return list(own)
    chains = connect([utterance.name for utterance in own], links)
    [(longest, length)] = Counter(chains.values()).most_common(1)
    if 2 * length <= len(own):
        return list(own)
    dropped, free_from = set(), -np.inf
    for segment in sorted(
        (each for each in own if chains[each.name] == longest), key=lambda each: _span(each)[::-1]
    ):
        start, end = _span(segment)
        if start < free_from - _TOUCHING_SECONDS:
            dropped.add(segment.name)
        else:
            free_from = end
    return [utterance for utterance in own if utterance.name not in dropped]
