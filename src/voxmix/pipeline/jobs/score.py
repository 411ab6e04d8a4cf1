"""Score a batch of test utterances, or the held-out enrolment, against every speaker."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from voxmix.features.speech import Speech, pieces, quietest_fifth
from voxmix.files import write_arrays
from voxmix.pipeline.store import Record, read_models, read_shard
from voxmix.recognition.holdout import hold_out, trials
from voxmix.recognition.scoring import scorer
from voxmix.settings import FrontEnd, Stream


def run(
    output: str,
    stream: dict[str, Any],
    models: list[str],
    view: str | float,
    groups: list[list[str]],
) -> None:
    settings = Stream.from_dict(stream)
    score = scorer(settings, read_models(models))
    means, rows = [], []
    for shards in groups:
        utterances = [each for path in shards for each in read_shard(path)]
        viewed = list(_viewed(utterances, view, settings.front_end, len(groups)))
        means.append(score([speech.frames for _, speech in viewed]))
        rows += [
            (record.name, record.speaker, len(speech.frames), speech.seconds)
            for record, speech in viewed
        ]
    columns = {"names": str, "speakers": str, "frames": int, "seconds": float}
    arrays: dict[str, np.ndarray] = {
        name: np.array([row[at] for row in rows], kind)
        for at, (name, kind) in enumerate(columns.items())
    }
    write_arrays(output, {"means": np.concatenate(means), **arrays})
    print(f"Scored {len(rows)} trials against {means[0].shape[1]} speakers.")


def _viewed(
    utterances: list[tuple[Record, Speech]], view: str | float, front_end: FrontEnd, speakers: int
) -> Iterator[tuple[Record, Speech]]:
    if view == "held":
        held = hold_out([speech for _, speech in utterances])[1]
        yield from ((utterances[0][0], each) for each in trials(held, speakers, front_end))
        return
    for record, speech in utterances:
        if view == "whole":
            yield record, speech
        elif view == "quiet":
            yield record, speech._replace(frames=quietest_fifth(speech.frames, front_end))
        else:
            yield from ((record, each) for each in pieces(speech, float(view), front_end))
