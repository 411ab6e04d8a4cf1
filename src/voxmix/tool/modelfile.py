"""The model file: a zip of NumPy arrays and one JSON header. docs/model-file.md has the format."""

import glob
import json
import os
import stat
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
from voxmix.recognition.system import System
from voxmix.speaker_models.base import stacked
from voxmix.speaker_models.segments import Summary
from voxmix.tool.enrolment import Enrolment, Voice, summarising_models
from voxmix.tool.migration import from_version_1
from voxmix.tool.validation import check_decision, check_models, check_speakers, check_system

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
    is_from_version_1: bool = False  # Its system is then 0.1.0's, also after `add`.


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
        "from_version_1": trained.is_from_version_1,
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
    content = {"header": np.frombuffer(json.dumps(header).encode(), np.uint8), **arrays}
    with changing(path) as real:
        check_replaceable(real)
        for left in real.parent.glob(f".{glob.escape(real.name)}.*.partial"):
            left.unlink()  # A killed save's.
        write_arrays(real, content, stat.S_IMODE(real.stat().st_mode) if real.exists() else 0o600)


@contextmanager
def changing(path: FilePath) -> Iterator[Path]:
    """The file behind any link, once no other process or thread is changing it."""
    from filelock import FileLock  # Identifying does without this import.

    real = Path(os.path.realpath(path))
    try:
        with FileLock(real.parent / f".{real.name}.lock", is_singleton=True):
            yield real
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
            header = json.loads(archive["header"].tobytes(), parse_constant=int)  # No NaN.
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
        ArithmeticError,
        AttributeError,
    ):
        raise InputError(
            f"{path} is damaged or is not a voxmix model. Restore it, or enrol the speakers again."
        ) from None


def read_model(path: FilePath) -> Trained:
    with _opened(path) as (header, archive):
        try:
            system = System.from_dict(header["system"])
            check_storable(system)
            check_system(system)
        except InputError as error:
            raise ValueError from error
        streams = (
            replace(each, front_end=each.front_end.restored(within(archive, f"front{index}/")))
            for index, each in enumerate(system.streams)
        )
        system = replace(system, streams=tuple(streams))
        arrays = [within(archive, f"stream{index}/") for index in range(len(system.streams))]
        speakers, confidence = header["speakers"], Confidence.from_dict(header["confidence"])
        check_speakers(speakers)
        check_models(system, arrays, len(speakers))
        decision = confidence, header["priors"], header["false_accept"]
        check_decision(system, speakers, *decision)
        return Trained(system, speakers, arrays, *decision, bool(header.get("from_version_1")))


def read_enrolment(path: FilePath, trained: Trained) -> Enrolment | None:
    """The features that `trained` came from, if the file keeps them."""
    with _opened(path) as (header, archive):
        if header["speakers"] != trained.speakers:
            raise InputError(f"{path} has changed since it was loaded. Load it again.")
        if header["recordings"] is None:
            return None
        counts = np.array([each for *_, each in header["recordings"]])
        models, streams, summaries = summarising_models(trained.system), [], []
        if counts.dtype.kind != "i" or counts.min() < (not models):
            raise ValueError("recordings")
        for index, (stream, own) in enumerate(zip(trained.system.streams, counts.T, strict=True)):
            joined = archive[f"enrolment{index}"]
            check_arrays({"frames": joined}, {"frames": (own.sum(), stream.front_end.values or 0)})
            streams.append(np.split(joined.astype(np.float32), own.cumsum()[:-1]))
        for index, (model, arrays) in enumerate(zip(models, trained.arrays, strict=False)):
            summaries.append(Summary(**within(archive, f"summary{index}/")))
            model.check_summaries(summaries[-1], *arrays["directions"].shape)
        enrolment = {
            name: Voice([], [Summary._make(rows[at] for rows in each) for each in summaries])
            for at, name in enumerate(header["speakers"])
        }
        for (name, seconds, session, original, _), *frames in zip(
            header["recordings"], *streams, strict=True
        ):
            if not (0 < seconds < 1e6 and isinstance(session, str) and isinstance(original, str)):
                raise ValueError("recordings")
            original = original or Speech(frames[0], seconds).fingerprint()  # For every stream.
            enrolment[name].recordings.append(
                [Speech(each, seconds, session, "", original) for each in frames]
            )
        if not all(each.recordings for each in enrolment.values()):
            raise ValueError("recordings")
        return enrolment
