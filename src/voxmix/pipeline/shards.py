"""Dividing a corpus into shards, which are computed once, and shards into jobs."""

import os
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from itertools import groupby
from pathlib import Path
from typing import TypeVar

from voxmix.corpus.protocol import read_corpus
from voxmix.corpus.utterance import ENROLL, TEST, Utterance
from voxmix.errors import InputError
from voxmix.features.conditions import BABBLE_VOICES
from voxmix.pipeline.study import Study
from voxmix.seeds import digest

_SHARD_FRAMES = 1_000_000
_BYTES_A_FRAME = 80  # 10 ms of telephone speech. Other codings are within a few times of it.
_BABBLE_SPEAKERS = 16
Unit = TypeVar("Unit")


@dataclass(frozen=True)
class Shard:
    """Utterances of one speaker and one split."""

    utterances: list[Utterance]
    key: str  # Changes when any of the files does.
    frames: float  # A guess from the files' sizes, for requesting resources.

    @property
    def speaker(self) -> str:
        return self.utterances[0].speaker


def pack(
    units: Iterable[Unit], *limits: tuple[Callable[[Unit], float], float]
) -> Iterator[list[Unit]]:
    """Consecutive batches, each as full as every (size of a unit, most in a batch) allows."""
    batch: list[Unit] = []
    totals = [0.0] * len(limits)
    for unit in units:
        sizes = [size(unit) for size, _ in limits]
        totals = [total + size for total, size in zip(totals, sizes, strict=True)]
        if batch and any(total > most for total, (_, most) in zip(totals, limits, strict=True)):
            yield batch
            batch, totals = [], sizes
        batch.append(unit)
    if batch:
        yield batch


def _stamped(utterance: Utterance) -> tuple[Utterance, list[int], float]:
    try:
        status = os.stat(utterance.path)  # noqa: PTH116 - pathlib is slow on a million files.
    except (OSError, ValueError):
        return utterance, [], 0  # The check reports it, together with every other problem.
    start, end = utterance.span or (0, None)
    frames = 100 * (end - start) if end else status.st_size / _BYTES_A_FRAME
    # The change time catches a file that was replaced with its modification time preserved.
    return utterance, [status.st_size, status.st_mtime_ns, status.st_ctime_ns], frames


def shard(utterances: list[Utterance], most: int) -> list[Shard]:
    return [
        Shard([each[0] for each in part], digest(part), sum(each[2] for each in part))
        for _, own in groupby(utterances, key=lambda each: each.speaker)
        for part in pack(
            map(_stamped, own), (lambda _: 1, most), (lambda each: each[2], _SHARD_FRAMES)
        )
    ]


class Corpus:
    """A study's shards for enrolment and test, and the speakers in and outside its trial."""

    def __init__(self, study: Study) -> None:
        config = study.config
        inside, self._outside = read_corpus(Path(study.source), config["corpus"], config["seed"])
        self.speakers = list(dict.fromkeys(each.speaker for each in inside if each.split == ENROLL))
        if not self.speakers:  # Jobs wait for the check through training, and none would train.
            raise InputError(f"{study.source} enrols nobody. Mark some recordings as enroll.")
        if config["strangers"] == "alternate":
            self.speakers = self.speakers[::2]
        enrolled, most = set(self.speakers), config["batch"]["utterances"]
        self.shards = {
            ENROLL: shard(
                [each for each in inside if each.split == ENROLL and each.speaker in enrolled], most
            ),
            TEST: shard([each for each in inside if each.split == TEST], most),
        }

    def count(self, side: str) -> int:
        return sum(len(each.utterances) for each in self.shards[side])

    def frames(self, side: str) -> float:
        return sum(each.frames for each in self.shards[side])

    def babble(self) -> list[Shard]:
        """One enrolment utterance from each of some speakers who are outside the trial."""
        voices = {each.speaker: each for each in self._outside if each.split == ENROLL}
        if len(voices) < BABBLE_VOICES:
            raise InputError(
                f"Babble needs {BABBLE_VOICES} speakers outside the trial, not {len(voices)}. "
                "Leave some out with corpus.speakers or corpus.exclude_speakers."
            )
        return shard(list(voices.values())[:_BABBLE_SPEAKERS], 1)
