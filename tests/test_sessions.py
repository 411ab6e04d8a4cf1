"""FUSED and HYBRID across sessions and equipment, and what is no evidence under any system."""

import shutil
from functools import partial

import numpy as np
import pandas as pd
import pytest
import soxr
from hypothesis import given
from hypothesis import strategies as st
from sounds import RATE, not_speech
from studies import run
from test_neural import write_network
from test_tool import voxmix as command

from voxmix import InputError, Recognizer, load_audio, systems
from voxmix.background.bands import DESIGNS, PACKAGED, check_band
from voxmix.background.training import train_background
from voxmix.features.bandwidth import widest_band
from voxmix.features.conditions import telephone
from voxmix.features.detection import holds_speech
from voxmix.features.segments import Segments
from voxmix.features.silence import without_silence
from voxmix.features.speech import Speech
from voxmix.files import file_stamp, within
from voxmix.front_ends import supervectors
from voxmix.models.nuisance import fit_nuisance, without_nuisance
from voxmix.speaker_models.segments import SegmentModel


@pytest.fixture(scope="module")
def tiny(tmp_path_factory):
    return write_network(tmp_path_factory.mktemp("encoder") / "tiny.onnx")


@pytest.fixture(scope="module", params=["ML", "UBM", "IVECTOR", "FUSED", "HYBRID"])
def any_system(request, voices, tiny):
    encoder = {"encoder": tiny} if request.param == "HYBRID" else {}
    return Recognizer.enroll(voices / "enroll", request.param, mixtures=8, **encoder)


def test_an_offset_and_digital_silence_change_no_answer(any_system, voices):
    # At the system's own rate, since a resampler smears the edge of silence by a few samples.
    rate = RATE if any_system.system in ("FUSED", "HYBRID") else 8000
    samples = load_audio(voices / "verify/101/1/1.wav", rate)[0]
    changes = samples, samples + 0.005, np.pad(samples, 3 * rate)
    usual, *changed = (any_system.identify((each, rate), top=1).candidates[0] for each in changes)
    for each in changed:
        assert each.speaker == usual.speaker
        assert each.probability == pytest.approx(usual.probability, abs=0.03)
        assert each.score == pytest.approx(usual.score, abs=0.1, rel=0.1)


def test_tones_hum_music_and_noise_get_no_name(any_system, rng):
    sounds = [(each, RATE) for each in not_speech(rng).values()]
    answers = any_system.identify_many(sounds, false_accept=0.9)
    assert {(each.speaker, each.holds_speech) for each in answers} == {(None, False)}


def test_real_speech_is_not_taken_for_noise(shared):
    paths = sorted((shared / "corpora/an4/an4test_clstk").rglob("*.flac"))
    assert np.mean([holds_speech(load_audio(path, 8000)[0]) for path in paths]) > 0.99


@given(st.lists(st.tuples(st.integers(160, 900), st.integers(1, 900)), min_size=1, max_size=5))
def test_exactly_the_silent_runs_go(lengths):
    rng = np.random.default_rng(0)
    sounds = [rng.uniform(0.1, 0.2, size) * (-1) ** np.arange(size) for _, size in lengths]
    padded = [np.pad(sound, (gap, 0)) for sound, (gap, _) in zip(sounds, lengths, strict=True)]
    expected = np.concatenate(sounds)
    found = without_silence(np.concatenate(padded) + 0.3, 8000)
    np.testing.assert_allclose(found, expected - expected.mean(), atol=1e-6)


def test_padded_enrolment_does_not_draw_padded_tests(shared):
    folder = shared / "formats/awkward/zero-padded"
    for system in ("ML", "FUSED"):
        recognizer = Recognizer.enroll(folder / "people", system, mixtures=8)
        tests = [folder / f"test-{name}.flac" for name in recognizer.speakers]
        answers = recognizer.identify_many(tests, closed_set=True)
        assert [each.speaker for each in answers] == recognizer.speakers


def test_the_band_is_what_the_audio_fills(rng):
    noise = rng.normal(0, 0.1, RATE).astype("f4")
    narrow = soxr.resample(soxr.resample(noise, RATE, 8000), 8000, RATE)
    found = list(map(widest_band, (noise, narrow, telephone(noise, RATE, rng))))
    assert found == ["wide", "narrow", "telephone"]


@pytest.mark.parametrize("count", [8, 200])
def test_low_rank_whitening_matches_the_plain_formula(rng, count):
    residuals = rng.normal(size=(count, 12)) * np.geomspace(1, 9, 12)
    scatter = residuals.T @ residuals
    variances, axes = np.linalg.eigh(scatter / scatter.diagonal().mean() + 2 * np.eye(12))
    expected = axes * np.sqrt(2 / variances) @ axes.T
    basis = fit_nuisance(residuals.astype("f4"), 20, 2).astype("f4")
    np.testing.assert_allclose(without_nuisance(np.eye(12), basis), expected, atol=2e-3)


def test_summaries_of_parts_merge_into_that_of_the_whole(rng):
    def recording(count):
        vectors = rng.normal(0, 0.2, (count, 3, 25))
        return Speech(Segments(rng.uniform(1, 3, count), rng.random(count), vectors).frames(), 9)

    model, parts = SegmentModel(examples=4), [recording(count) for count in (3, 7)]
    merged, whole = model.summary(parts[:1]).merged(model.summary(parts[1:])), model.summary(parts)
    np.testing.assert_array_equal(merged.examples, whole.examples)
    np.testing.assert_allclose(merged.mean, whole.mean, atol=2e-4)
    assert merged.seconds == pytest.approx(whole.seconds)


