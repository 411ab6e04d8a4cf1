"""Setting enrolment speech aside, so that settings and scales are never fitted on test speech."""

from collections.abc import Sequence

from voxmix.features.speech import Speech, pieces
from voxmix.settings import FrontEnd

LONG_SECONDS, SHORT_SECONDS = 3, 1  # A trial lasts from this to twice as long.
_TRIAL_BUDGET = 4000  # Over all speakers; more would add time but no precision.
_LEAST_TRIALS = 6


def hold_out(recordings: Sequence[Speech]) -> tuple[list[Speech], list[Speech]]:
    """The kept and the held part: the last third of the sessions, the recordings, or the time."""
    # A second copy of a recording must not be tested against the first.
    recordings = list({each.fingerprint(): each for each in recordings}.values())
    if len(recordings) == 1:
        frames, seconds, _ = recordings[0]
        edge = len(frames) * 2 // 3
        return [Speech(frames[:edge], seconds * 2 / 3)], [Speech(frames[edge:], seconds / 3)]
    units: list[object] = [each.session for each in recordings]
    if len(set(units)) == 1:
        units = list(range(len(recordings)))
    distinct = list(dict.fromkeys(units))
    held = set(distinct[-max(round(len(distinct) / 3), 1) :])
    sides: tuple[list[Speech], list[Speech]] = ([], [])
    for each, unit in zip(recordings, units, strict=True):
        sides[unit in held].append(each)
    if sum(each.seconds for each in sides[0]) < sum(each.seconds for each in sides[1]):
        return sides[1], sides[0]  # The last recordings were most of the speech.
    return sides


def trials(held: Sequence[Speech], speakers: int, front_end: FrontEnd) -> list[Speech]:
    """One speaker's held speech as tests, long and short, so that length can be calibrated too."""
    long = [part for each in held for part in pieces(each, LONG_SECONDS, front_end)]
    divisible = [each for each in long if each.seconds >= 2 * SHORT_SECONDS]
    short = [part for each in divisible for part in pieces(each, SHORT_SECONDS, front_end)]
    most = max(_TRIAL_BUDGET // speakers, _LEAST_TRIALS) // 2
    return [each for kind in (long, short) for each in kind[:: len(kind) // most + 1]]
