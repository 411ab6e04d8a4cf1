"""Layouts that Kaldi's lists describe: a data folder, and speechocean762."""

from collections.abc import Iterator
from itertools import groupby
from pathlib import Path

from voxmix.corpus.tables import read_text, tidy_name
from voxmix.corpus.utterance import ENROLL, TEST, Utterance
from voxmix.errors import InputError, listing

_SPEECHOCEAN_ENROLLED = 12  # Of each speaker's 20 utterances.


def _child(folder: Path, name: str) -> Path:
    """The entry of that name in any letter case, or the name as given if there is none."""
    if (folder / name).exists() or not folder.is_dir():
        return folder / name
    matches = (entry for entry in folder.iterdir() if entry.name.lower() == name.lower())
    return next(matches, folder / name)


def _locate(base: Path, location: str) -> Path:
    for part in Path(location).parts:
        base = _child(base, part)
    return base


def read_list(path: Path) -> dict[str, str]:
    entries: dict[str, str] = {}
    for number, line in enumerate(read_text(path).splitlines(), 1):
        if (fields := line.strip().split(maxsplit=1)) and not fields[0].startswith("#"):
            if len(fields) < 2:
                raise InputError(f"{path}, line {number}: expected an id, a space and a value.")
            if entries.setdefault(fields[0], fields[1]) != fields[1]:
                raise InputError(f"{path}, line {number} repeats the id {fields[0]!r}. Keep one.")
    return entries


def _read_recordings(folder: Path) -> dict[str, Path]:
    path = _child(folder, "wav.scp")
    locations = {key: value.replace("\\", "/") for key, value in read_list(path).items()}
    if piped := [f"{key}: {value}" for key, value in locations.items() if value.endswith("|")]:
        heading = f"{path} has piped commands, which voxmix never runs. List audio files instead:"
        raise InputError(listing(heading, piped, most=10))
    # Kaldi's paths start where the recipe ran, which is usually a parent of the data folder.
    bases = (folder, *folder.absolute().parents, Path())
    some = list(locations.values())[:20]
    base = max(bases, key=lambda base: sum(_locate(base, each).exists() for each in some))
    return {key: _locate(base, location) for key, location in locations.items()}


def _read_segments(path: Path) -> Iterator[tuple[str, str, tuple[float, float | None] | None]]:
    for name, value in read_list(path).items():
        try:
            recording, start, end = value.split()
            span = (float(start), None if float(end) == -1 else float(end))
            if not 0 <= span[0] < (1e9 if span[1] is None else span[1]) <= 1e9:
                raise ValueError
        except ValueError:
            raise InputError(
                f"{path}: {name} needs a recording, a start and a later end, not {value!r}. "
                "For a channel, list each channel as its own file."
            ) from None
        yield name, recording, span


def read_kaldi(folder: Path) -> list[Utterance]:
    """wav.scp, utt2spk and perhaps segments, in which case a recording is a session."""
    recordings, speakers = _read_recordings(folder), read_list(_child(folder, "utt2spk"))
    if (path := _child(folder, "segments")).exists():
        segments = list(_read_segments(path))
    else:
        segments = [(name, name, None) for name in recordings]
    problems = [
        f"{name} has no speaker in utt2spk." for name, *_ in segments if name not in speakers
    ]
    with_audio = {name for name, recording, _ in segments if recording in recordings}
    problems += [f"{name} has no audio in wav.scp." for name in speakers if name not in with_audio]
    if problems:
        raise InputError(listing(f"The lists in {folder} disagree. Add or delete lines:", problems))
    return [
        Utterance(name, str(recordings[key]), tidy_name(speakers[name]), "", key * bool(span), span)
        for name, key, span in segments
    ]


def read_speechocean762(root: Path) -> list[Utterance]:
    """train/ and test/ hold different speakers, so each speaker's first utterances enrol."""
    if (inner := _child(root, "speechocean762")).is_dir():
        root = inner
    listed = [
        each for part in ("train", "test") for each in read_kaldi(_child(root.absolute(), part))
    ]
    listed.sort(key=lambda each: (each.speaker, each.name))
    return [
        each._replace(
            name="/".join(Path(each.path).parts[-3:]),
            split=ENROLL if place < _SPEECHOCEAN_ENROLLED else TEST,
        )
        for _, own in groupby(listed, key=lambda each: each.speaker)
        for place, each in enumerate(own)
    ]
