"""A run's scores and calibration, read back from their files."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from voxmix.errors import InputError
from voxmix.files import Arrays, join, read_arrays, read_json
from voxmix.pipeline.store import decided, read_models
from voxmix.recognition.calibration import Scores
from voxmix.recognition.decision import Confidence, Evidence
from voxmix.recognition.system import System


class Scored(NamedTuple):
    scores: Scores
    enrolled: list[str]
    speakers: np.ndarray  # Each utterance's own.
    truth: np.ndarray  # The same as a column of the scores, or −1 for a stranger.


def read_scores(paths: Sequence[str], streams: int = 1) -> Scored:
    """Join the batches, which are given one stream after another, by speaker and utterance."""
    matrices: list[np.ndarray] = []
    for own in np.split(np.array(paths), streams)[::-1]:  # The first stream's lengths count.
        batches = [read_arrays(path) for path in own]
        enrolled = [batch.pop("speakers") for batch in batches][-1].tolist()
        rows = join(batches)
        order = np.lexsort((rows["utterances"], rows["truth"]))
        matrices.insert(0, rows["scores"][order])
    speakers = rows["truth"][order]
    columns = {speaker: column for column, speaker in enumerate(enrolled)}
    return Scored(
        Scores(matrices, rows["frames"][order], rows["seconds"][order], rows["utterances"][order]),
        enrolled,
        speakers,
        np.array([columns.get(speaker, -1) for speaker in speakers.tolist()], int),
    )


def read_streams(
    system: System, streams: Sequence[Mapping[str, list[str]]]
) -> tuple[System, list[str], list[Arrays]]:
    """The system with each `auto` model decided, its speakers, and each stream's arrays."""
    chosen, arrays = [], []
    for stream, files in zip(system.streams, streams, strict=True):
        speakers, own = read_models(files["models"], next(iter(files["shared"]), None))
        chosen.append(
            replace(stream, model=decided(stream.model, next(iter(files["choice"]), None)))
        )
        arrays.append(own)
    return replace(system, streams=tuple(chosen)), speakers, arrays


def weigh(
    system: System, tests: Scored, calibration: str | None, calibrate: bool
) -> Iterator[tuple[np.ndarray, Evidence]]:
    """Rows of the tests with their evidence: all at once, unless the scores were imported.

    Imported scores have no held-out enrolment, so each half of the tests calibrates the other.
    """
    rows = np.arange(len(tests.truth))
    if calibration or not calibrate:
        confidence = Confidence.from_dict(read_json(calibration)) if calibration else None
        yield rows, Evidence(system, tests.scores, tests.enrolled, confidence)
        return
    for own, other in ((rows[::2], rows[1::2]), (rows[1::2], rows[::2])):
        known = other[tests.truth[other] >= 0]
        if not len(known):
            raise InputError("There are too few tests to calibrate imported scores on. Add some.")
        confidence = Confidence.fit(
            system, tests.enrolled, [], (tests.scores.take(known), tests.truth[known])
        )
        yield own, Evidence(system, tests.scores.take(own), tests.enrolled, confidence)
