"""Users' own front ends, models, rules, embeddings and scores."""

import json
import os
import pickle
import re
import shutil
import subprocess
import sys

import kaldiio
import librosa
import numpy as np
import pandas as pd
import pytest
from sklearn.mixture import GaussianMixture
from studies import Outcome, run

import voxmix
from voxmix import InputError
from voxmix.corpus.scores import read_score_table
from voxmix.corpus.vectors import open_vectors
from voxmix.features.speech import Speech
from voxmix.front_ends import Embeddings, UserFunction
from voxmix.front_ends.librosa_mfcc import Librosa
from voxmix.pipeline.home import HOME
from voxmix.recognition.rules import Contest, UserRule
from voxmix.speaker_models.base import fit
from voxmix.speaker_models.estimator import UserEstimator
from voxmix.usercode import source_files

SPEAKERS = [str(number) for number in range(101, 107)]


def test_the_docs_page_runs_as_written(tmp_path, voices):
    page = (HOME / "docs/own-methods.md").read_text(encoding="utf-8")
    for name, text in re.findall(r'(?s)```\w+ title="(.*?)"\n(.*?)```', page):
        (tmp_path / name).write_text(text)
    shutil.copytree(voices / "enroll", tmp_path / "people")
    (tmp_path / "voxmix").symlink_to(HOME)
    [options] = re.findall(r"`snakemake (--cores all voxmix_all.*?)`", page)
    command = [sys.executable, "-P", "-m", "snakemake", *options.split()]
    done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, check=False)
    assert done.returncode == 0, done.stderr

    study = Outcome("", tmp_path / "results/ideas", "")
    systems = study.table("systems").set_index("system")
    assert systems.index.tolist() == ["ML", "LFCC", "FULL", "CENTRED", "BOTH"]
    assert systems.error_percent.max() < 60  # Chance is 83.
    assert systems.front_end["LFCC"] == "ideas.py:lfcc (cepstra=20), 8 kHz"
    ml, centred = (voxmix.load_scores(study.results, name) for name in ("ML", "CENTRED"))
    np.testing.assert_allclose(centred, ml / 197 - (ml / 197).mean(), atol=1e-9)
    ranked = np.sort(ml)
    np.testing.assert_allclose(
        np.loadtxt(study.results / "margins.txt"), ranked[:, -1] - ranked[:, -2]
    )


def test_a_rule_decides_everywhere_and_its_edit_reruns_only_decisions(tmp_path, voices):
    (tmp_path / "mine").mkdir()
    (tmp_path / "mine/ideas.py").write_text(
        "from .sign import SIGN\ndef rule(scores): return SIGN * scores"
    )
    (tmp_path / "mine/sign.py").write_text("SIGN = 1")
    settings = {
        "systems": ["ML", {"name": "MINE", "rule": "mine/ideas.py:rule"}],
        "curve": {"speakers": [2]},
    }
    errors = (
        run(tmp_path, voices, **settings)
        .table("error_rates")
        .pivot(index="speakers", columns="system", values="error_percent")
    )
    assert errors.MINE.tolist() == errors.ML.tolist()

    (tmp_path / "mine/sign.py").write_text("SIGN = -1")
    np.savez(own := tmp_path / "results/study/scores/mine_4.npz", margins=[1])
    edited = run(tmp_path, voices, **settings)
    assert own.exists()
    assert (edited.rules["identify"], edited.rules["score"]) == (1, 0)
    worst = edited.table("error_rates").query("system == 'MINE'").error_percent
    assert worst.tolist() == pytest.approx([100 - errors.ML[2], 100])


@pytest.fixture
def vectors(voices, rng):
    centres = dict(zip(SPEAKERS, rng.normal(size=(6, 8)), strict=True))
    paths = sorted(voices.glob("*/*/*/*.wav"))
    return {
        path.relative_to(voices).as_posix(): centres[path.parts[-3]] + rng.normal(size=8)
        for path in paths
    }


def cosines(vectors):
    frame = pd.DataFrame(vectors).T
    unit = frame.div(np.linalg.norm(frame, axis=1), axis=0)
    means = unit.filter(like="enroll", axis=0).groupby(lambda name: name.split("/")[1]).mean()
    return unit.filter(like="verify", axis=0) @ means.div(np.linalg.norm(means, axis=1), axis=0).T


