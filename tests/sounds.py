"""Sounds that are not speech."""

import numpy as np

RATE = 16000


def not_speech(rng, seconds=3):
    """One of each kind, by name."""
    time = np.arange(int(seconds * RATE)) / RATE

    def tone(hertz, harmonics=1):
        phase = 2 * np.pi * np.cumsum(np.broadcast_to(hertz, time.shape)) / RATE
        orders = range(1, harmonics + 1)
        return sum(np.sin(k * phase) / k for k in orders if k * np.max(hertz) < RATE / 2)

    def noise(slope):
        spectrum = np.fft.rfft(rng.normal(size=len(time)))
        coloured = np.fft.irfft(spectrum / (np.arange(len(spectrum)) + 30.0) ** slope, len(time))
        return coloured / coloured.std()

    def notes(length, lowest=220):
        steps = rng.choice([0, 2, 4, 5, 7, 9, 11, 12], int(seconds / length) + 1)
        return lowest * 2 ** (steps[(time / length).astype(int)] / 12)

    def plucked(length):
        return np.exp(-3 * (time % length) / length)

    pitch, beat = rng.uniform(150, 2000), rng.uniform(0.2, 0.5)
    chord, vibrato = notes(2 * beat, 130), 1 + 0.01 * np.sin(2 * np.pi * 5.5 * time)
    sounds = {
        "tone": tone(pitch),
        "beeps": tone(pitch) * (time % beat < beat / 2),
        "dialling": (tone(notes(0.2, 700)) + tone(notes(0.2, 1200))) * (time % 0.2 < 0.12),
        "sweep": tone(np.geomspace(100, 3500, len(time))),
        "siren": tone(800 + 300 * np.sin(2 * np.pi * time / beat)),
        "hum": tone(rng.choice([50, 60]), 12),
        "buzz": tone(rng.uniform(100, 220), 30),
        "white noise": noise(0),
        "pink noise": noise(0.5),
        "rumble": noise(1),
        "gusts": noise(0.5) * (1.05 + np.sin(2 * np.pi * time / beat)),
        "knocks": noise(0.7) * plucked(beat) ** 5,
        "chords": sum(tone(chord * ratio, 5) for ratio in (1, 1.26, 1.5)) * plucked(2 * beat),
        "melody": tone(notes(beat), 6) * plucked(beat),
        "low melody": tone(notes(beat, 110), 12) * plucked(beat),
        "violin": tone(notes(beat) * vibrato, 8),
        "band": tone(notes(beat), 6) + tone(chord / 2, 4) + noise(0.3) * plucked(beat) ** 6,
    }
    floor = 10 ** rng.uniform(-4.5, -2.7)
    return {
        name: (0.05 * each / each.std() + floor * rng.normal(size=len(time))).astype("f4")
        for name, each in sounds.items()
    }
