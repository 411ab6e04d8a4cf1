"""Decoding audio by its content, a block at a time."""

import os
import re
from collections.abc import Generator, Iterable, Iterator
from contextlib import closing, contextmanager
from itertools import chain
from pathlib import Path
from typing import BinaryIO

import numpy as np
import soundfile
import soxr

from voxmix.errors import InputError

MAX_SECONDS = 6 * 3600
MAX_CHANNELS = 64
MIN_RATE, MAX_RATE = 1_000, 384_000
MAX_AMPLITUDE = 2.0**16  # Float files are sometimes saved on the 16-bit scale, but no higher.

_BLOCK_VALUES = 1 << 20
_SOUNDFILE_SIGNATURES = (b"RIFF", b"RIFX", b"RF64", b"riff", b"fLaC", b"OggS", b"FORM", b".snd")
# No playlist formats: those would open other files or addresses.
_FFMPEG_FORMATS = "nistsphere,mp3,mov,aac,flac,matroska,caf,asf,amr"
_UNKNOWN_SIZE = 0x7FFF0000  # Programs that write WAV to a pipe put about 2**31 or 2**32 here.
_TRUNCATED = "is truncated or damaged. Copy or export it again."
Blocks = Generator[tuple[np.ndarray, int], None, None]  # (frames, channels), and the rate.


class _UnusableError(Exception):
    """What is wrong with a file, worded to follow its name."""


def load_audio(
    path: str | os.PathLike[str],
    sample_rate: int | None = None,
    *,
    channel: int | None = None,
    span: tuple[float, float | None] | None = None,
) -> tuple[np.ndarray, int]:
    """Mono float32 samples in [-1, 1], and their rate.

    Args:
        sample_rate: The rate to resample to; by default the file's own.
        channel: The channel to keep, counted from 1; by default all are mixed.
        span: Start and end in seconds; an end of None is the end of the file.
    """
    with _decoded(path, span) as blocks:
        return _join(blocks, sample_rate, channel)


def audio_blocks(
    path: str | os.PathLike[str], sample_rate: int, channel: int | None
) -> Iterator[np.ndarray]:
    """Mono samples a block at a time, on the file's own scale."""
    with _decoded(path, None) as blocks:
        yield from (samples for samples, _, _ in _resampled(blocks, sample_rate, channel))


@contextmanager
def _decoded(
    path: str | os.PathLike[str], span: tuple[float, float | None] | None
) -> Iterator[Blocks]:
    try:
        with Path(path).open("rb", buffering=0) as file:
            signature = file.read(4)
            file.seek(0)
            if not signature:
                raise _UnusableError("is empty. Copy or record it again.")
            decode = _soundfile_blocks if signature in _SOUNDFILE_SIGNATURES else _ffmpeg_blocks
            with closing(decode(file, span or (0, None))) as blocks:
                yield blocks
    except FileNotFoundError:
        raise InputError(f"{path} does not exist. Correct the path or restore the file.") from None
    except OSError as error:
        raise InputError(f"{path} cannot be read ({error.strerror}). Check the path.") from None
    except _UnusableError as error:
        raise InputError(f"{path} {error}") from None


def resample(samples: np.ndarray, rate: int, sample_rate: int) -> np.ndarray:
    """Mono samples in memory, treated as `load_audio` treats a file's."""
    try:
        return _join([(samples[:, None], rate)] if len(samples) else [], sample_rate, None)[0]
    except _UnusableError as error:
        raise InputError(f"The audio {error}") from None


def _join(
    blocks: Iterable[tuple[np.ndarray, int]], sample_rate: int | None, channel: int | None
) -> tuple[np.ndarray, int]:
    pieces, rates, peaks = zip(*_resampled(blocks, sample_rate, channel), strict=True)
    samples = np.concatenate(pieces)
    if max(peaks) > 16:  # No overshoot is this large: the floats are on the 16-bit scale.
        samples /= 32768
    return samples.clip(-1, 1, out=samples), rates[0]


def _resampled(
    blocks: Iterable[tuple[np.ndarray, int]], sample_rate: int | None, channel: int | None
) -> Iterator[tuple[np.ndarray, int, float]]:
    """Mono samples, their rate, and the peak of the block that they came from."""
    resampler, seconds = None, 0.0
    for block, rate in blocks:
        seconds += len(block) / max(rate, 1)
        _check_limits(rate, block.shape[1], seconds)
        peak = max(block.max(), -block.min())
        if not peak <= MAX_AMPLITUDE:
            raise _UnusableError("holds NaN, infinite or absurd samples. Export it again as PCM.")
        mono = _mono(block, channel)
        sample_rate = sample_rate or rate
        if rate != sample_rate:
            resampler = resampler or soxr.ResampleStream(rate, sample_rate, 1)
            mono = resampler.resample_chunk(mono)
        yield mono, sample_rate, peak
    if not seconds or sample_rate is None:
        raise _UnusableError("is empty: it holds no samples. Copy or record it again.")
    if resampler:
        yield resampler.resample_chunk(np.empty(0, np.float32), last=True), sample_rate, 0