def test_a_trained_background_has_the_packaged_ones_form(voices, rng):
    def wide(path):
        samples = load_audio(path, RATE)[0]
        return samples + rng.normal(0, 0.003, len(samples)).astype("f4")

    sessions = [(path.parts[-3], wide(path)) for path in sorted(voices.glob("enroll/*/1/*"))]
    arrays = train_background(sessions, 0)
    for band in DESIGNS:
        check_band(band, within(arrays, f"{band}/"))
    assert arrays.keys() == set(np.load(PACKAGED))
    assert file_stamp(PACKAGED)[0] < 5e6
    with pytest.raises(InputError, match="fill the wide band"):
        train_background([(name, telephone(each, RATE, rng)) for name, each in sessions], 0)


def test_enroll_trains_hybrid_or_says_why_not(voices, tiny, tmp_path):
    enroll = partial(command, "enroll", voices / "enroll", "--model", tmp_path / "m", "--replace")
    assert ": HYBRID," in enroll("--encoder", tiny).stdout
    offline = enroll()
    assert ": FUSED," in offline.stdout
    [line] = offline.stderr.splitlines()
    assert line.startswith("Training FUSED, as HYBRID has no encoder.")
    assert "could not be downloaded" in enroll("--system", "HYBRID", code=2).stderr
    assert "gone.onnx is not an ONNX file" in enroll("--encoder", "gone.onnx", code=2).stderr


def test_a_model_is_small_and_carries_its_background(voices, tiny, tmp_path, monkeypatch):
    clips = sorted(voices.glob("verify/*/1/*"))
    everyone = Recognizer.enroll(voices / "enroll", encoder=tiny)
    everyone.save(tmp_path / "six")
    everyone.remove("106").save(tmp_path / "five")
    six, five = ((tmp_path / name).stat().st_size for name in ("six", "five"))
    assert (six - five < 200e3, five - 5 * (six - five) < 5e6) == (True, True)
    monkeypatch.setattr("voxmix.background.bands.read_band", None)
    again = Recognizer.load(tmp_path / "five").add({"106": sorted(voices.glob("enroll/106/*/*"))})
    assert again.identify_many(clips) == everyone.identify_many(clips)


def test_a_study_takes_hybrid_with_traffic_a_rule_and_a_background_file(tmp_path, voices, tiny):
    shutil.copy(PACKAGED, tmp_path / "own.npz")
    (tmp_path / "ideas.py").write_text("def same(scores):\n    return scores\n")
    own = {"name": "OWN", "like": "FUSED", "features": {"background": "own.npz"}}
    study = run(
        tmp_path,
        voices,
        systems=["HYBRID", own | {"rule": "ideas.py:same"}],
        encoder=str(tiny),
        traffic={"seconds": 1, "draws": 2},
    )
    assert set(study.table("traffic").system) == {"HYBRID", "OWN"}
    rows = study.table("decisions").query("system == 'OWN'")
    answers = Recognizer.enroll(voices / "enroll", "FUSED").identify_many(
        [voices / name for name in rows.utterance], closed_set=True
    )
    assert [each.speaker for each in answers] == rows.decided.tolist()


def test_only_the_fitted_line_ups_skip_held_out_trials(tmp_path):
    def built(**definition):
        return systems.build({"name": "a", **definition}, systems.Layer({}))

    assert not any(built(like=name).needs_held_out for name in ("NEURAL", "FUSED", "HYBRID"))
    assert built(streams=[{"like": "FUSED"}, {"like": "ML"}]).needs_held_out
    (tmp_path / "text").write_text("no background")
    with pytest.raises(InputError, match="text is not a background"):
        supervectors.Supervectors(background=str(tmp_path / "text")).extractor()


@pytest.mark.parametrize(
    ("system", "size", "least"), [("FUSED", 4, 0.7), ("HYBRID", 4, 0.85), ("HYBRID", 1, 0.85)]
)
def test_a_household_on_mixed_equipment_is_named_on_another_day(shared, rng, system, size, least):
    folder = shared / "corpora/librispeech-sessions"
    rows = pd.read_csv(folder / "other-session.csv", dtype=str).query("half == 'evaluation'")
    members, recordings = sorted(set(rows.speaker))[:size], {}
    for name, rate in zip(members, (RATE, 8000, RATE, 8000), strict=False):
        own = rows.query("speaker == @name and split == 'enroll'")
        recordings[name] = [load_audio(folder / path, rate) for path in own.path]
    encoder = {"encoder": shared / "encoder/campplus.onnx"} if system == "HYBRID" else {}
    recognizer, tests = (
        Recognizer.enroll(recordings, system, **encoder),
        rows.query("split == 'test'"),
    )
    known, strangers = tests[tests.speaker.isin(members)], tests[~tests.speaker.isin(members)][::8]
    named = [
        np.array(
            [
                each.speaker or ""
                for each in recognizer.identify_many([folder / path for path in some.path])
            ]
        )
        for some in (known, strangers)
    ]
    assert np.mean(named[0] == known.speaker) >= least
    assert np.mean(named[1] != "") <= 0.2
