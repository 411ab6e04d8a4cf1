"""Learn what all speakers' models share, such as a background model."""

from typing import Any

from voxmix.files import write_arrays
from voxmix.pipeline.stages.train import stored_speakers
from voxmix.settings import from_dict
from voxmix.speaker_models import MODELS


def run(
    model: dict[str, Any], split: str, speakers: str, part: str, features: list[str], output: str
) -> None:
    settings, pool = from_dict(MODELS, model), stored_speakers(split, speakers, part, features)
    settings.require_enough({}, pool.frame_counts())
    write_arrays(output, settings.learn(pool))
    print(f"Learnt from {len(pool)} speakers.")