def test_embeddings_and_scores_are_systems_like_any_other(tmp_path, voices, vectors):
    np.savez(tmp_path / "v.npz", **vectors)
    expected = cosines(vectors)
    theirs = (1e4 * expected - 5e5).stack().rename_axis(["Utterance", "Speaker"]).rename("Score")
    theirs.to_csv(tmp_path / "s.csv", sep=";", decimal=",")
    systems = [
        {"name": "V", "embeddings": "v.npz"},
        {"name": "S", "scores": "s.csv"},
        {
            "name": "FUSION",
            "streams": [{"like": "ML"}, {"embeddings": "v.npz"}, {"scores": "s.csv"}],
        },
    ]
    study = run(tmp_path, voices, systems=systems, verification=True, kaldi=["V", "FUSION"])
    scores = voxmix.load_scores(study.results, "V")
    np.testing.assert_allclose(scores, expected.loc[scores.index], atol=1e-6)
    curves = study.table("error_rates").groupby("system").error_percent.apply(list)
    assert curves["S"] == curves["V"]
    assert 0 < curves["V"][-1] >= curves["FUSION"][-1]
    claimed = study.table("scores").groupby("system").probability.mean()
    assert claimed[["V", "S"]].tolist() == pytest.approx([1 - curves["V"][-1] / 100] * 2, abs=0.2)
    assert (study.table("verification").cllr < 0.7).all()

    written = study.results / "kaldi"
    exported = dict(kaldiio.load_ark(str(written / "V/vectors.ark")))
    np.testing.assert_allclose(
        [exported[name] for name in vectors], list(vectors.values()), atol=1e-6
    )
    name, place = (written / "FUSION/feats1.scp").read_text().split("\n")[0].split()
    samples, rate = voxmix.load_audio(voices / name)
    np.testing.assert_array_equal(
        kaldiio.load_mat(str(tmp_path / place)), voxmix.mfcc(samples - samples.mean(), rate)
    )

    del vectors["verify/103/2/2.wav"]
    np.savez(tmp_path / "v.npz", **vectors)
    os.utime(tmp_path / "v.npz", (1e9, 1e9))  # An older file is a change too.
    failed = run(tmp_path, voices, systems=systems[:1], fails=True)
    assert "system V: v.npz has no vector for verify/103/2/2.wav" in failed.output


def speech(rng, mean):
    return Speech(rng.normal(mean, 1, (200, 3)).astype("f4"), 2, name="a/1.wav")


@pytest.mark.parametrize(
    ("model", "options"),
    [
        ("sklearn.mixture:GaussianMixture", {"n_components": 2}),  # Stored as arrays.
        ("sklearn.neighbors:KernelDensity", {}),  # It holds a tree, so it is fitted again.
    ],
)
def test_an_estimator_scores_as_it_would_alone(rng, model, options):
    speakers, test = {"a": [speech(rng, 0)], "b": [speech(rng, 1)]}, speech(rng, 0)
    ours = UserEstimator(model=model, options=options, seed=3)
    alone = GaussianMixture(2, random_state=3) if options else voxmix.usercode.load(model)()
    expected = [
        alone.fit(own.frames.astype(float)).score_samples(test.frames).mean()
        for [own] in speakers.values()
    ]
    np.testing.assert_allclose(ours.scorer(fit(ours, speakers))([test]), [expected], rtol=1e-6)


def test_librosa_is_a_front_end(rng):
    samples = rng.normal(0, 0.1, 8000).astype("f4")
    ours = Librosa(options={"n_mfcc": 20}).extractor()("a", lambda _: samples)
    theirs = librosa.feature.mfcc(
        y=samples - samples.mean(), sr=8000, n_mfcc=20, n_mels=40, n_fft=256, hop_length=80
    )
    assert ours.shape == (101, 40)
    np.testing.assert_array_equal(ours[:, :20], theirs.T)


@pytest.fixture
def code(tmp_path):
    def write(text):
        (tmp_path / "ideas.py").write_text(f"import numpy as np\n{text}")
        return f"{tmp_path / 'ideas.py'}:f"

    return write


@pytest.mark.parametrize(
    ("result", "message"),
    [
        ("x", r"shape \(800,\) for a/1.wav"),
        ("x.reshape(-1, 10).T", "for a/1.wav, whose second axis grows"),
        ("np.full((5, 2), np.nan)", "NaN.* for a/1.wav"),
        ("None", "no array of real numbers for a/1.wav"),
        ("np.fft.rfft(x)[:, None]", "no array of real numbers"),
        ("1 / 0", r"failed on a/1.wav with ZeroDivisionError.*ideas.py, line 2"),
    ],
)
def test_a_front_ends_mistakes_name_the_utterance(code, result, message):
    extract = UserFunction(function=code(f"def f(x, rate): return {result}")).extractor()
    with pytest.raises(InputError, match=message):
        extract("a/1.wav", lambda _: np.ones(800, "f4"))


