"""Write a system's features and vectors in Kaldi's format."""

from itertools import chain
from pathlib import Path
from typing import Any

import numpy as np

from voxmix.corpus.vectors import kaldi_key, write_kaldi
from voxmix.features.speech import PIECES
from voxmix.files import write_text
from voxmix.pipeline.scored import read_streams
from voxmix.pipeline.store import Features, StoredSpeech, read_entries
from voxmix.recognition.system import System


def run(
    system: dict[str, Any], streams: list[dict[str, Any]], fold: str, split: str, output: str
) -> None:
    """Each utterance is as the system met it, under its own side's condition."""
    settings, _, arrays = read_streams(System.from_dict(system), streams)
    sides = {
        "enrolment": read_entries(split, f"{fold}/enroll"),
        "tests": read_entries(split, f"{fold}/test"),
    }
    entries = list(chain(*sides.values()))
    lines = sorted(f"{kaldi_key(each.name)} {kaldi_key(each.speaker)}\n" for each in entries)
    write_text(Path(output, "utt2spk"), "".join(lines))
    for number, (stream, files, own) in enumerate(
        zip(settings.streams, streams, arrays, strict=True), 1
    ):
        speech = [StoredSpeech(sides[side], Features(files[side])) for side in sides]
        suffix = str(number) if len(streams) > 1 else ""
        if stream.front_end.unit == PIECES:
            write_kaldi(
                Path(output, f"feats{suffix}"),
                ((each.name, each.frames) for each in chain(*speech)),
            )
        vectors = [each for side in speech if (each := stream.model.vectors(own, side)) is not None]
        if vectors:
            named = zip((each.name for each in entries), np.concatenate(vectors), strict=True)
            write_kaldi(Path(output, f"vectors{suffix}"), named)
    print(f"Wrote {len(entries)} utterances.")
