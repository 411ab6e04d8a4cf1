"""A front end's whole path from samples to the frames that a model sees."""

import numpy as np

from voxmix.errors import InputError
from voxmix.features.htk import frame_lengths, mfcc
from voxmix.features.speech import Speech, normalized
from voxmix.settings import FrontEnd

_MFCC_SETTINGS = (
    "window_ms",
    "step_ms",
    "filters",
    "low_hz",
    "high_hz",
    "preemphasis",
    "power",
    "energy",
    "cepstra",
)
SHORTEST_MS = 32
_CLICK_SAMPLES = 32
SILENCE = 1.5 / 32768  # A swing of one step in 16 bits is dither, not sound.


def require_sound(samples: np.ndarray, sample_rate: int, name: object) -> None:
    """Refuse a clip that cannot be anyone's speech. Every front end refuses the same clips."""
    if len(samples) < SHORTEST_MS * sample_rate / 1000:
        raise InputError(
            f"{name} is shorter than one frame of {SHORTEST_MS} ms. Use a longer clip."
        )
    if np.count_nonzero(np.abs(samples - samples.mean()) > SILENCE) < _CLICK_SAMPLES:
        raise InputError(f"{name} is wholly silent. Record it again, or choose another channel.")


def extract(samples: np.ndarray, front_end: FrontEnd, session: str = "") -> Speech:
    """Features of mono samples at the front end's rate."""
    seconds = len(samples) / front_end.sample_rate
    if (missing := int(front_end.window_ms * front_end.sample_rate / 1000) - len(samples)) > 0:
        samples = np.pad(samples, (0, missing))
    frames = mfcc(
        samples,
        front_end.sample_rate,
        **{name: getattr(front_end, name) for name in _MFCC_SETTINGS},
    )[:, : front_end.values]
    if front_end.vad_db is not None or front_end.pause_ms is not None:
        frames = frames[_is_kept(samples, front_end)]
    return Speech(normalized(frames, front_end), seconds, session)


def _is_kept(samples: np.ndarray, front_end: FrontEnd) -> np.ndarray:
    """Whether each frame is loud enough, and near enough to speech. The loudest always is."""
    width, hop = frame_lengths(front_end.sample_rate, front_end.window_ms, front_end.step_ms)
    windows = np.lib.stride_tricks.sliding_window_view(samples, width)[::hop]
    energy = np.einsum("tn,tn->t", windows, windows).astype(float)
    kept = energy >= energy.max() * 10 ** (-(front_end.vad_db or np.inf) / 10)
    if front_end.pause_ms is not None:
        # Halfway in decibels from the background to the peak, so a click cannot hide the speech.
        background = np.sort(energy[kept])[kept.sum() // 10]
        speech = np.flatnonzero(energy >= np.sqrt(background * energy.max()))
        kept &= _is_near(speech, len(energy), int(front_end.pause_ms / front_end.step_ms))
    return kept


def _is_near(places: np.ndarray, length: int, reach: int) -> np.ndarray:
    """Whether each index up to `length` is within `reach` of one of the sorted `places`."""
    indices = np.arange(length)
    return places.searchsorted(indices - reach) < places.searchsorted(indices + reach, "right")
