"""Finding the encoder: a file that the user names, or CAM++ from the Hugging Face hub."""

import hashlib
import os
from functools import lru_cache
from pathlib import Path
from typing import NamedTuple

from voxmix.errors import InputError

VARIABLE = "VOXMIX_ENCODER"
MAX_BYTES = 2 << 30  # ONNX's own limit for one file.
_TIMEOUT_SECONDS = 5


class HubFile(NamedTuple):
    repository: str
    revision: str
    name: str
    sha256: str


# Wang et al., Interspeech 2023. The weights are the 3D-Speaker project's, under Apache-2.0.
CAMPPLUS = HubFile(
    "csukuangfj/speaker-embedding-models",
    "0743f301363dec56491a490f6d6cbc9d67f9a3bf",
    "3dspeaker_speech_campplus_sv_zh_en_16k-common_advanced.onnx",
    "aa3cfc16963a10586a9393f5035d6d6b57e98d358b347f80c2a30bf4f00ceba2",
)


def named_encoder(given: str | os.PathLike[str] | None) -> str | None:
    """The file that an option or else the environment names."""
    return os.fspath(given) if given else os.environ.get(VARIABLE) or None


def sha256(path: str) -> str:
    file = Path(path)
    if not file.is_file() or (status := file.stat()).st_size > MAX_BYTES:
        raise InputError(f"The encoder {path} is not an ONNX file of at most 2 GB. Check the path.")
    return _digest(file, status.st_ctime_ns)


@lru_cache
def _digest(file: Path, changed: int) -> str:
    try:
        with file.open("rb") as content:
            return hashlib.file_digest(content, "sha256").hexdigest()
    except OSError as error:
        raise InputError(f"The encoder {file} cannot be read ({error.strerror}).") from None


def same_encoder(digest: str, last_seen: str) -> str:
    """A model's own encoder: where it last was, where the environment says, or at the hub."""
    places = [each for each in (last_seen, named_encoder(None)) if each and Path(each).is_file()]
    for path in places:
        if sha256(path) == digest:
            return path
    if digest == CAMPPLUS.sha256:
        return from_hub()
    state = f"{places[-1]} is another one" if places else f"{last_seen} is gone"
    raise InputError(
        f"This model needs the encoder with the SHA-256 {digest[:16]}..., and {state}. "
        f"Name the right file with --encoder or {VARIABLE}."
    )


def from_hub() -> str:
    """The verified file in the hub's cache. It is downloaded only the first time."""
    os.environ.setdefault("HF_HUB_DISABLE_TELEMETRY", "1")
    import huggingface_hub as hub

    repository, revision, name, digest = CAMPPLUS
    path = hub.try_to_load_from_cache(repository, name, revision=revision)
    if isinstance(path, str) and sha256(path) == digest:
        return path
    remedy = (
        f"Download {name} from {repository} elsewhere, and name it with --encoder or {VARIABLE}."
    )
    try:
        # One question first, since a download would keep retrying where there is no network.
        address = hub.hf_hub_url(repository, name, revision=revision)
        hub.get_hf_file_metadata(address, token=False, timeout=_TIMEOUT_SECONDS)
        path = hub.hf_hub_download(
            repository, name, revision=revision, token=False, force_download=isinstance(path, str)
        )
    except Exception as error:  # The hub and its HTTP client share no narrower class.
        raise InputError(
            f"The encoder could not be downloaded ({type(error).__name__}). {remedy}"
        ) from None
    if sha256(path) != digest:
        raise InputError(
            f"The downloaded encoder has the wrong SHA-256, so it is not used. {remedy}"
        )
    return path
