"""A front end's whole path from samples to the frames that a model sees."""

import numpy as np

from voxmix.errors import InputError
from voxmix.features.htk import NATS_PER_DECIBEL, mfcc
from voxmix.features.speech import Speech, normalized
from voxmix.settings import FrontEnd

SHORTEST_MS = 32
SILENCE = 1.5 / 32768  # A swing of one step in 16 bits is dither, not sound.


def require_sound(samples: np.ndarray, sample_rate: int, name: object) -> None:
    """Refuse a clip that cannot be anyone's speech. Every front end refuses the same clips."""
    if len(samples) < SHORTEST_MS * sample_rate / 1000:
        raise InputError(
            f"{name} is shorter than one frame of {SHORTEST_MS} ms. Use a longer clip."
        )
    if np.ptp(samples) <= 2 * SILENCE:
        raise InputError(f"{name} is wholly silent. Record it again, or choose another channel.")


def extract(samples: np.ndarray, front_end: FrontEnd, session: str = "") -> Speech:
    """Features of mono samples at the front end's rate."""
    seconds = len(samples) / front_end.sample_rate
    if (missing := int(front_end.window_ms * front_end.sample_rate / 1000) - len(samples)) > 0:
        samples = np.pad(samples, (0, missing))

    def cepstra(energy: str) -> np.ndarray:
        return mfcc(
            *(samples, front_end.sample_rate, front_end.window_ms, front_end.step_ms),
            *(front_end.filters, front_end.low_hz, front_end.high_hz, front_end.preemphasis),
            *(front_end.power, energy, front_end.cepstra),
        )

    frames = cepstra(front_end.energy)[:, : front_end.values]
    if front_end.vad_db is not None:
        energy = cepstra("log")[:, front_end.cepstra]
        frames = frames[energy >= energy.max() - front_end.vad_db * NATS_PER_DECIBEL]
    return Speech(normalized(frames, front_end), seconds, session)
