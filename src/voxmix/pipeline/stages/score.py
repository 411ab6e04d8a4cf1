"""Score a batch of tests, or the held-out enrolment speech, against every speaker."""

from collections.abc import Iterable, Iterator, Sequence
from typing import Any

import numpy as np

from voxmix.errors import InputError
from voxmix.features.speech import Speech
from voxmix.files import join, write_arrays
from voxmix.front_ends import FRONT_ENDS, FrontEnd
from voxmix.pipeline.store import (
    Features,
    StoredSpeakers,
    read_entries,
    read_models,
)
from voxmix.recognition.holdout import NOTHING_HELD, held_out_trials
from voxmix.settings import from_dict
from voxmix.speaker_models import MODELS

_FRAMES_AT_ONCE = 100_000
Trial = tuple[str, Speech]  # With its true speaker.


def run(
    model: dict[str, Any],
    front_end: dict[str, Any],
    models: list[str],
    shared: str | None,
    split: str,
    utterances: str,
    view: str,
    features: list[str],
    output: str,
) -> None:
    speakers, arrays = read_models(models, shared)
    score = from_dict(MODELS, model).scorer(arrays)
    stored = StoredSpeakers(read_entries(split, utterances), Features(features))
    heard_by = from_dict(FRONT_ENDS, front_end)
    parts = [
        score_arrays(score([speech for _, speech in some]), some, heard_by)
        for some in _in_groups(_trials(stored, view, heard_by))
    ]
    if not parts:
        raise InputError(NOTHING_HELD)
    scored = join(parts) | {"speakers": np.array(speakers)}
    write_arrays(output, scored)
    print(f"Scored {len(scored['scores'])} trials against {len(speakers)} speakers.")


def _trials(stored: StoredSpeakers, view: str, front_end: FrontEnd) -> Iterator[Trial]:
    for speaker, own in stored.items():
        if view == "whole":
            viewed = own
        elif view == "quiet":
            viewed = [front_end.quietest_fifth(speech) for speech in own]
        elif view.startswith("held-out"):
            viewed = held_out_trials(own, len(stored), front_end, view.removeprefix("held-out-"))
        else:
            seconds = float(view.removesuffix("s"))
            viewed = [piece for speech in own for piece in front_end.pieces(speech, seconds)]
        yield from ((speaker, speech) for speech in viewed)


def _in_groups(trials: Iterable[Trial]) -> Iterator[list[Trial]]:
    group, frames = [], 0
    for trial in trials:
        group.append(trial)
        frames += len(trial[1].frames)
        if frames >= _FRAMES_AT_ONCE:
            yield group
            group, frames = [], 0
    if group:
        yield group


def score_arrays(
    scores: np.ndarray, rows: Sequence[tuple[str, Speech]], front_end: FrontEnd
) -> dict[str, Any]:
    """Rows of a file of scores: one for each of the (true speaker, speech)."""
    return {
        "scores": scores,
        "utterances": np.array([speech.name for _, speech in rows], str),
        "truth": np.array([speaker for speaker, _ in rows], str),
        "frames": np.array([front_end.frame_count(speech) for _, speech in rows], int),
        "seconds": np.array([speech.seconds for _, speech in rows], float),
    }
