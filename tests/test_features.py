import librosa
import numpy as np
import pytest
import soundfile
from hypothesis import given
from hypothesis import strategies as st
from scipy.signal import welch

from voxmix import InputError, load_audio, mfcc
from voxmix.features.conditions import Degradation, mu_law, telephone
from voxmix.front_ends import Htk


def extract(samples, **settings):
    return Htk(**settings).extractor()("clip", lambda _: samples)


def htk_features(path):
    return np.fromfile(path, ">f4", offset=12).reshape(-1, 39)[:, :26]


@pytest.mark.parametrize(
    ("number", "settings"),
    [
        (1, {"energy": "c0", "preemphasis": 0}),
        (2, {"energy": "log", "preemphasis": 0}),
        (3, {"energy": "log", "preemphasis": 0, "low_hz": 20}),
        (4, {"energy": "log"}),
    ],
)
def test_matches_hcopy_at_16_khz(shared, number, settings):
    folder = shared / "formats/htk/kaldi"
    ours = mfcc(*load_audio(folder / "test.wav"), window_ms=25, filters=23, power=True, **settings)
    np.testing.assert_allclose(ours, htk_features(folder / f"test.wav.fea_htk.{number}"), atol=1e-3)


def test_matches_hcopy_at_8_khz(shared):
    folder = shared / "formats/htk/pyhtk"
    samples = np.fromfile(folder / "file.raw", "<i2")
    ours = mfcc(samples, 8000, window_ms=25, low_hz=80, high_hz=3750, energy="c0")
    np.testing.assert_allclose(ours, htk_features(folder / "file8k.htk"), atol=1e-3)


def plain_mfcc(samples, rate, window_ms, filters):
    width, size = (
        int(rate * window_ms / 1000),
        2 ** int(np.ceil(np.log2(int(rate * window_ms / 1000)))),
    )
    frames = librosa.util.frame(
        samples.astype(float) * 32768, frame_length=width, hop_length=rate // 100, axis=0
    )
    emphasised = frames - 0.97 * np.column_stack([frames[:, 0], frames[:, :-1]])
    spectra = np.abs(np.fft.rfft(emphasised * np.hamming(width), size))
    mels = 1127 * np.log1p(np.fft.rfftfreq(size, 1 / rate) / 700)
    edges = np.linspace(0, mels[-1], filters + 2)
    bank = np.array([np.interp(mels, edges[at : at + 3], [0, 1, 0]) for at in range(filters)])
    orders = np.arange(1, 13)[:, None]
    cosines = np.sqrt(2 / filters) * np.cos(np.pi * orders * (np.arange(filters) + 0.5) / filters)
    cepstra = (
        np.log(np.maximum(spectra @ bank.T, 1))
        @ (cosines * (1 + 11 * np.sin(np.pi * orders / 22))).T
    )
    energy = np.log(np.maximum((frames**2).sum(axis=1), 1))
    energy = 1 - 0.1 * (energy.max() - np.maximum(energy, energy.max() - np.log(1e5)))
    statics = np.column_stack([cepstra, energy])
    return np.hstack([statics, librosa.feature.delta(statics, width=5, axis=0, mode="nearest")])


@given(
    st.sampled_from([8000, 16000, 44100]),
    st.sampled_from([20, 32, 50]),
    st.integers(14, 40),
    st.integers(0, 9000),
)
def test_matches_the_plain_formula(rate, window_ms, filters, extra):
    length = rate // 10 + extra
    samples = (
        np.random.default_rng(extra).normal(0, 0.1, length) * np.geomspace(1, 1e-4, length)
    ).astype("f4")
    ours = mfcc(samples, rate, window_ms, filters=filters)
    np.testing.assert_allclose(ours, plain_mfcc(samples, rate, window_ms, filters), atol=1e-3)


def test_digital_silence_is_finite():
    assert np.isfinite(mfcc(np.zeros(4000), 8000)).all()


@pytest.mark.parametrize(
    ("samples", "settings", "message"),
    [
        (np.zeros(100), {}, "shorter than one frame"),
        (np.zeros((800, 2)), {}, "mono"),
        (np.full(800, np.nan), {}, "NaN"),
        (np.zeros(800), {"high_hz": 5000}, "half the rate"),
        (np.zeros(800), {"energy": "loud"}, "energy must be"),
    ],
)
def test_bad_arguments_are_named(samples, settings, message):
    with pytest.raises(InputError, match=message):
        mfcc(samples, 8000, **settings)


def test_normalisation_and_voice_detection(rng):
    samples = np.concatenate([rng.normal(0, 0.1, 8000), rng.normal(0, 1e-4, 8000)]).astype("f4")
    frames = extract(samples, normalize="variance")
    np.testing.assert_allclose([frames.mean(axis=0), frames.std(axis=0) - 1], 0, atol=1e-4)
    assert len(extract(samples, vad_db=30)) == 100


@pytest.mark.parametrize("click", [0, 1])
def test_long_pauses_are_dropped_and_a_click_is_not_taken_for_all_the_speech(rng, click):
    samples = rng.normal(0, 1e-4, 80_000).astype("f4")
    samples[24_000:32_000] *= 300
    samples[28_000:28_020] += click
    frames = extract(samples, pause_ms=500)
    assert len(frames) == pytest.approx(50 + 100 + 50, abs=4)


def test_mu_law_matches_libsndfile(tmp_path):
    every = np.arange(-32767, 32768, dtype="i2")
    soundfile.write(tmp_path / "u.wav", every, 8000, "ULAW")
    np.testing.assert_array_equal(
        mu_law((every / 32768).astype("f4")), load_audio(tmp_path / "u.wav")[0]
    )


def test_telephone_keeps_its_band_and_varies_by_call(rng):
    noise = rng.normal(0, 0.05, 80000).astype("f4")
    calls = [telephone(noise, 8000, np.random.default_rng(seed)) for seed in (1, 1, 2)]
    hertz, power = welch(calls[0], 8000)
    assert (
        power[(hertz < 200) | (hertz > 3550)].max()
        < power[(hertz > 400) & (hertz < 3300)].min() / 100
    )
    np.testing.assert_array_equal(calls[0], calls[1])
    assert np.std(calls[0] - calls[2]) > 0.005


@pytest.mark.parametrize("noise", ["white", "babble"])
def test_noise_has_the_asked_snr(rng, noise):
    speech, *others = rng.normal(0, 0.1, (6, 8000)).astype("f4")
    noisy = Degradation(noise=noise, snr_db=13).apply(speech, 8000, rng, others)
    assert 10 * np.log10(np.sum(speech**2) / np.sum((noisy - speech) ** 2)) == pytest.approx(
        13, abs=1e-3
    )


def test_short_tests_come_from_the_middle(rng):
    cut = Degradation(seconds=0.5).apply(np.arange(8000.0), 8000, rng)
    np.testing.assert_array_equal(cut, np.arange(2000, 6000))
