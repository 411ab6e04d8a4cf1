"""Whole studies: their tables, their report, and their agreement with the library."""

import json
import re
import shutil

import numpy as np
import pandas as pd
import pytest
from click.testing import CliRunner
from studies import run

import voxmix
from voxmix.cli import main

HOSTILE = "=<b>$x_1$ & {y} `z` 100%"
SETTINGS = {
    "systems": [
        *("ML", "MAP", "FUZZY-MAP"),
        {"name": HOSTILE, "prior": "known", "prior_per": "frame"},
        {"name": "TRAFFIC", "prior": "probabilistic", "prior_from": "traffic"},
    ],
    "priors": {"known": "priors.csv"},
    "verification": True,
    "traffic": {"draws": 3},
    "export": "MAP",
}


@pytest.fixture(scope="module")
def study(tmp_path_factory, voices):
    folder = tmp_path_factory.mktemp("study")
    (folder / "priors.csv").write_text(
        "speaker,prior\n" + "".join(f"{n},{1e-30 if n > 101 else 1}\n" for n in range(101, 107))
    )
    return run(folder, {"layout": "yoho", "path": voices, "synthetic": True}, **SETTINGS)


def test_public_tables_and_figures(study):
    headers = {
        "error_rates": "system mixtures speakers error_percent ci_low ci_high trials",
        "decisions": "system mixtures utterance speaker decided",
        "priors": "system mixtures speaker prior",
    }
    assert {name: " ".join(study.table(name)) for name in headers} == headers
    decisions, everyone = (
        study.table("decisions"),
        study.table("error_rates").query("speakers == 6"),
    )
    wrong = (decisions.speaker != decisions.decided).groupby(decisions.system, sort=False).mean()
    np.testing.assert_allclose(everyone.error_percent, 100 * wrong)
    np.testing.assert_allclose(study.table("priors").groupby("system").prior.sum(), 1, rtol=1e-6)
    assert set(decisions[decisions.system == f"'{HOSTILE}"].decided) == {"101"}
    assert (study.results / "figures/error_rate_4.pdf").read_bytes().startswith(b"%PDF")


def test_decisions_and_priors_follow_from_the_public_functions(study, voices):
    def frames(paths):
        audio = map(voxmix.load_audio, paths)
        return np.concatenate([voxmix.mfcc(each - each.mean(), rate) for each, rate in audio])

    names = [str(each) for each in range(101, 107)]
    enrolment = [frames(sorted(voices.glob(f"enroll/{name}/*/*"))) for name in names]
    models = [voxmix.FuzzyGaussianMixture(4).fit(each) for each in enrolment]
    priors = voxmix.fuzzy_priors(voxmix.score_frames(models, np.concatenate(enrolment)))
    np.testing.assert_allclose(
        study.table("priors").query("system == 'FUZZY-MAP'").prior, priors, atol=1e-5
    )
    for row in study.table("decisions").query("system == 'FUZZY-MAP'").itertuples():
        totals = voxmix.score_frames(models, frames([voices / row.utterance])).sum(axis=0)
        assert row.decided == names[np.argmax(totals + np.log(priors))]


def test_names_stay_text_and_the_page_stands_alone(study):
    page = (study.results / "report.html").read_text(encoding="utf-8")
    assert "<b>" not in page
    assert "=&lt;b&gt;$x_1$ &amp;" in page
    assert not re.search(r"""(src|href)="(?!data:|#)|<script""", page)
    assert "This speech is synthetic" in page
    assert "Enrolment and test share no session." in page
    assert re.search(
        r"=&lt;b&gt;[^\n]* (is worse than|cannot be told from) ML \(4 components\): \+", page
    )
    latex = (study.results / "tables/systems.tex").read_text(encoding="utf-8")
    assert r"=\textless{}b\textgreater{}\$x\_1\$ \& \{y\}" in latex


def test_provenance(study):
    provenance = json.loads((study.results / "provenance.json").read_text())
    assert provenance["settings"]["batch"]["speakers"] == 70
    assert provenance["versions"]["numpy"] == np.__version__
    assert provenance["corpus"]["utterances"] == {"enroll": 48, "test": 24}


def test_snakemakes_own_report(study, voices):
    folder = study.results.parents[1]
    run(
        folder,
        {"layout": "yoho", "path": voices, "synthetic": True},
        "--report",
        "own.html",
        **SETTINGS,
    )
    page = (folder / "own.html").read_text(encoding="utf-8").replace("\\n", " ")
    assert "10 shuffles of the speakers" in page
    assert "ML: GMM; 4 components; HTK: 12 cepstra" in page


def test_the_terminal_is_short_and_ends_with_the_results(study):
    lines = study.output.strip().splitlines()
    assert len(lines) < 60
    assert lines[-1] == "Report: results/study/report.html"
    error = study.table("systems").error_percent[0]
    assert any(line.split()[:3] == ["ML", "4", f"{error:.2f}"] for line in lines)


def test_load_scores_gives_what_decided(study):
    for system in ("MAP", HOSTILE):
        scores = voxmix.load_scores(study.results, system, 4)
        decisions = study.table("decisions").loc[
            lambda rows, name=system: rows.system.str.lstrip("'") == name
        ]
        assert scores.idxmax(axis=1).to_dict() == dict(
            zip(decisions.utterance, decisions.decided, strict=True)
        )
    with pytest.raises(voxmix.InputError, match=r"has scores for .*ML 4"):
        voxmix.load_scores(study.results, "ML", 32)


