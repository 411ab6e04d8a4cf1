"""The workflow reruns what a change touches, and no more."""

import os
import shutil

import numpy as np
import soundfile
from studies import run

from voxmix.pipeline.home import HOME, PACKAGE

COMPUTED, TRAINED = r"Features of (\d+)", r"Models of (\d+)"


def test_changes_rerun_only_what_depends_on_them(tmp_path, voices):
    corpus, checkout = shutil.copytree(voices, tmp_path / "voices"), tmp_path / "checkout"
    package = shutil.copytree(PACKAGE, checkout / "src/voxmix")
    for name in ("workflow", "config"):
        shutil.copytree(HOME / name, checkout / name)
    shutil.move(corpus / "enroll/103", tmp_path / "enroll")
    shutil.move(corpus / "verify/103", tmp_path / "verify")

    def again(*options, **settings):
        return run(
            tmp_path,
            corpus,
            *options,
            env=os.environ | {"PYTHONPATH": str(package.parent)},
            **settings,
        )

    def edit(relative):
        with (package / relative).open("a") as file:
            file.write("EDITED = True\n")

    assert not again("--dry-run").results.exists()
    assert again().total(TRAINED) == 5
    assert "Nothing to be done" in again().output

    edit("reporting/plots.py")
    assert again().rules == {"plot": 1, "write_report": 1}

    for side in ("enroll", "verify"):
        shutil.move(tmp_path / side, corpus / side / "103")
    added = again()
    assert (added.total(COMPUTED), added.total(TRAINED)) == (12, 1)

    replaced = corpus / "enroll/101/1/1.wav"
    before = replaced.stat()
    soundfile.write(replaced, soundfile.read(replaced)[0][::-1], 8000)
    os.utime(replaced, ns=(before.st_atime_ns, before.st_mtime_ns))
    shutil.rmtree(tmp_path / ".snakemake")  # Even without Snakemake's own records.
    edited = again()
    assert (edited.total(COMPUTED), edited.total(TRAINED)) == (8, 1)
    assert len(list(edited.results.rglob("*.speaker"))) == 6

    edit("models/training.py")
    retrained = again()
    assert (retrained.rules["features"], retrained.total(TRAINED)) == (0, 6)
    assert again("--forcerun", "train").total(TRAINED) == 6
    assert not {"features", "train", "score"} & set(again(curve={"shuffles": 3}).rules)


def test_test_audio_changes_no_model_prior_or_choice(tmp_path, voices):
    corpus = shutil.copytree(voices, tmp_path / "voices")
    settings = {
        "systems": ["FUZZY-MAP", "ALPHA"],
        **{"alpha": "auto", "fuzziness": "auto", "export": "FUZZY-MAP"},
        "candidates": {"alpha": [-4, 0], "fuzziness": [1.5, 1.02]},
    }

    def learnt(outcome):
        paths = [*outcome.results.glob("work/models/*/*.npz"), outcome.results / "model.voxmix"]
        arrays = sorted(array.tobytes() for path in paths for array in np.load(path).values())
        return arrays, outcome.table("priors").to_csv(), outcome.table("choices").to_csv()

    first = run(tmp_path, corpus, **settings)
    for path in corpus.glob("verify/*/*/*.wav"):
        soundfile.write(path, np.random.default_rng(0).normal(0, 0.1, 9000), 8000)
    second = run(tmp_path, corpus, name="other", **settings)
    assert learnt(first) == learnt(second)
    assert not first.table("decisions").equals(second.table("decisions"))
    choices = first.table("choices")
    assert (
        choices[choices.chosen].error_percent.tolist()
        == choices.groupby("system", sort=False).error_percent.min().tolist()
    )
    assert not {"train", "priors", "choose", "calibrate", "export"} & set(
        run(tmp_path, corpus, **settings).rules
    )
