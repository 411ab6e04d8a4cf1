"""No test's speech is learnt from: copies, overlapping segments, folds and hold-outs."""

import io
import shutil

import numpy as np
import pytest
import soundfile
import soxr
from hypothesis import given
from hypothesis import strategies as st
from studies import run

import voxmix
from voxmix.corpus.folders import audio_files
from voxmix.corpus.roles import assign_roles
from voxmix.corpus.utterance import Utterance
from voxmix.features.conditions import telephone
from voxmix.features.copies import Sound, find_copies
from voxmix.recognition.holdout import hold_out
from voxmix.systems import Layer, build
from voxmix.tool.extraction import read_speakers

PROTOCOL = {
    "folds": None,
    "seed": 0,
    "test_share": 0.4,
    "enroll_utterances": None,
    "test_utterances": None,
}


def copies(clips, speakers):
    frames = [voxmix.mfcc(clip, 8000) for clip in clips]
    sound = Sound(frames.__getitem__, clips.__getitem__, str, speakers.__getitem__)
    return {tuple(sorted(pair)) for pair in find_copies(range(len(clips)), sound)}


def load(folder):
    files = list(audio_files(folder))
    return [voxmix.load_audio(path, 8000)[0] for _, path in files], [parts for parts, _ in files]


def coded(samples, rate, kind):
    soundfile.write(file := io.BytesIO(), soxr.resample(samples, 8000, rate), rate, format=kind)
    file.seek(0)
    return soxr.resample(soundfile.read(file, dtype="float32")[0], rate, 8000)


def second_microphone(samples, rng):
    echo = rng.normal(0, 0.02, 1600) * np.exp(-np.arange(1600) / 300)
    heard = np.convolve(np.convolve(samples, np.r_[np.zeros(37), 1, -0.5]), np.r_[1, echo])
    return heard + rng.normal(0, heard.std() / 20, len(heard))


CHANGES = {
    "mp3": lambda samples, _: coded(samples, 44100, "MP3"),
    "vorbis": lambda samples, _: coded(samples, 16000, "OGG"),
    "trim and gain": lambda samples, _: samples[1234:-2345] / 7,
    "telephone": lambda samples, rng: telephone(samples, 8000, rng),
    "second microphone": second_microphone,
}