def test_holm_stands_beside_each_p_value(study):
    compared = study.table("systems").dropna(subset="p_value").sort_values("p_value")
    assert compared.p_holm.iloc[0] == pytest.approx(min(4 * compared.p_value.iloc[0], 1))
    assert (compared.p_holm >= compared.p_value).all()


def assert_interfaces_agree(outcome, system, voices, enrolled):
    rows = outcome.table("scores").query("system == @system")
    paths, model = [str(voices / name) for name in rows.utterance], outcome.results / "model.voxmix"
    printed = CliRunner().invoke(
        main, ["identify", *paths, "--model", str(model), "--format", "json", "--closed-set"]
    )
    by_command = [each["candidates"][0] for each in json.loads(printed.stdout)]
    by_library = [
        vars(each.candidates[0]) for each in enrolled.identify_many(paths, closed_set=True)
    ]
    for best in map(pd.DataFrame, (by_command, by_library)):
        assert best.speaker.tolist() == rows.decided.tolist()
        np.testing.assert_allclose(
            best[["score", "probability"]], rows[["score", "probability"]], atol=1e-4
        )


def test_a_papers_system_scores_alike_everywhere(study, voices):
    assert_interfaces_agree(
        study, "MAP", voices, voxmix.Recognizer.enroll(voices / "enroll", "MAP", mixtures=4)
    )


def test_fused_scores_alike_everywhere_and_meets_strangers(tmp_path, voices):
    outcome = run(tmp_path, voices, systems=["FUSED", "UBM"], strangers="alternate", export="FUSED")
    for name in ("101", "103", "105"):
        shutil.copytree(voices / "enroll" / name, tmp_path / "known" / name)
    enrolled = voxmix.Recognizer.enroll(tmp_path / "known")
    assert_interfaces_agree(outcome, "FUSED", voices, enrolled)
    assert outcome.table("systems").components[1] == "256"
    assert "UBM & 256 & " in (outcome.results / "tables/systems.tex").read_text(encoding="utf-8")
    page = (outcome.results / "report.html").read_text(encoding="utf-8")
    assert "UBM (256 components)" in page
    assert "<td>UBM</td><td>4</td>" not in page
    row, scores = (
        outcome.table("open_set").iloc[0],
        outcome.table("scores").query("system == 'FUSED'"),
    )
    assert row.threshold == pytest.approx(enrolled.threshold(), abs=1e-4)
    strangers = scores[~scores.speaker.isin(enrolled.speakers)]
    assert row.false_accept_percent == pytest.approx(
        100 * np.mean(strangers.score >= row.threshold)
    )


def test_batches_and_cores_change_nothing(tmp_path, voices):
    corpus = {
        "layout": "yoho",
        "path": voices,
        "speakers": 3,
        "enroll_utterances": 2,
        "test_utterances": 2,
    }
    settings = {"systems": ["MAP"], "condition": "telephone"}
    whole = run(tmp_path, corpus, cores=1, **settings)
    single = run(
        tmp_path, corpus, name="single", batch={"utterances": 1, "speakers": 1}, **settings
    )
    # Each of the twelve is checked as it is, and then heard through the telephone.
    assert (single.rules["features"], single.rules["train"]) == (24, 3)
    for name in ("decisions", "priors", "error_rates", "confusions"):
        assert whole.table(name).equals(single.table(name))


def test_sweeps_reuse_features_and_models(tmp_path):
    corpus = {
        "layout": "demo",
        "speakers": 4,
        "demo": {"speakers": 8, "enroll_utterances": 4, "test_utterances": 4},
    }
    sweeps = [
        {"name": "snr", "vary": {"snr_db": [-10, 60], "condition": ["babble"], "seed": [0, 1]}}
    ]
    assert "synthesize" in run(tmp_path, corpus, "--dry-run").output
    outcome = run(tmp_path, corpus, sweeps=sweeps)
    assert (outcome.rules["features"], outcome.rules["train"]) == (4, 2)
    rows = outcome.table("sweeps")
    assert rows.seeds.tolist() == [2, 2]
    assert rows.error_percent[0] > rows.error_percent[1] + 20
    assert "Nothing to be done" in run(tmp_path, corpus, sweeps=sweeps).output
    corpus["demo"]["test_utterances"] = 2
    assert len(run(tmp_path, corpus).table("decisions")) == 8
    assert list(outcome.results.glob("*/sweep*")) == []  # They would no longer match the rest.


def test_an4_runs_as_folders(tmp_path, shared):
    outcome = run(
        tmp_path, {"layout": "folders", "path": shared / "corpora/an4/an4_clstk"}, mixtures=[16]
    )
    assert outcome.table("decisions").speaker.nunique() == 74
    assert outcome.table("systems").error_percent[0] < 12


def test_export_refuses_the_names_that_enroll_does(tmp_path, voices):
    corpus = shutil.copytree(voices / "enroll", tmp_path / "people")
    (corpus / "101").rename(corpus / "Unknown")
    outcome = run(tmp_path, {"layout": "folders", "path": corpus}, export="ML", fails=True)
    assert "cannot be called 'Unknown'" in outcome.output


def test_the_papers_decisions_on_138_speakers_are_the_published_ones(tmp_path, shared):
    corpus = {"layout": "manifest", "path": shared / "corpora/speechocean762-138/manifest.csv"}
    systems, curve = ["ML", "MAP", "FUZZY-MAP"], {"speakers": []}
    decisions = run(
        tmp_path, corpus, systems=systems, mixtures=[32], curve=curve, features={"raw": True}
    ).table("decisions")
    wrong = (decisions.speaker != decisions.decided).groupby(decisions.system).sum()
    assert wrong[systems].tolist() == [54, 54, 57]
