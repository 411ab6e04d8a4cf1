"""Setting enrolment speech aside, so that settings and scales are never fitted on test speech."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from voxmix.features.segments import SEGMENT_SECONDS
from voxmix.features.speech import FILES, PIECES, SEGMENTS, Speech
from voxmix.front_ends import FrontEnd

LONG_SECONDS, SHORT_SECONDS = 3, 1  # A trial lasts from this to twice as long.
NOTHING_HELD = (
    "Calibration needs speech to hold out, but every speaker enrols with one recording that "
    "cannot be divided. Give some a second."
)
_TRIAL_BUDGET = 4000  # Over all speakers; more would add time but no precision.
_LEAST_TRIALS = 6


class HeldOut(NamedTuple):
    kept: list[Speech]
    held: list[Speech]


def hold_out(recordings: Sequence[Speech], unit: str = PIECES) -> HeldOut:
    """The held part is the last third of the sessions, the recordings, or the time."""
    recordings = list(_without_copies(recordings))
    if len(recordings) == 1:
        [only] = recordings
        if unit == FILES or (unit == SEGMENTS and only.seconds < 2 * SEGMENT_SECONDS):
            return HeldOut([only], [])
        edge = len(only.frames) * 2 // 3
        return HeldOut(
            [only._replace(frames=only.frames[: max(edge, 1)], seconds=only.seconds * 2 / 3)],
            [only._replace(frames=only.frames[edge:], seconds=only.seconds / 3)],
        )
    parts: list[object] = [each.session for each in recordings]
    if len(set(parts)) == 1:
        parts = list(range(len(recordings)))
    distinct = list(dict.fromkeys(parts))
    last = set(distinct[-max(round(len(distinct) / 3), 1) :])
    kept = [each for each, part in zip(recordings, parts, strict=True) if part not in last]
    held = [each for each, part in zip(recordings, parts, strict=True) if part in last]
    if sum(each.seconds for each in kept) < sum(each.seconds for each in held):
        return HeldOut(held, kept)  # The last recordings were most of the speech.
    return HeldOut(kept, held)


def _without_copies(recordings: Sequence[Speech]) -> Iterator[Speech]:
    """The first copy of each recording, since a second must not be tested against it."""
    seen = set()
    for each in recordings:
        if (original := each.original or each.fingerprint()) not in seen:
            seen.add(original)
            yield each


def held_out_trials(
    recordings: Sequence[Speech], speakers: int, front_end: FrontEnd, unit: str
) -> list[Speech]:
    return as_trials(hold_out(recordings, unit).held, speakers, front_end, unit)


def as_trials(held: list[Speech], speakers: int, front_end: FrontEnd, unit: str) -> list[Speech]:
    """One speaker's held speech as tests: long and short, so that length is calibrated too."""
    long, short = held, []
    if unit != FILES:
        long = [part for each in long for part in front_end.pieces(each, LONG_SECONDS)]
    if unit == PIECES:
        halved = [each for each in long if each.seconds >= 2 * SHORT_SECONDS]
        short = [part for each in halved for part in front_end.pieces(each, SHORT_SECONDS)]
    most = max(_TRIAL_BUDGET // speakers, _LEAST_TRIALS) // 2
    return [each for kind in (long, short) for each in kind[:: len(kind) // most + 1]]
