"""The files that pass between jobs."""

import json
from collections.abc import Sequence
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from voxmix.features.speech import Speech
from voxmix.files import Arrays, atomic, join, read_arrays, read_json
from voxmix.recognition.calibration import Scores
from voxmix.settings import AUTO, Model


class Record(NamedTuple):
    """What computing an utterance's features showed. One with a problem has no frames."""

    name: str
    path: str
    speaker: str
    split: str
    session: str
    frames: int = 0
    seconds: float = 0
    fingerprint: str = ""  # Of the decoded samples, before any condition.
    problem: str = ""


def write_shard(path: str, records: Sequence[Record], frames: Sequence[np.ndarray]) -> None:
    """Two .npy arrays in a row: the records as JSON, then all the frames."""
    with atomic(path) as file:
        np.save(file, np.frombuffer(json.dumps(records).encode(), np.uint8))
        np.save(file, np.concatenate(frames) if frames else np.empty((0, 0), np.float32))


def read_records(path: str) -> list[Record]:
    return [Record(*fields) for fields in json.loads(np.load(path).tobytes())]


def read_shard(path: str) -> list[tuple[Record, Speech]]:
    """The usable utterances."""
    with Path(path).open("rb") as file:
        records = [Record(*fields) for fields in json.loads(np.load(file).tobytes())]
        parts = np.split(np.load(file), np.cumsum([each.frames for each in records])[:-1])
    return [
        (each, Speech(frames, each.seconds, each.session))
        for each, frames in zip(records, parts, strict=True)
        if not each.problem
    ]


def read_speech(shards: Sequence[str]) -> list[Speech]:
    return [speech for path in shards for _, speech in read_shard(path)]


def read_models(batches: Sequence[str], *names: str) -> Arrays:
    return join([read_arrays(path, *names) for path in batches])


def read_settings(fields: dict[str, Any], choice: str | None) -> Model:
    """The model's settings, with `auto` replaced by what was chosen."""
    model = Model(**fields)
    return model.decide(read_json(choice)["chosen"]) if choice else model


def read_fuzziness(fuzziness: Any, choice: str | None) -> float | None:
    return read_json(str(choice))["chosen"] if fuzziness == AUTO else fuzziness


class Scored(NamedTuple):
    scores: Scores
    names: list[str]
    speakers: list[str]
    truth: np.ndarray  # Each utterance's speaker as a column of the scores, or −1 for a stranger.


def read_scores(
    streams: Sequence[Sequence[str]], enrolled: Sequence[str], check: str | None = None
) -> Scored:
    """Join each stream's batches, leaving out the test utterances that the check set aside."""

    def joined(paths: Sequence[str], name: str) -> np.ndarray:
        return np.concatenate([read_arrays(path, name)[name] for path in paths])

    names, speakers, frames, seconds = (
        joined(streams[0], name) for name in ("names", "speakers", "frames", "seconds")
    )
    skipped = read_json(check)["skipped"] if check else []
    unwanted = {(each["utterance"], each["speaker"]) for each in skipped if each["split"] == "test"}
    kept = np.array([pair not in unwanted for pair in zip(names, speakers, strict=True)], bool)
    means = [joined(paths, "means")[kept] for paths in streams]
    columns = {speaker: index for index, speaker in enumerate(enrolled)}
    truth = np.array([columns.get(speaker, -1) for speaker in speakers[kept]], int)
    return Scored(
        Scores(means, frames[kept], seconds[kept]),
        names[kept].tolist(),
        speakers[kept].tolist(),
        truth,
    )