def _mono(block: np.ndarray, channel: int | None) -> np.ndarray:
    channels = block.shape[1]
    if channels == 1:
        return block[:, 0]
    if channel is None:
        return block @ np.full(channels, 1 / channels, np.float32)
    if not 1 <= channel <= channels:
        raise _UnusableError(f"has {channels} channels, so choose a channel from 1 to {channels}.")
    return block[:, channel - 1].copy()


def _check_limits(rate: int, channels: int, seconds: float) -> None:
    if not MIN_RATE <= rate <= MAX_RATE:
        raise _UnusableError(f"is sampled at {rate} Hz. Resample to {MIN_RATE}–{MAX_RATE} Hz.")
    if channels > MAX_CHANNELS:
        raise _UnusableError(f"has {channels} channels. Keep at most {MAX_CHANNELS}.")
    if seconds > MAX_SECONDS:
        raise _UnusableError(f"is longer than the limit of {MAX_SECONDS // 3600} hours. Split it.")


def _soundfile_blocks(file: BinaryIO, span: tuple[float, float | None]) -> Blocks:
    try:
        with soundfile.SoundFile(os.dup(file.fileno())) as sound:
            if _log_shows_truncation(sound.extra_info):
                raise _UnusableError(_TRUNCATED)
            rate = sound.samplerate
            start = min(round(span[0] * rate), sound.frames)
            end = sound.frames if span[1] is None else min(round(span[1] * rate), sound.frames)
            _check_limits(rate, sound.channels, (end - start) / rate)
            if start:
                sound.seek(start)
            while start < end:
                wanted = min(end - start, _BLOCK_VALUES // sound.channels)
                block = sound.read(wanted, dtype="float32", always_2d=True)
                if len(block) < wanted:
                    raise _UnusableError(_TRUNCATED)
                start += wanted
                yield block, rate
    except soundfile.LibsndfileError as error:
        raise _UnusableError(f"cannot be decoded ({error.error_string}): it {_TRUNCATED}") from None


def _log_shows_truncation(log: str) -> bool:
    """libsndfile reads what is left of a cut file, and says so only in its log."""
    sizes = re.search(r"(?:data|SSND) : (\d+) \(should be (\d+)\)", log)
    if sizes:
        return int(sizes[2]) + 1 < int(sizes[1]) < _UNKNOWN_SIZE
    return "lacks an end-of-stream bit" in log


def _ffmpeg_blocks(file: BinaryIO, span: tuple[float, float | None]) -> Blocks:
    import av  # Most corpora never need it.

    try:
        # A file object without a name keeps FFmpeg from guessing by the extension.
        with (
            open(file.fileno(), "rb", closefd=False) as nameless,
            av.open(nameless, "r", options={"format_whitelist": _FFMPEG_FORMATS}) as container,
        ):
            stream = container.streams.audio[0]
            declared = float((stream.duration or 0) * (stream.time_base or 0))
            if container.format.name in ("mp3", "aac", "amr") and not stream.start_time:
                declared = 0  # Without a header, the length is a guess from the bit rate.
            to_float = av.AudioResampler("fltp", frame_size=1 << 14)
            position, rate = 0, MIN_RATE
            for decoded in chain(container.decode(stream), [None]):
                for frame in to_float.resample(decoded):
                    rate = frame.sample_rate
                    if not position and span[1] is None:
                        _check_limits(rate, frame.layout.nb_channels, declared - span[0])
                    start = max(round(span[0] * rate) - position, 0)
                    end = frame.samples if span[1] is None else round(span[1] * rate) - position
                    if end <= 0:
                        return
                    if start < min(end, frame.samples):
                        yield frame.to_ndarray().T[start:end], rate
                    position += frame.samples
            slack = 0.5 / rate if container.format.name == "nistsphere" else 0.25
            if position / rate < declared - slack:
                raise _UnusableError(_TRUNCATED)
    except (av.FFmpegError, IndexError, ValueError):
        raise _UnusableError(
            "cannot be decoded: it is not audio, is damaged, or has an unsupported coding such as "
            "shorten-compressed µ-law. Convert it to WAV or FLAC (for SPHERE, with sph2pipe)."
        ) from None
