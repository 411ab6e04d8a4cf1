"""Fetching and unpacking the open corpora."""

import hashlib
import shutil
import tarfile
import urllib.request
from http.client import HTTPException
from pathlib import Path

from tqdm import tqdm

from voxmix.errors import InputError

_LOCAL_COPY = "To use a local copy instead, unpack the archive and set corpus.path to its folder."


def download(url: str, checksum: str, folder: Path) -> None:
    """Unpack the archive into `folder`, which appears only once it is whole.

    Args:
        checksum: The algorithm and the digest, as in "sha256:876c...".
    """
    staging = folder.with_name(f".{folder.name}.partial")
    shutil.rmtree(staging, ignore_errors=True)
    staging.mkdir(parents=True)
    try:
        _fetch(url, staging / "archive")
        _verify(url, staging / "archive", checksum)
        with tarfile.open(staging / "archive") as archive:
            archive.extractall(staging / "content", filter="data")  # Nothing lands outside.
        shutil.rmtree(folder, ignore_errors=True)
        (staging / "content").rename(folder)
    except tarfile.TarError as error:
        raise InputError(f"{url} cannot be unpacked safely ({error}). {_LOCAL_COPY}") from None
    finally:
        shutil.rmtree(staging, ignore_errors=True)


def _fetch(url: str, target: Path) -> None:
    try:
        with urllib.request.urlopen(url, timeout=60) as response, target.open("wb") as file:
            size = int(response.headers.get("Content-Length", 0)) or None
            with tqdm.wrapattr(file, "write", size, desc="Downloading", mininterval=2) as counted:
                shutil.copyfileobj(response, counted)
    except (OSError, HTTPException) as error:
        raise InputError(f"{url} could not be downloaded ({error}). {_LOCAL_COPY}") from None


def _verify(url: str, archive: Path, checksum: str) -> None:
    algorithm, expected = checksum.lower().split(":")
    with archive.open("rb") as file:
        found = hashlib.file_digest(file, algorithm).hexdigest()
    if found != expected:
        raise InputError(
            f"{url} has the {algorithm} checksum {found}, not {expected}: the download was cut "
            f"short or the file has changed. Try again. {_LOCAL_COPY}"
        )
