"""The development speakers' enrolment and tests, as they are and through other equipment."""

from collections import defaultdict
from collections.abc import Callable, Iterator
from itertools import chain, zip_longest
from pathlib import Path
from typing import NamedTuple

import numpy as np
import soxr
import yaml

from voxmix import load_audio
from voxmix.corpus.origin import Origin
from voxmix.corpus.protocol import read_corpus
from voxmix.corpus.utterance import Utterance
from voxmix.features.conditions import add_noise, microphone, middle, room, telephone
from voxmix.pipeline.config import resolve
from voxmix.seeds import random_stream

RATE = 16000
ENROLMENT_SECONDS = 30
DEVELOPMENT = slice(None, None, 3)  # Of the speakers of speechocean762 and AN4, in order of name.
Change = Callable[[np.ndarray, np.random.Generator], np.ndarray]


def _narrow(samples: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    return soxr.resample(soxr.resample(samples, RATE, 8000), 8000, RATE)


def _device(samples: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """A larger change than any that enrolment imitates, with another kind of noise."""
    changed = microphone(microphone(samples, RATE, rng), RATE, rng)
    return add_noise(changed, rng.standard_normal(len(samples), np.float32), rng.uniform(15, 30))


CHANGES: dict[str, Change] = {
    "clean": lambda samples, _: middle(samples, 3 * RATE),
    "short": lambda samples, rng: middle(samples, int(rng.uniform(1, 2) * RATE)),
    "long": lambda samples, _: samples[: 10 * RATE],
    "narrow": lambda samples, rng: _narrow(middle(samples, 3 * RATE), rng),
    "telephone": lambda samples, rng: telephone(middle(samples, 3 * RATE), RATE, rng),
    "room": lambda samples, rng: room(middle(samples, 3 * RATE), RATE, rng),
    "device": lambda samples, rng: _device(middle(samples, 3 * RATE), rng),
}


class Person(NamedTuple):
    name: str
    corpus: str
    enrolment: dict[str, list[np.ndarray]]  # By the equipment: clean, narrow or telephone.
    tests: dict[str, list[np.ndarray]]  # By the change. Only LibriSpeech has other sessions.


def listed(corpus: dict[str, object]) -> list[Utterance]:
    settings = resolve({"name": "any", "corpus": corpus})["corpus"]
    return read_corpus(Origin.of("corpus", settings, "").listing)[0]


def librispeech(path: str) -> list[Utterance]:
    study = yaml.safe_load((Path(__file__).parents[2] / "config/background.yaml").read_text())
    return listed(study["corpus"] | {"path": path})


def by_speaker(utterances: list[Utterance]) -> dict[str, list[Utterance]]:
    speakers = defaultdict(list)
    for each in sorted(utterances, key=lambda each: (each.speaker, each.name)):
        speakers[each.speaker].append(each)
    return speakers


def _heard(utterances: list[Utterance]) -> list[np.ndarray]:
    return [load_audio(each.path, RATE)[0] for each in utterances]


def _person(name: str, corpus: str, own: list[Utterance], others: list[Utterance]) -> Person:
    """`own` is one session, whose start enrols and whose end tests."""
    rng, held = random_stream("refit", name), min(len(own) * 2 // 5, 8)
    enrolment, left = [], ENROLMENT_SECONDS * RATE
    for samples in _heard(own[: len(own) - held][:15]):
        if left > RATE:
            enrolment.append(samples[:left])
        left -= len(samples)
    same = _heard(own[len(own) - held :])
    line = int(rng.integers(1 << 32))  # All of an enrolment is one call.
    equipment = {
        "clean": enrolment,
        "telephone": [telephone(each, RATE, np.random.default_rng(line)) for each in enrolment],
    }
    changed = _heard(others) or same
    tests = {kind: [change(each, rng) for each in changed] for kind, change in CHANGES.items()}
    if others:
        equipment["narrow"] = [_narrow(each, rng) for each in enrolment]
        tests["same"] = [CHANGES["clean"](each, rng) for each in same]
    else:
        del tests["narrow"]
    return Person(name, corpus, equipment, tests)


def people(
    across_sessions: list[Utterance], sittings: dict[str, list[Utterance]]
) -> Iterator[Person]:
    for name, own in by_speaker(across_sessions).items():
        chapters = defaultdict(list)
        for each in own:
            chapters[each.session].append(each)
        longest, *others = sorted(chapters.values(), key=len, reverse=True)
        if others:
            in_turn = [each for each in chain(*zip_longest(*others)) if each]
            yield _person(name, "librispeech", longest, in_turn[:12])
    for corpus, utterances in sittings.items():
        for name, own in list(by_speaker(utterances).items())[DEVELOPMENT]:
            yield _person(name, corpus, own, [])
