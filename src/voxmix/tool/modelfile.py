"""The model file: a zip of NumPy arrays and one JSON header. docs/model-file.md has the format."""

import json
import os
import zipfile
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np

from voxmix.errors import InputError
from voxmix.features.speech import Speech
from voxmix.files import Arrays, check_arrays, within, write_arrays
from voxmix.recognition.decision import Confidence
from voxmix.recognition.system import Stream, System
from voxmix.speaker_models.base import stacked
from voxmix.speaker_models.segments import Summary
from voxmix.tool.enrolment import Enrolment, Voice, summarising_models
from voxmix.tool.migration import from_version_1

FORMAT, VERSION = "voxmix-model", 2
FilePath = str | os.PathLike[str]


@dataclass(frozen=True)
class Trained:
    """All that is needed to score."""

    system: System
    speakers: list[str]
    arrays: list[Arrays]  # One for each stream.
    confidence: Confidence
    priors: list[float] | None
    false_accept: float


def check_storable(system: System) -> None:
    """Opening a model file must never run anyone's code, or read another file."""
    for part in system.parts:
        if not part.is_storable:
            outside = part.user_code + part.user_files
            raise InputError(
                f"{system.name} uses {outside[0]}, and a model file holds only built-in parts. "
                "Choose another system."
            )


def write_model(path: FilePath, trained: Trained, enrolment: Enrolment | None) -> None:
    header: dict[str, Any] = {
        "format": FORMAT,
        "version": VERSION,
        "system": trained.system.to_dict(),
        "speakers": trained.speakers,
        "confidence": trained.confidence.to_dict(),
        "priors": trained.priors,
        "false_accept": trained.false_accept,
        "recordings": None,
    }
    arrays = {
        f"stream{index}/{name}": array
        for index, stream in enumerate(trained.arrays)
        for name, array in stream.items()
    }
    for index, stream in enumerate(trained.system.streams):
        arrays |= {f"front{index}/{name}": each for name, each in stream.front_end.stored().items()}
    if enrolment:
        recordings = [
            (name, each) for name in trained.speakers for each in enrolment[name].recordings
        ]
        header["recordings"] = [
            [
                name,
                each[0].seconds,
                each[0].session,
                each[0].original,
                [len(speech.frames) for speech in each],
            ]
            for name, each in recordings
        ]
        for index in range(len(trained.arrays)):
            frames = [each[index].frames for _, each in recordings]
            arrays[f"enrolment{index}"] = np.concatenate(frames, dtype=np.float16)
        summaries = zip(*(enrolment[name].summaries for name in trained.speakers), strict=True)
        for index, own in enumerate(summaries):
            rows = stacked([each._asdict() for each in own])
            arrays |= {f"summary{index}/{name}": each for name, each in rows.items()}
    try:
        write_arrays(
            path, {"header": np.frombuffer(json.dumps(header).encode(), np.uint8), **arrays}
        )
    except OSError as error:
        raise InputError(
            f"{path} cannot be written ({error.strerror}). Choose another place."
        ) from None


def check_replaceable(path: Path) -> None:
    """A model may be overwritten, even a damaged one. A recording named by mistake may not."""
    if path.is_file() and os.access(path, os.R_OK):
        with path.open("rb") as file:
            start = file.read(40)  # A zip member's 30 bytes of fields, then its name.
        if start and not (start.startswith(b"PK") and start.endswith(b"header.npy")):
            raise InputError(f"{path} is not a voxmix model, and is left alone. Name another file.")


@contextmanager
def _opened(path: FilePath) -> Iterator[tuple[dict[str, Any], Any]]:
    try:
        with (
            Path(path).open("rb") as file,
            np.lib.npyio.NpzFile(file, allow_pickle=False) as archive,
        ):
            if any(member.compress_type for member in zipfile.ZipFile(file).infolist()):
                raise ValueError("it is compressed, so it could unpack to any size")
            header = json.loads(archive["header"].tobytes())
            if header["format"] != FORMAT:
                raise ValueError("it has another format")
            if header["version"] > VERSION:
                raise InputError(
                    f"{path} has format version {header['version']}, newer than the {VERSION} that "
                    "this voxmix reads. Upgrade voxmix."
                )
            yield (from_version_1(header) if header["version"] == 1 else header), archive
    except InputError:
        raise
    except (FileNotFoundError, IsADirectoryError, PermissionError) as error:
        raise InputError(
            f"{path} cannot be read ({error.strerror}). Check the model's path."
        ) from None
    except (
        zipfile.BadZipFile,
        ValueError,
        LookupError,
        TypeError,
        OSError,
        EOFError,
        RuntimeError,
        MemoryError,
    ):
        raise InputError(
            f"{path} is damaged or is not a voxmix model. Restore it, or enrol the speakers again."
        ) from None


def read_model(path: FilePath) -> Trained:
    with _opened(path) as (header, archive):
        try:
            system = System.from_dict(header["system"])
            check_storable(system)
        except InputError as error:
            raise ValueError from error
        streams = (
            replace(each, front_end=each.front_end.restored(within(archive, f"front{index}/")))
            for index, each in enumerate(system.streams)
        )
        system = replace(system, streams=tuple(streams))
        arrays = [within(archive, f"stream{index}/") for index in range(len(system.streams))]
        for stream, parts in zip(system.streams, arrays, strict=True):
            _check_arrays(parts, stream, len(header["speakers"]))
        confidence = Confidence.from_dict(header["confidence"])
        return Trained(
            system, header["speakers"], arrays, confidence, header["priors"], header["false_accept"]
        )


def _check_arrays(arrays: Arrays, stream: Stream, speakers: int) -> None:
    if stream.front_end.values is None:
        raise ValueError("its front end is not one that a model file can hold")
    check_arrays(arrays, stream.model.shapes(speakers, stream.front_end.values))


def read_enrolment(path: FilePath, trained: Trained) -> Enrolment | None:
    """The features that `trained` came from, if the file keeps them."""
    with _opened(path) as (header, archive):
        if header["speakers"] != trained.speakers:
            raise InputError(f"{path} has changed since it was loaded. Load it again.")
        if header["recordings"] is None:
            return None
        edges = np.cumsum([counts for *_, counts in header["recordings"]], axis=0)[:-1].T
        streams = [
            np.split(archive[f"enrolment{index}"].astype(np.float32), ends)
            for index, ends in enumerate(edges)
        ]
        summaries = [
            Summary(**within(archive, f"summary{index}/"))
            for index, _ in enumerate(summarising_models(trained.system))
        ]
        enrolment = {
            name: Voice([], [Summary._make(rows[at] for rows in each) for each in summaries])
            for at, name in enumerate(header["speakers"])
        }
        for (name, seconds, session, original, _), *frames in zip(
            header["recordings"], *streams, strict=True
        ):
            enrolment[name].recordings.append(
                [Speech(each, seconds, session, "", original) for each in frames]
            )
        return enrolment
