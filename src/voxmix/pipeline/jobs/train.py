"""Train a batch of speakers, reusing the model of each whose speech has not changed."""

from dataclasses import asdict
from pathlib import Path
from typing import Any

from voxmix.files import join, read_arrays, write_arrays
from voxmix.pipeline.store import read_settings, read_speech
from voxmix.recognition.enrolment import Utterances, train_speaker, train_together
from voxmix.recognition.holdout import hold_out
from voxmix.seeds import digest


def run(
    output: str,
    model: dict[str, Any],
    choice: str | None,
    held_out: bool,
    speakers: list[list[str]],
    kept: list[str],
) -> None:
    settings = read_settings(model, choice)
    stamp = digest(asdict(settings))  # What `auto` chooses can change under the same file name.

    def utterances(shards: list[str]) -> Utterances:
        recordings = read_speech(shards)
        return [each.frames for each in (hold_out(recordings)[0] if held_out else recordings)]

    if settings.pooled:
        write_arrays(
            output, train_together(settings, lambda: map(utterances, speakers), len(speakers))
        )
        print(f"Models of {len(speakers)} speakers trained together.")
        return
    parts, reused = [], 0
    for shards, path in zip(speakers, kept, strict=True):
        arrays = read_arrays(path) if Path(path).exists() else {}
        if arrays.pop("stamp", None) == stamp:
            reused += 1
        else:
            arrays = train_speaker(settings, utterances(shards))
            write_arrays(path, {**arrays, "stamp": stamp})
        parts.append(arrays)
    write_arrays(output, join(parts))
    print(f"Models of {len(speakers) - reused} speakers trained, {reused} reused.")
