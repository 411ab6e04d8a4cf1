"""The model file is private, is never half written or lost, and is refused if it is absurd."""

import json
import shutil
import signal
import stat
import subprocess
import sys

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from test_tool import FIXTURES
from test_tool import voxmix as command

from voxmix import InputError, Recognizer, load_audio

CLIP = FIXTURES / "synthetic-102.flac"


@pytest.fixture(scope="module")
def original(tmp_path_factory, voices):
    path = tmp_path_factory.mktemp("model") / "m"
    three = {name: sorted(voices.glob(f"enroll/{name}/*/*")) for name in ("101", "102", "103")}
    Recognizer.enroll(three, "FUSED").save(path)
    return path


@pytest.fixture
def model(original, tmp_path):
    return shutil.copy(original, tmp_path / "m")


def mode(path):
    return stat.S_IMODE(path.stat().st_mode)


def test_additions_at_once_all_arrive(model, voices, tmp_path):
    jobs = []
    for name in ("104", "105", "106"):
        shutil.copytree(voices / "enroll" / name, tmp_path / f"new{name}" / name)
        words = ["enroll", tmp_path / f"new{name}", "--model", model, "--add"]
        jobs.append(subprocess.Popen([sys.executable, "-m", "voxmix", *words]))
    assert [job.wait() for job in jobs] == [0, 0, 0]
    tests = sorted(voices.glob("verify/*/1/*"))
    afresh = Recognizer.enroll(voices / "enroll", "FUSED")
    assert Recognizer.load(model).identify_many(tests) == afresh.identify_many(tests)


def test_the_library_does_not_save_over_anothers_change(model):
    first, second = (Recognizer.load(model).remove(name) for name in ("101", "103"))
    first.save(model)
    first.save(model)
    with pytest.raises(InputError, match="has changed since it was loaded"):
        second.save(model)
    assert Recognizer.load(model).speakers == ["102", "103"]


def test_a_new_file_is_private_and_a_mode_or_a_link_is_kept(original, model, tmp_path):
    assert mode(original) == 0o600
    model.chmod(0o640)
    (link := tmp_path / "link").symlink_to(model)
    command("remove", "101", "--model", link)
    assert (mode(model), link.is_symlink()) == (0o640, True)
    assert Recognizer.load(model).speakers == ["102", "103"]


def test_save_spares_what_is_not_a_model(model, tmp_path):
    recording = shutil.copy(CLIP, tmp_path / "call.flac")
    with pytest.raises(InputError, match="is not a voxmix model, and is left alone"):
        Recognizer.load(model).save(recording)
    assert recording.read_bytes() == CLIP.read_bytes()


@pytest.mark.parametrize("name", ["SIGTERM", "SIGHUP", "SIGKILL"])
def test_a_signal_leaves_no_partial_copy(original, model, tmp_path, name):
    code = (
        "import os, signal, numpy, voxmix.cli\n"
        f"numpy.savez = lambda file, **_: os.kill(os.getpid(), signal.{name})\n"
        "voxmix.cli.main()"
    )
    done = subprocess.run([sys.executable, "-c", code, "remove", "101", "--model", model])
    assert done.returncode in (130, -signal.SIGKILL)
    assert model.read_bytes() == original.read_bytes()
    if name == "SIGKILL":  # Nothing can catch it, so the next change clears up.
        assert [mode(each) for each in tmp_path.glob("*.partial")] == [0o600]
        command("remove", "101", "--model", model)
    assert not list(tmp_path.glob("*.partial"))


def places(value, path=()):
    """Every value of a header, at any depth."""
    inner = (
        value.items()
        if isinstance(value, dict)
        else enumerate(value[:4])
        if isinstance(value, list)
        else ()
    )
    return [path, *(place for key, each in inner for place in places(each, (*path, key)))]


ABSURD = [None, -1, 0, 1e9, 10**9, 1e300, float("nan"), "text", [], [1], {}, True]
DAMAGE = [
    lambda array: array[:-1],
    lambda array: array[..., :-1],
    lambda array: -array,
    lambda array: np.full(array.shape, np.nan),
    lambda array: np.full(array.shape, 1e300),
    np.zeros_like,
    lambda array: array.astype(complex),
    lambda array: np.array("text"),
]


@settings(max_examples=250)
@given(data=st.data())
def test_any_damage_gives_a_finite_answer_or_a_message(original, data):
    content = dict(np.load(data.draw(st.sampled_from([original, FIXTURES / "version-1.voxmix"]))))
    header = json.loads(content.pop("header").tobytes())
    if data.draw(st.booleans()):
        *start, last = data.draw(st.sampled_from(places(header)[1:]))
        inner = header
        for key in start:
            inner = inner[key]
        inner[last] = data.draw(st.sampled_from(ABSURD))
    else:
        name = data.draw(st.sampled_from(sorted(content)))
        content[name] = data.draw(st.sampled_from(DAMAGE))(content[name])
    path = original.with_name("damaged.npz")
    np.savez(path, header=np.frombuffer(json.dumps(header).encode(), "u1"), **content)
    try:
        recognizer = Recognizer.load(path)
        answer = recognizer.identify(CLIP)
        assert np.isfinite([[each.probability, each.score] for each in answer.candidates]).all()
        assert len(recognizer.remove(recognizer.speakers[0]).speakers) == 2
    except InputError as error:
        assert str(error).endswith(".")


def test_an_absurd_rate_is_bad_input_and_no_rejection(tmp_path):
    content = dict(np.load(FIXTURES / "version-1.voxmix"))
    text = content["header"].tobytes().replace(b'"sample_rate": 8000', b'"sample_rate": 1000000000')
    np.savez(tmp_path / "m.npz", **content | {"header": np.frombuffer(text, "u1")})
    result = command("verify", CLIP, "--speaker", "102", "--model", tmp_path / "m.npz", code=2)
    assert "is damaged" in result.stderr


def test_the_owner_of_a_version_1_file_hears_of_the_new_accuracy(model):
    assert "Enrol again" in command("speakers", "--model", FIXTURES / "version-1.voxmix").stderr
    assert not command("speakers", "--model", model).stderr


def test_arrays_are_read_on_their_own_scale_or_refused(original):
    recognizer, (samples, rate) = Recognizer.load(original), load_audio(CLIP)
    usual, whole = recognizer.identify(CLIP), np.rint(samples * 32768).astype(np.int16)
    for same in (
        whole,
        whole.astype(np.int32),
        whole.tolist(),
        whole.astype("f4"),
        whole.astype(np.int32) << 16,
    ):
        assert recognizer.identify((same, rate)) == usual
    unsigned = np.rint(samples / np.abs(samples).max() * 127 + 128).astype(np.uint8)
    centred = (unsigned.astype("f4") - 128) / 128
    assert recognizer.identify((unsigned, rate)) == recognizer.identify((centred, rate))
    with pytest.raises(InputError, match="scale"):
        recognizer.identify((whole.astype(np.int64) << 16, rate))
    assert recognizer.identify_many(str(CLIP)) == [usual]