@pytest.mark.parametrize(
    ("result", "message"), [("0.0", r"shape \(\)"), ("x[:, 0] * np.nan", "NaN")]
)
def test_a_models_mistakes_name_the_utterance(code, rng, result, message):
    model = UserEstimator(
        model=code(f"class f:\n def fit(s, x): pass\n def score_samples(s, x): return {result}")
    )
    with pytest.raises(InputError, match=f"{message}.*a/1.wav"):
        model.scorer(fit(model, {"a": [speech(rng, 0)]}))([speech(rng, 0)])


@pytest.mark.parametrize(
    ("result", "message"),
    [("x.argmax(1)", r"shape \(2,\) for a"), ("x * [[1], [np.nan]]", "NaN or infinity for b")],
)
def test_a_rules_mistakes_name_the_utterance(code, result, message):
    contest = Contest(np.ones((2, 3)), np.ones(2), np.ones(2), np.array(["a", "b"]), np.arange(3))
    with pytest.raises(InputError, match=message):
        UserRule(code(f"def f(x): return {result}")).discriminants(contest)


def test_a_module_depends_on_its_own_helpers(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "lab").mkdir()
    files = {
        "lab/__init__.py": "",
        "lab/a.py": "from . import b",
        "lab/b.py": "import c, os",
        "c.py": "",
    }
    for name, text in {**files, "lab/unused.py": ""}.items():
        (tmp_path / name).write_text(text)
    assert source_files("lab.a:f") == {tmp_path / name for name in files}


@pytest.mark.parametrize("text", [False, True])
@pytest.mark.parametrize("suffix", ["ark", "scp"])
def test_kaldi_vectors_are_read(tmp_path, rng, text, suffix):
    vectors = {"a/1.wav": rng.normal(size=4).astype("f4"), "b%20c": rng.normal(size=4)}
    kaldiio.save_ark(str(tmp_path / "v.ark"), vectors, scp=str(tmp_path / "v.scp"), text=text)
    lookup = open_vectors(str(tmp_path / f"v.{suffix}"))
    np.testing.assert_allclose(
        [lookup("a/1.wav"), lookup("b c")], list(vectors.values()), rtol=1e-6
    )


def test_vectors_of_two_sizes_are_refused(tmp_path):
    np.savez(tmp_path / "v.npz", a=np.ones(3), b=np.ones(4))
    with pytest.raises(InputError, match=r"\(4,\) for b, but 3 values for a"):
        open_vectors(str(tmp_path / "v.npz"))("b")


def test_files_of_vectors_run_nothing(tmp_path):
    class Trap:
        def __reduce__(self):
            return open, (str(tmp_path / "ran"), "w")

    (tmp_path / "v.ark").write_bytes(b"a PKL" + pickle.dumps(Trap()))
    (tmp_path / "v.scp").write_text(f"a touch {tmp_path}/ran |")
    np.savez(tmp_path / "v.npz", a=np.array([Trap()]))
    for suffix in ("ark", "scp", "npz"):
        with pytest.raises(InputError, match=f"v.{suffix}"):
            open_vectors(str(tmp_path / f"v.{suffix}"))("a")
    assert not (tmp_path / "ran").exists()


@pytest.mark.parametrize(
    ("vector", "message"), [(np.ones((2, 3)), "shape"), ([np.nan], "NaN"), ([0, 0], "zeros")]
)
def test_a_bad_vector_is_named(tmp_path, vector, message):
    np.savez(tmp_path / "v.npz", a=vector)
    with pytest.raises(InputError, match=f"{message}.* for a"):
        Embeddings(str(tmp_path / "v.npz")).extractor()("a", None)


@pytest.mark.parametrize(
    ("row", "message"), [("u,a,nan", "'nan' of u against 'a'"), ("u,a,2", "again")]
)
def test_a_bad_score_is_named(tmp_path, row, message):
    (tmp_path / "s.csv").write_text(f"utterance,speaker,score\nu,a,1\n{row}\n")
    with pytest.raises(InputError, match=f"line 3.*{message}"):
        read_score_table(tmp_path / "s.csv", ["a"])


def test_a_model_file_cannot_name_code(tmp_path, code):
    reference = code(f"open({str(tmp_path / 'ran')!r}, 'w')\ndef f(x): return x")
    voxmix.Recognizer.load(HOME / "tests/fixtures/version-1.voxmix").save(tmp_path / "m")
    content = dict(np.load(tmp_path / "m"))
    header = json.loads(content["header"].tobytes())
    header["system"]["rule"] = {"kind": "function", "rule": reference}
    np.savez(
        tmp_path / "m.npz", **content | {"header": np.frombuffer(json.dumps(header).encode(), "u1")}
    )
    with pytest.raises(InputError, match="damaged"):
        voxmix.Recognizer.load(tmp_path / "m.npz")
    assert not (tmp_path / "ran").exists()
