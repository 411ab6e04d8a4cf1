"""Compute the features of a batch of shards, and note what is wrong with any file."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import xxhash

from voxmix.corpus.audio import load_audio
from voxmix.corpus.utterance import Utterance
from voxmix.errors import InputError
from voxmix.features.conditions import Degradation
from voxmix.features.frontend import extract, require_sound
from voxmix.files import write_json
from voxmix.pipeline.store import Record, read_records, write_shard
from voxmix.seeds import random_stream
from voxmix.settings import FrontEnd

_BABBLE_SECONDS = 30


@dataclass
class _Extractor:
    front_end: FrontEnd
    degradation: Degradation
    channel: int | None
    seed: int
    voices: list[np.ndarray]

    def samples(self, utterance: Utterance) -> np.ndarray:
        rate, span = self.front_end.sample_rate, utterance.span
        samples, _ = load_audio(utterance.path, rate, channel=self.channel, span=span)
        require_sound(
            samples, rate, f"{utterance.name} in {utterance.path}" if span else utterance.path
        )
        return samples

    def __call__(self, utterance: Utterance) -> tuple[Record, np.ndarray | None]:
        record = Record(*utterance[:5])
        try:
            samples = self.samples(utterance)
        except InputError as error:
            return record._replace(problem=str(error)), None
        fingerprint = xxhash.xxh3_64_hexdigest(samples.data)
        if self.degradation != Degradation():
            rng = random_stream(self.seed, "condition", utterance.name)
            samples = self.degradation.apply(samples, self.front_end.sample_rate, rng, self.voices)
        frames, seconds, _ = extract(samples, self.front_end)
        return record._replace(frames=len(frames), seconds=seconds, fingerprint=fingerprint), frames


def run(
    output: str,
    shards: dict[str, list[list[Any]]],
    front_end: dict[str, Any],
    degradation: dict[str, Any],
    channel: int | None,
    seed: int,
    voices: list[list[Any]],
) -> None:
    extractor = _Extractor(FrontEnd(**front_end), Degradation(**degradation), channel, seed, [])
    longest = _BABBLE_SECONDS * extractor.front_end.sample_rate
    extractor.voices = [extractor.samples(Utterance(*each))[:longest].copy() for each in voices]
    missing = [path for path in shards if not Path(path).exists()]
    for path in missing:
        records, frames = zip(*(extractor(Utterance(*each)) for each in shards[path]), strict=True)
        write_shard(path, records, [each for each in frames if each is not None])
    everything = [record for path in shards for record in read_records(path)]
    write_json(output, everything)
    computed = sum(len(shards[path]) for path in missing)
    print(f"Features of {computed} utterances computed, {len(everything) - computed} reused.")