@pytest.mark.parametrize("change", CHANGES)
def test_copies_of_real_speech_are_recognised(shared, rng, change):
    folders = sorted((shared / "corpora/speechocean762-138/WAVE").iterdir())[::40]
    clips = [clip for folder in folders for clip in load(folder)[0]]
    changed = [CHANGES[change](clip, rng).astype("f4") for clip in clips]
    speakers = [str(at // 20) for at in range(len(clips))] * 2
    assert copies(clips + changed, speakers) == {(at, at + 80) for at in range(80)}


@pytest.mark.parametrize(
    ("corpus", "speaker"),
    [("an4", -2), ("speechocean762-138", -2), ("librispeech-sessions", 1)],
)
def test_no_second_take_is_a_copy(shared, corpus, speaker):
    clips, names = load(shared / "corpora" / corpus)
    assert copies(clips, [parts[speaker] for parts in names]) == set()


def test_two_microphones_stay_on_one_side(shared):
    clips, names = load(shared / "formats/awkward/two-mics")
    assert copies(clips, [parts[0] for parts in names]) == {(at, at + 1) for at in range(0, 16, 2)}


@pytest.fixture
def converted(tmp_path, voices):
    """Each of three speakers has flac/ and mp3/ with the same six recordings, named differently."""
    for speaker in ("101", "102", "103"):
        for number, path in enumerate(sorted(voices.glob(f"enroll/{speaker}/*/*"))[:6]):
            for kind, rate, name in (("flac", 8000, number), ("mp3", 16000, f"take{number}")):
                (folder := tmp_path / "people" / speaker / kind).mkdir(parents=True, exist_ok=True)
                samples = soxr.resample(soundfile.read(path)[0], 8000, rate)
                soundfile.write(folder / f"{name}.{kind}", samples, rate)
    return tmp_path / "people"


def test_our_split_keeps_copies_together_and_a_users_may_not_part_them(tmp_path, converted):
    study = run(tmp_path, {"layout": "folders", "path": converted})
    split = study.table("utterances")
    sides = split.groupby(["speaker", split.utterance.str.extract(r"(\d)\.")[0]]).split
    assert (sides.nunique() == 1).all()
    assert split.split.value_counts().to_dict() == {"enroll": 24, "test": 12}
    page = (study.results / "report.html").read_text(encoding="utf-8")
    assert "share a session for 3 of 3 speakers. 18 utterances are copies" in page

    split["split"] = split.session.map({"flac": "enroll", "mp3": "test"})
    split[["path", "speaker", "split"]].to_csv(tmp_path / "m.csv", index=False)
    output = run(tmp_path, {"layout": "manifest", "path": "m.csv"}, fails=True).output
    first = converted / "101"
    assert (
        f"{first}/mp3/take0.mp3 (test) is the same audio as {first}/flac/0.flac (enrolment)"
        in output
    )


def test_one_recording_under_two_speakers_is_refused(tmp_path, voices):
    people = shutil.copytree(voices / "enroll", tmp_path / "people")
    samples, rate = soundfile.read(people / "101/1/1.wav")
    soundfile.write(people / "105/1/extra.flac", samples[800:] / 2, rate)
    output = run(tmp_path, {"layout": "folders", "path": "people"}, fails=True).output
    assert (
        "extra.flac (speaker '105') is the same audio as people/101/1/1.wav (speaker '101')"
        in output
    )


def test_the_tools_hold_out_keeps_copies_together(converted):
    clips = read_speakers(converted, build("ML", Layer({})), None, False)
    kept, held = hold_out([each.streams[0] for each in clips if each.speaker == "101"])
    assert (len(kept), len(held)) == (4, 2)


@given(
    st.lists(st.tuples(st.integers(0, 60), st.integers(1, 8)), min_size=2, max_size=30),
    st.sampled_from([None, 3]),
)
def test_overlapping_segments_never_land_on_both_sides(spans, folds):
    segments = [
        Utterance(f"u{at:02}", "a.wav", "a", "", "a", (start, start + length))
        for at, (start, length) in enumerate(spans)
    ]
    for fold in assign_roles(segments, [], [], PROTOCOL | {"folds": folds}).folds.values():
        assert fold.enroll
        for test in fold.test:
            assert all(
                min(test.span[1], each.span[1]) <= max(test.span[0], each.span[0])
                for each in fold.enroll
            )


def test_one_stray_copy_does_not_join_two_sessions():
    own = [
        Utterance(f"{day}/{at}.wav", f"{day}/{at}.wav", "a", "", day)
        for day in "xy"
        for at in range(5)
    ]
    folds = assign_roles(own, [], [(own[0], own[9])], PROTOCOL | {"folds": "sessions"}).folds
    assert [fold.test for fold in folds.values()] == [[*own[:5], own[9]], own[5:9]]


def test_imported_vectors_leak_neither_through_copies_nor_through_ids(tmp_path, converted, rng):
    names = [path.relative_to(converted).as_posix() for path in converted.glob("*/*/*")]
    np.savez(tmp_path / "v.npz", **{name: rng.normal(size=4) for name in names})
    systems = [{"name": "V", "embeddings": "v.npz", "backend": "whitened"}]
    study = run(tmp_path, {"layout": "folders", "path": converted}, systems=systems)
    assert study.table("utterances").copy_of.count() == 18

    for folder in ("ours", "theirs"):
        (tmp_path / folder).mkdir()
        rows = [f"{name},{folder}{name[:3]}" for name in names]
        (tmp_path / folder / "m.csv").write_text("\n".join(["path,speaker", *rows]))
    corpus, background = (
        {"layout": "manifest", "path": f"{each}/m.csv"} for each in ("ours", "theirs")
    )
    output = run(tmp_path, corpus, background=background, systems=systems, fails=True).output
    assert "101/flac/0.flac is an id in both" in output


def test_sliding_windows_can_still_be_split():
    windows = [Utterance(f"u{at:02}", "a.wav", "a", "", "a", (at, at + 2)) for at in range(19)]
    [fold] = assign_roles(windows, [], [], PROTOCOL).folds.values()
    assert (len(fold.enroll), len(fold.test)) == (6, 4)


def test_the_recorded_split_of_segments_is_a_manifest_for_the_same_study(tmp_path, voices):
    (data := tmp_path / "data").mkdir()
    for who in ("101", "102"):
        clips = [soundfile.read(path)[0] for path in sorted(voices.glob(f"enroll/{who}/*/*"))]
        soundfile.write(data / f"{who}.wav", np.concatenate(clips), 8000)
    segments = [(f"={who}-{at}", who, at * 1.1) for who in ("101", "102") for at in range(13)]
    (data / "wav.scp").write_text("101 101.wav\n102 102.wav\n")
    (data / "utt2spk").write_text("".join(f"{name} {who}\n" for name, who, _ in segments))
    (data / "segments").write_text(
        "".join(f"{name} {who} {at} {at + 2}\n" for name, who, at in segments)
    )
    first = run(tmp_path, {"layout": "kaldi", "path": "data"})
    second = run(
        tmp_path,
        {"layout": "manifest", "path": first.results / "tables/utterances.csv"},
        name="again",
    )
    assert len(first.table("utterances")) == 14
    assert first.table("utterances").equals(second.table("utterances"))
    assert voxmix.load_scores(first.results, "ML").equals(voxmix.load_scores(second.results, "ML"))
