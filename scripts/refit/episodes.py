"""Households and larger sets of development speakers, each with its own tests and strangers."""

from collections.abc import Iterator, Sequence
from functools import partial
from typing import NamedTuple

import numpy as np
from speech import RATE, Person

from voxmix.corpus.audio import resample
from voxmix.features.speech import Speech
from voxmix.front_ends import FrontEnd
from voxmix.tool.training import in_parallel

SIZES = (1, 2, 2, 3, 3, 4, 5, 7, 10, 14, 18, 30, 40)
_ENROLMENT_SECONDS = (6, 12, 30, 30)
_TESTS = 200  # Of members, and as many of strangers.
Features = dict[str, dict[str, list[Speech]]]  # By the person, then by the equipment or change.


class Episode(NamedTuple):
    corpus: str
    members: dict[str, str]  # With each one's equipment.
    seconds: float  # Of enrolment.
    tests: list[tuple[str, str, int]]  # A person, a change, and which of their clips.

    @property
    def truth(self) -> np.ndarray:
        """Each test's member, or −1 for a stranger."""
        places = {name: place for place, name in enumerate(self.members)}
        return np.array([places.get(name, -1) for name, _, _ in self.tests])

    def enrolment(self, features: Features) -> dict[str, list[Speech]]:
        return {
            name: _start(features[name][kind], self.seconds) for name, kind in self.members.items()
        }

    def speech(self, features: Features) -> list[Speech]:
        return [features[name][change][at] for name, change, at in self.tests]


def _start(recordings: list[Speech], seconds: float) -> list[Speech]:
    pieces = [piece for each in recordings for piece in each.pieces(2.5)]
    if seconds >= sum(each.seconds for each in recordings):
        return recordings
    return pieces[: np.searchsorted(np.cumsum([each.seconds for each in pieces]), seconds - 1) + 1]


def extract(front_end: FrontEnd, people: Sequence[Person]) -> tuple[Features, Features]:
    """Of the enrolment, and of the tests."""
    sides = []
    for side, own in (("enrolment", front_end.for_enrolment()), ("tests", front_end)):
        work = [partial(_extract, own, getattr(person, side)) for person in people]
        results = in_parallel(work, own.label, progress=True)
        sides.append({person.name: each for person, each in zip(people, results, strict=True)})
    return sides[0], sides[1]


def _extract(front_end: FrontEnd, clips: dict[str, list[np.ndarray]]) -> dict[str, list[Speech]]:
    extractor = front_end.extractor()

    def speech(samples: np.ndarray) -> Speech:
        return Speech(extractor("", partial(resample, samples, RATE)), len(samples) / RATE)

    return {kind: list(map(speech, own)) for kind, own in clips.items()}


def draw(people: Sequence[Person], count: int, rng: np.random.Generator) -> Iterator[Episode]:
    """Half are from LibriSpeech, since only it has sessions. Some mix the corpora."""
    corpora = ["librispeech"] * 3 + sorted({each.corpus for each in people} - {"librispeech"})
    for corpus in rng.choice([*corpora, "mixed"], count).tolist():
        pool = [each for each in people if corpus in (each.corpus, "mixed")]
        pool = [pool[at] for at in rng.permutation(len(pool))]
        size = rng.choice([each for each in SIZES if each <= len(pool) - 4])
        kinds = [list(each.enrolment) for each in pool[:size]]
        # Mostly as recorded, sometimes all through one kind of equipment, or each through any.
        plan = rng.choice(["clean", "narrow", "telephone", "any"], p=[0.5, 0.2, 0.15, 0.15])
        members = {
            person.name: str(rng.choice(own) if plan == "any" else plan if plan in own else "clean")
            for person, own in zip(pool, kinds, strict=False)
        }
        tests = []
        for some in (pool[:size], pool[size:]):
            clips = [
                (each.name, change, at)
                for each in some
                for change, own in each.tests.items()
                for at in range(len(own))
            ]
            tests += [clips[at] for at in rng.permutation(len(clips))[:_TESTS]]
        yield Episode(corpus, members, rng.choice(_ENROLMENT_SECONDS), tests)
