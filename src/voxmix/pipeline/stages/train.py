"""Fit a model to each speaker of a batch."""

from typing import Any

import numpy as np

from voxmix.files import read_arrays, write_arrays
from voxmix.pipeline.store import Features, StoredSpeakers, decided, read_entries
from voxmix.recognition.holdout import hold_out
from voxmix.settings import from_dict
from voxmix.speaker_models import MODELS


def run(
    model: dict[str, Any],
    choice: str | None,
    shared: str | None,
    split: str,
    speakers: str,
    part: str,
    features: list[str],
    output: str,
) -> None:
    settings = decided(from_dict(MODELS, model), choice)
    batch = stored_speakers(split, speakers, part, features)
    settings.require_enough(batch.frame_counts(), {})
    arrays = settings.enroll(read_arrays(shared) if shared else {}, batch)
    write_arrays(output, {"speakers": np.array(list(batch)), **arrays})
    print(f"Models of {len(batch)} speakers trained.")


def stored_speakers(split: str, speakers: str, part: str, features: list[str]) -> StoredSpeakers:
    """The part is "all" of their speech, or all "but-" the units that are held out."""
    entries, stored = read_entries(split, speakers), Features(features)
    if part == "all":
        return StoredSpeakers(entries, stored)
    return StoredSpeakers(
        entries, stored, lambda own: hold_out(own, part.removeprefix("but-")).kept
    )
