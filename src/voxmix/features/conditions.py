"""Simulated recording conditions: short tests, additive noise and a telephone line."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

TELEPHONE_BAND_HZ = (300, 3400)
TELEPHONE_RIPPLE_DB = 2.0  # Standard deviation of each of the cosines that shape a call.
TELEPHONE_GAIN_DB = 3.0
BABBLE_VOICES = 4
_TAPS = 256


@dataclass(frozen=True)
class Degradation:
    """What happens to one side (enrolment or test) of a study, in the order of these fields."""

    seconds: float | None = None
    noise: str | None = None  # "white" or "babble".
    snr_db: float = 20
    telephone: bool = False

    @property
    def label(self) -> str:
        """A name for paths."""
        parts = []
        if self.seconds:
            parts.append(f"{self.seconds}s")
        if self.noise:
            parts.append(f"{self.noise}{self.snr_db}dB")
        if self.telephone:
            parts.append("telephone")
        return "-".join(parts) or "clean"

    def apply(
        self,
        samples: np.ndarray,
        sample_rate: int,
        rng: np.random.Generator,
        voices: Sequence[np.ndarray] = (),
    ) -> np.ndarray:
        """The degraded samples. Babble is mixed from `voices`."""
        noise_rng, line_rng = rng.spawn(2)  # A call is the same with and without noise.
        if self.seconds:
            samples = middle(samples, round(self.seconds * sample_rate))
        if self.noise == "white":
            noise = noise_rng.standard_normal(len(samples), np.float32)
            samples = add_noise(samples, noise, self.snr_db)
        elif self.noise == "babble":
            samples = add_noise(samples, babble(voices, len(samples), noise_rng), self.snr_db)
        return telephone(samples, sample_rate, line_rng) if self.telephone else samples


def middle(samples: np.ndarray, length: int) -> np.ndarray:
    """The central `length` samples; the start of a recording is mostly silence."""
    start = max(len(samples) - length, 0) // 2
    return samples[start : start + length]


def _level(samples: np.ndarray) -> float:
    return max(float(np.sqrt(np.mean(np.square(samples), dtype=np.float64))), 1e-10)


def add_noise(samples: np.ndarray, noise: np.ndarray, snr_db: float) -> np.ndarray:
    """The ratio is of mean powers over the whole utterance."""
    return samples + noise * np.float32(_level(samples) / _level(noise) * 10 ** (-snr_db / 20))


def babble(voices: Sequence[np.ndarray], length: int, rng: np.random.Generator) -> np.ndarray:
    """Several equally loud voices at once, each looped from a random point."""
    mixed = np.zeros(length, np.float32)
    for index in rng.choice(len(voices), BABBLE_VOICES, replace=False):
        voice = voices[index]
        mixed += np.resize(np.roll(voice, rng.integers(len(voice))), length) / _level(voice)
    return mixed


def telephone(samples: np.ndarray, sample_rate: int, rng: np.random.Generator) -> np.ndarray:
    """One call: the band, a smooth random response and gain, then G.711 µ-law."""
    taps = _TAPS * max(round(sample_rate / 8000), 1)
    hertz = np.fft.rfftfreq(taps, 1 / sample_rate)
    low, high = TELEPHONE_BAND_HZ
    ripples = np.cos(np.pi * np.outer((hertz - low) / (high - low), [1, 2, 3]))
    decibels = ripples @ rng.normal(0, TELEPHONE_RIPPLE_DB, 3) + rng.normal(0, TELEPHONE_GAIN_DB)
    response = 10 ** (decibels / 20) * ((low <= hertz) & (hertz <= high))
    impulse = np.fft.fftshift(np.fft.irfft(response)) * np.hanning(taps + 1)[:-1]
    filtered = np.convolve(samples, impulse.astype(np.float32))
    return mu_law(filtered[taps // 2 :][: len(samples)])


def mu_law(samples: np.ndarray) -> np.ndarray:
    """Encode and decode by G.711: sixteen steps in each of eight doubling segments."""
    biased = np.minimum(np.floor(np.abs(samples) * 8192), 8158) + 33
    fraction, exponent = np.frexp(biased)
    decoded = np.ldexp((np.floor(fraction * 32) + 0.5) / 32, exponent) - 33
    return np.copysign(decoded / 8192, samples).astype(np.float32)
