"""Trials among the background's speakers, or the enrolled ones, that calibrate verification."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from typing import NamedTuple

import numpy as np

from voxmix.errors import InputError
from voxmix.features.speech import PIECES, Selection, Speech
from voxmix.recognition.claims import Claims, Verifier, cohort_size
from voxmix.recognition.holdout import as_trials, hold_out
from voxmix.recognition.likelihood_ratios import TOO_LITTLE, RatioModel, fit_ratios
from voxmix.recognition.system import Stream, System
from voxmix.speaker_models.base import Speakers

_MOST_SPEAKERS = 200
_LEAST_TO_HALVE = 6
_ENROLMENTS = (4, 16)  # Recordings. A background's speakers may have far more than the enrolled.


class Pool(NamedTuple):
    """The same speakers' recordings under the enrolment's and the test's condition."""

    enrolment: Speakers
    tests: Speakers


def lengths_that_count(
    system: System, model_seconds: np.ndarray, test_seconds: np.ndarray
) -> np.ndarray:
    """Vectors keep the order of their scores, as in the tools that made them."""
    both = np.column_stack([model_seconds, test_seconds])
    return both if system.unit == PIECES else both[:, :0]


class _Model(NamedTuple):
    speaker: str
    recordings: slice  # Of those that are kept.
    seconds: float


@dataclass
class Development:
    """What was learnt from a speaker flatters their trials. So each half of a background is tried
    with what the other half teaches. Enrolled speakers hold some of their own speech out instead.
    """

    system: System
    pools: Sequence[Pool]  # One for each stream.
    is_background: bool

    def calibrate(self, single: bool) -> RatioModel:
        """For models of a speaker's whole enrolment or, if `single`, of one utterance."""
        names = list(self.pools[0].enrolment)
        learns = any(each.model.pooled for each in self.system.streams)
        groups = [(names, names)]
        if self.is_background and learns and len(names) >= _LEAST_TO_HALVE:
            groups = [(names[::2], names[1::2]), (names[1::2], names[::2])]
        step = len(names) // _MOST_SPEAKERS + 1
        parts = [self._trials(teachers, tried[::step], single) for teachers, tried in groups]
        return fit_ratios(*map(np.concatenate, zip(*parts, strict=True)))

    def _trials(
        self, teachers: list[str], tried: list[str], single: bool
    ) -> tuple[np.ndarray, ...]:
        """The normalised scores of each stream, the lengths, and the truth."""
        models = {
            f"{each.speaker} ({at})": each for at, each in enumerate(self._models(tried, single))
        }
        columns = []
        for stream, pool in zip(self.system.streams, self.pools, strict=True):
            held = [
                (name, speech)
                for name in tried
                for speech in as_trials(
                    self._held(pool, name), len(tried), stream.front_end, self.system.unit
                )
            ]
            if not held or not models:
                raise InputError(TOO_LITTLE)
            claims = Claims.all_pairs(
                [each.speaker for each in models.values()], [name for name, _ in held]
            )
            tests = [speech for _, speech in held]
            columns.append(self._scores(stream, pool, teachers, models, claims, tests))
        model_seconds = np.array([each.seconds for each in models.values()])[claims.models]
        test_seconds = np.array([speech.seconds for speech in tests])[claims.tests]
        lengths = lengths_that_count(self.system, model_seconds, test_seconds)
        return np.column_stack(columns), lengths, claims.are_true()

    def _scores(
        self,
        stream: Stream,
        pool: Pool,
        teachers: list[str],
        models: dict[str, _Model],
        claims: Claims,
        tests: list[Speech],
    ) -> np.ndarray:
        teach_themselves = claims.test_speakers[0] in teachers
        cohort = Selection(
            teachers, partial(self._kept, pool) if teach_themselves else pool.enrolment.__getitem__
        )
        shared = stream.model.learn(cohort)
        enrolments = Selection(
            list(models), lambda key: self._kept(pool, models[key].speaker)[models[key].recordings]
        )
        rows = stream.model.enroll(shared, enrolments)
        raw = stream.model.scorer(shared | rows)(tests)
        is_cohort = list(claims.model_speakers) == teachers and all(
            each.recordings == slice(None) for each in models.values()
        )
        size = cohort_size(stream, len(pool.enrolment))
        if not teach_themselves:
            size = max(size // 2, min(size, 2))  # The same share of half the cohort.
        verifier = Verifier(
            stream,
            shared,
            cohort,
            partial(stream.model.enroll, shared, cohort),
            size,
            teach_themselves,
        )
        return verifier.normalized(raw.ravel(), claims, rows, tests, raw if is_cohort else None)

    def _kept(self, pool: Pool, speaker: str) -> list[Speech]:
        return hold_out(pool.enrolment[speaker], self.system.unit).kept

    def _held(self, pool: Pool, speaker: str) -> list[Speech]:
        """What `_kept` leaves, under the test's condition wherever that keeps the two apart."""
        own, tests = pool.enrolment[speaker], pool.tests[speaker]
        if [each.seconds for each in own] == [each.seconds for each in tests]:
            return hold_out(tests, self.system.unit).held
        kept, held = hold_out(own, self.system.unit)  # The condition cuts recordings short.
        whole = {each.name for each in held} - {each.name for each in kept}
        return [each for each in tests if each.name in whole] or held

    def _models(self, tried: list[str], single: bool) -> Iterator[_Model]:
        """Those for which every stream has enough frames."""
        for name in tried:
            streams = [self._kept(pool, name) for pool in self.pools]
            count = len(streams[0])
            shorter = [slice(size) for size in _ENROLMENTS if self.is_background and size < count]
            alone = [slice(at, at + 1) for at in sorted({0, count // 2})]
            for which in alone if single else [*shorter, slice(None)]:
                frames = [sum(len(speech.frames) for speech in own[which]) for own in streams]
                pairs = zip(self.system.streams, frames, strict=True)
                if not any(stream.model.shortfalls({name: each}, {}) for stream, each in pairs):
                    yield _Model(name, which, sum(speech.seconds for speech in streams[0][which]))
