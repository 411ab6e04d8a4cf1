"""Layouts that are trees of audio files: folders, YOHO, TIMIT and LibriSpeech."""

import os
import re
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path

from voxmix.corpus.tables import tidy_name
from voxmix.corpus.utterance import ENROLL, MAX_UTTERANCES, TEST, Utterance
from voxmix.errors import InputError

# A file with such a name is meant as audio, so it is reported if it turns out not to be.
_AUDIO_NAME = re.compile(
    r"\.(wave?|flac|og[ga]|opus|mp[34]|m4a|mov|mk[av]|aac|sph|nist|wv[12]|aif[fc]?|au|caf|webm|wma|amr|raw|pcm)$",
    re.IGNORECASE,
)
_AUDIO_START = re.compile(
    rb"RIF[FX]....WAVE|RF64|fLaC|OggS|NIST_1A|ID3[\2-\4]|\xff[\xe2\xe3\xf1-\xf3\xf9-\xfb]"
    rb"|....ftyp(M4A|mp4|iso|3gp|qt)|\x1aE\xdf\xa3|FORM....AIF",
    re.DOTALL,
)
CLUTTER = (".", "__MACOSX", "@eaDir")
_TIMIT_TESTS = 2


def audio_files(root: Path) -> Iterator[tuple[list[str], str]]:
    """Each audio file under `root`: the parts of its relative path, and its whole path."""
    if not root.is_dir():
        raise InputError(f"{root} is not a folder. Give the folder that holds the recordings.")
    found = 0

    def walk(folder: str, parts: list[str], above: set[str]) -> Iterator[tuple[list[str], str]]:
        nonlocal found
        if (real := os.path.realpath(folder)) in above:
            return  # A link back to a parent.
        for entry in sorted(os.scandir(folder), key=lambda entry: entry.name):
            if entry.name.startswith(CLUTTER):
                continue
            if entry.is_dir():
                yield from walk(entry.path, [*parts, entry.name], above | {real})
            elif _AUDIO_NAME.search(entry.name) or _starts_like_audio(entry):
                if (found := found + 1) > MAX_UTTERANCES:
                    raise InputError(f"{root} holds over {MAX_UTTERANCES:,} recordings, the limit.")
                yield [*parts, entry.name], entry.path

    try:
        yield from walk(str(root), [], set())
    except OSError as error:
        raise InputError(f"{error.filename} cannot be read ({error.strerror}).") from None


def _starts_like_audio(entry: os.DirEntry[str]) -> bool:
    if not entry.is_file():
        return False
    with Path(entry).open("rb") as file:
        return bool(_AUDIO_START.match(file.read(12)))


def read_folders(root: Path) -> list[Utterance]:
    """One folder a speaker; folders inside it are sessions."""
    utterances = []
    for parts, path in audio_files(root):
        if len(parts) == 1:
            raise InputError(f"{path} is in no speaker's folder. Make one subfolder a speaker.")
        session = parts[1] if len(parts) > 2 else ""
        utterances.append(Utterance("/".join(parts), path, tidy_name(parts[0]), "", session))
    return utterances


def read_yoho(root: Path) -> list[Utterance]:
    """enroll/<speaker>/<session>/ and verify/<speaker>/<session>/, at any depth."""
    splits = {"enroll": ENROLL, "verify": TEST}
    return [
        Utterance("/".join(parts), path, parts[-3], split, f"{split}-{parts[-2]}")
        for parts, path in audio_files(root)
        if len(parts) >= 4 and (split := splits.get(parts[-4].lower()))
    ]


def read_timit(root: Path) -> list[Utterance]:
    """<speaker>/<sentence>.wav at any depth. Each speaker's last two sx sentences are the test."""
    sentences: dict[str, dict[tuple[str, int], tuple[str, str]]] = defaultdict(dict)
    for parts, path in audio_files(root):
        if len(parts) > 1 and (match := re.match(r"(s[aix])(\d+)\.", parts[-1].lower())):
            # Some copies keep a converted SA1.WAV.wav beside SA1.WAV; one of them is enough.
            sentence = (match[1], int(match[2]))
            sentences[parts[-2].lower()].setdefault(sentence, ("/".join(parts), path))
    utterances = []
    for speaker, files in sentences.items():
        tests = sorted(sentence for sentence in files if sentence[0] == "sx")[-_TIMIT_TESTS:]
        for sentence, (name, path) in files.items():
            utterances.append(Utterance(name, path, speaker, TEST if sentence in tests else ENROLL))
    return utterances


def read_librispeech(root: Path) -> list[Utterance]:
    """<speaker>-<chapter>-<n> at any depth. A chapter is a session."""
    return [
        Utterance("/".join(parts), path, match[1], "", match[2])
        for parts, path in audio_files(root)
        if (match := re.match(r"(\d+)-(\d+)-\d+\.", parts[-1]))
    ]
