"""Kaldi's log mel filter bank, which pretrained speaker encoders take."""

from functools import lru_cache

import numpy as np

WINDOW_MS, STEP_MS = 25, 10
_LOW_HZ, _PREEMPHASIS = 20, 0.97


def log_filter_bank(samples: np.ndarray, sample_rate: int, bands: int) -> np.ndarray:
    """Float32 of shape (frames, bands): Povey windows, with no dither and no padding."""
    window, triangles = _tables(sample_rate, bands)
    frames = np.lib.stride_tricks.sliding_window_view(samples, len(window))
    frames = frames[:: sample_rate * STEP_MS // 1000]
    frames = frames - frames.mean(axis=1, keepdims=True)
    frames[:, 1:] -= np.float32(_PREEMPHASIS) * frames[:, :-1]  # The window hides the first sample.
    spectrum = np.fft.rfft(frames * window, 2 * len(triangles))[:, :-1]
    power = spectrum.real**2 + spectrum.imag**2
    return np.log(np.maximum(power @ triangles, np.finfo(np.float32).eps))


@lru_cache
def _tables(sample_rate: int, bands: int) -> tuple[np.ndarray, np.ndarray]:
    width = sample_rate * WINDOW_MS // 1000
    size = 1 << (width - 1).bit_length()
    mels = np.log1p(np.arange(size // 2) * sample_rate / size / 700)
    low, high = np.log1p(_LOW_HZ / 700), np.log1p(sample_rate / 2 / 700)
    edges, step = np.linspace(low, high, bands + 2, retstep=True)
    triangles = np.maximum(1 - np.abs(mels[:, None] - edges[1:-1]) / step, 0)
    return (np.hanning(width) ** 0.85).astype(np.float32), triangles.astype(np.float32)
