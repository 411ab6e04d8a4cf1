"""From the audio that a user hands over to every stream's features."""

import os
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from functools import partial
from pathlib import Path

import numpy as np

from voxmix.corpus.audio import load_audio, resample
from voxmix.corpus.folders import read_folders
from voxmix.corpus.tables import tidy_name
from voxmix.errors import InputError, listing
from voxmix.features.frontend import extract, require_sound
from voxmix.features.htk import as_samples
from voxmix.features.speech import Speech
from voxmix.settings import System
from voxmix.tool.modelfile import Enrolment, FilePath
from voxmix.tool.training import in_parallel

UNKNOWN = "unknown"
Audio = FilePath | tuple[np.ndarray, int]  # A file, or mono samples and their rate.
Recordings = FilePath | Mapping[str, Iterable[Audio]]  # A subfolder a speaker, or names and audio.
Heard = list[Speech] | InputError  # One Speech for each stream, or why there is none.
_SECONDS_AT_ONCE = 300


def listen(audio: Audio, system: System, channel: int | None, session: str = "") -> Heard:
    samples = {}
    try:
        for rate in {stream.front_end.sample_rate for stream in system.streams}:
            if isinstance(audio, tuple) and len(audio) == 2 and np.ndim(audio[1]) == 0:
                samples[rate] = resample(as_samples(audio[0]), audio[1], rate)
            elif isinstance(audio, str | os.PathLike):
                samples[rate] = load_audio(audio, rate, channel=channel)[0]
            else:
                raise InputError("Give audio as a path, or as a tuple of samples and their rate.")
            require_sound(samples[rate], rate, "The audio" if isinstance(audio, tuple) else audio)
    except InputError as error:
        return error
    front_ends = (stream.front_end for stream in system.streams)
    return [extract(samples[each.sample_rate], each, session) for each in front_ends]


def in_groups(heard: Iterable[Heard]) -> Iterator[list[Heard]]:
    """Short clips together, which is faster, but never much speech in memory at once."""
    group, seconds = [], 0.0
    for each in heard:
        group.append(each)
        seconds += 0 if isinstance(each, InputError) else each[0].seconds
        if seconds > _SECONDS_AT_ONCE:
            yield group
            group, seconds = [], 0.0
    if group:
        yield group


def read_speakers(
    recordings: Recordings, system: System, channel: int | None, progress: bool
) -> Enrolment:
    """Every speaker's features, or one error that lists every bad file."""
    listed: list[tuple[str, Audio, str]]
    if isinstance(recordings, Mapping):
        own = {
            name: [each] if isinstance(each, str | os.PathLike) else list(each)
            for name, each in recordings.items()
        }
        listed = [(tidy_name(name), audio, "") for name, audios in own.items() for audio in audios]
        expected = set(map(tidy_name, own))
    else:
        listed = [
            (each.speaker, each.path, each.session) for each in read_folders(Path(recordings))
        ]
        expected = {name for name, _, _ in listed}
    if not listed:
        raise InputError(
            f"{recordings} holds no recordings. Make one subfolder of audio a speaker."
        )
    problems = [
        f"Speaker {name!r} has no audio." for name in expected - {name for name, _, _ in listed}
    ]
    problems += [
        f"A speaker cannot be called {name!r}: {UNKNOWN!r} means a stranger. Rename them."
        for name in expected
        if name.casefold() in (UNKNOWN, "")
    ]
    enrolment = defaultdict(list)
    work = [partial(listen, audio, system, channel, session) for _, audio, session in listed]
    for (name, _, _), heard in zip(listed, in_parallel(work, "Reading", progress), strict=True):
        if isinstance(heard, InputError):
            problems.append(str(heard))
        else:
            enrolment[name].append(heard)
    if problems:
        raise InputError(listing("Nobody was enrolled, because:", problems))
    return dict(enrolment)
