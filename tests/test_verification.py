"""Likelihood ratios, their measures, and the models that give them."""

from itertools import combinations

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from llreval.cllr import cllr, min_cllr
from llreval.pav_rocch import PAV
from scipy.linalg import subspace_angles
from scipy.optimize import brentq
from scipy.spatial.distance import cosine
from scipy.stats import multivariate_normal
from sklearn.metrics import roc_curve
from studies import run

import voxmix
from voxmix import InputError
from voxmix.corpus.synthesis import synthesize
from voxmix.corpus.trials import Ids, TrialList, read_trials
from voxmix.evaluation.verification import equal_error_interval
from voxmix.features.speech import Speech
from voxmix.models.ivectors import BaumWelch, TotalVariability, fit_total_variability
from voxmix.models.plda import fit_plda
from voxmix.recognition.cohort import Closest
from voxmix.recognition.development import Pool
from voxmix.recognition.likelihood_ratios import fit_ratios
from voxmix.recognition.verification import Material, Side, Verification
from voxmix.speaker_models.base import fit
from voxmix.systems import Layer, build


def outside_measures(llrs, targets, prior):
    accepts, hits, _ = roc_curve(targets, llrs, drop_intermediate=False)
    accepted, true = llrs > np.log((1 - prior) / prior), targets == 1
    return {
        "eer_percent": 100 * brentq(lambda rate: 1 - rate - np.interp(rate, accepts, hits), 0, 1),
        "min_dcf": np.min(1 - hits + (1 - prior) / prior * accepts),
        "act_dcf": np.mean(~accepted[true]) + (1 - prior) / prior * np.mean(accepted[~true]),
        "cllr": cllr(llrs[true], llrs[~true]),
        "min_cllr": min_cllr(PAV(llrs, targets)),
    }


@pytest.mark.parametrize("decimals", [0, 6])
def test_the_measures_match_llreval_and_scikit_learn(rng, decimals):
    targets = (rng.random(3000) < 0.1).astype(int)
    llrs = rng.normal(6 * targets - 2, 2).round(decimals)
    ours = [
        100 * voxmix.equal_error_rate(llrs, targets),
        *(cost(llrs, targets, 0.05) for cost in (voxmix.min_dcf, voxmix.actual_dcf)),
        *(cost(llrs, targets) for cost in (voxmix.cllr, voxmix.min_cllr)),
    ]
    assert ours == pytest.approx(list(outside_measures(llrs, targets, 0.05).values()), abs=1e-6)
    with pytest.raises(InputError, match="some of each"):
        voxmix.cllr([1, 2], [1, 1])


def test_the_eers_interval_equals_a_plain_bootstrap_over_speakers(rng):
    claimed, speaking = np.indices((30, 30, 5)).reshape(3, -1)[:2]
    targets = claimed == speaking
    scores = rng.normal(targets * rng.normal(2, 1.5, 30)[claimed])
    rates = []
    for drawn in rng.multinomial(30, np.ones(30) / 30, 400):
        times = np.where(targets, drawn[claimed], drawn[claimed] * drawn[speaking])
        rates.append(voxmix.equal_error_rate(scores.repeat(times), targets.repeat(times)))
    ours = equal_error_interval(scores, targets, claimed, speaking, 0)
    assert ours == pytest.approx(np.quantile(rates, [0.025, 0.975]), abs=0.015)


def test_calibration_finds_the_true_ratio(rng):
    targets = rng.random(40_000) < 0.2
    scores = np.column_stack([rng.normal(2 * targets), rng.normal(size=len(targets))]) * 1e3
    model = fit_ratios(scores, np.empty((len(scores), 0)), targets)
    np.testing.assert_allclose(
        model(np.array([[0, 0], [2e3, 0]]), np.empty((2, 0))), [-2, 2], atol=0.08
    )


@given(st.integers(1, 9), st.integers(3, 12))
def test_cohort_statistics_leave_both_speakers_out(size, members):
    rng = np.random.default_rng(size)
    scores, rows = rng.normal(size=(4, members)), rng.integers(4, size=30)
    left_out = rng.integers(-1, members, (30, 2))
    best = [
        np.sort(np.delete(scores[row], out[out >= 0]))[-min(size, members - 2) :]
        for row, out in zip(rows, left_out, strict=True)
    ]
    mean, deviation = Closest.of([scores[:1], scores[1:]], size, 2).statistics(rows, left_out)
    np.testing.assert_allclose(mean, np.mean(best, axis=1))
    np.testing.assert_allclose(deviation, np.std(best, axis=1) if len(best[0]) > 1 else 1)


def test_total_variability_recovers_a_planted_subspace(rng):
    planted, hidden = rng.normal(0, 0.5, (6, 5, 3)), rng.normal(size=(600, 3))
    counts = rng.uniform(5, 40, (600, 6, 1))
    first = counts * np.einsum("cvr,ur->ucv", planted, hidden) + np.sqrt(counts) * rng.normal(
        size=(600, 6, 5)
    )
    sums = BaumWelch(counts[:, :, 0].astype("f4"), first.reshape(600, -1).astype("f4"))
    found = fit_total_variability(sums, 3, 6, rng).reshape(30, 3)
    flat = planted.reshape(30, 3)
    assert np.degrees(subspace_angles(found, flat)).max() < 3
    assert np.linalg.norm(found @ found.T - flat @ flat.T) < 0.15 * np.linalg.norm(flat @ flat.T)
    precision = np.eye(3) + flat.T @ (counts[0].repeat(5)[:, None] * flat)
    expected = np.linalg.solve(precision, flat.T @ first[0].ravel())
    np.testing.assert_allclose(TotalVariability(planted).ivectors(sums)[0], expected, atol=1e-4)


def test_plda_recovers_a_planted_subspace_and_gives_the_exact_ratio(rng):
    voices, noise = rng.normal(size=(8, 2)), rng.normal(0, 0.3, (8, 8)) + np.eye(8)
    speakers = [
        5 + voices @ rng.normal(size=2) + rng.normal(size=(2 + at % 3, 8)) @ noise.T
        for at in range(3000)
    ]
    plda = fit_plda(speakers, shrinkage=0.01)
    back = np.linalg.inv(plda.transform)
    within, between = back @ back.T, back * plda.between @ back.T
    assert np.degrees(subspace_angles(back[:, -2:], voices)).max() < 4
    for found, planted in ((within, noise @ noise.T), (between, voices @ voices.T)):
        assert np.linalg.norm(found - planted) < 0.1 * np.linalg.norm(planted)

    def same_speaker(*vectors):
        count = len(vectors)
        covariance = np.kron(np.eye(count), within) + np.kron(np.ones((count, count)), between)
        return multivariate_normal(np.tile(plda.mean, count), covariance).logpdf(
            np.concatenate(vectors)
        )

    *enrolment, test = speakers[1]
    ours = plda.probes(test[None]) @ plda.rows(np.mean(enrolment, axis=0)[None], np.array([2])).T
    assert ours.item() == pytest.approx(
        same_speaker(*enrolment, test) - same_speaker(*enrolment) - same_speaker(test), abs=1e-3
    )


CLEAN = "1 a/1.wav a/2.wav\n0 a/1.wav b/1.wav\n"


@pytest.mark.parametrize(
    "text",
    [
        "a/1.wav a/2.wav target\na/1.wav  b/1.wav\tNonTarget",
        "\ufeff" + CLEAN.replace("\n", "\r\n\r\n"),
        "label,enroll,test\n" + CLEAN.replace(" ", ","),
        "My trials\nenroll;test;target\na/1.wav; a/2.wav; 1\n;;\na/1.wav;b/1.wav;0",
        "# Made in May\n" + CLEAN + CLEAN,
    ],
)
def test_trial_lists_as_people_save_them(tmp_path, text):
    (tmp_path / "t").write_bytes(text.encode())
    assert [each[:3] for each in read_trials(tmp_path / "t")] == [
        ("a/1.wav", "a/2.wav", True),
        ("a/1.wav", "b/1.wav", False),
    ]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (CLEAN + "a b\n", "Line 3 is not"),
        (CLEAN + "0 a/1.wav a/2.wav", "Line 3 contradicts line 1"),
        ("", "needs lines"),
        ("1 a 0", "both"),
        ("a b targte\nc d target", "Line 1 is not"),
    ],
)
def test_bad_trial_lists_name_the_line(tmp_path, text, message):
    (tmp_path / "t").write_text(text)
    with pytest.raises(InputError, match=message):
        read_trials(tmp_path / "t")


def test_ids_may_have_another_extension_if_that_is_unambiguous():
    ids = Ids(["a/1.m4a", "b/1.wav", "b/1.mp3", "ann.wav"])
    assert [ids.find(each) for each in (".\\a\\1.wav", "b/1.flac", "ann")] == ["a/1.m4a", "", ""]


def assert_measures_match(study, prior=0.01):
    measured = study.table("verification").set_index("system")
    for system, trials in study.table("trials").groupby("system"):
        expected = outside_measures(trials.llr.to_numpy(), trials.target.to_numpy(), prior)
        assert measured.loc[system, list(expected)].to_dict() == pytest.approx(expected, abs=1e-5)
    assert (measured.eer_low <= measured.eer_percent).all()
    assert (measured.eer_percent < measured.eer_high).all()


def ratios(study):
    return study.table("trials").set_index(["system", "enroll", "test"]).llr


def test_a_trials_score_depends_on_its_sides_and_the_background_alone(tmp_path):
    synthesize(
        tmp_path / "v", speakers=14, enroll_utterances=6, test_utterances=3, seconds=2, seed=1
    )
    evaluated = ["101", "102", "103", "104"]
    corpus = {"layout": "yoho", "path": "v", "speakers": evaluated}
    ivector = {
        "name": "IV",
        "like": "IVECTOR",
        "components": 4,
        "rank": 10,
        "score_norm": "adaptive",
    }
    settings = {
        "background": {"layout": "yoho", "path": "v", "exclude_speakers": evaluated},
        "systems": ["ML", {"name": "U", "like": "UBM", "components": 8}, ivector],
        **{"trials": "trials.txt", "target_prior": 0.05, "reference": "U"},
    }
    tests = [(who, f"verify/{who}/{n}/{n}.wav") for who in evaluated for n in (1, 2, 3)]
    lines = [
        f"{side} {test} {'target' if one == other else 'nontarget'}"
        for one in evaluated
        for side in (one, f"enroll/{one}/1/1.wav")
        for other, test in tests
    ]
    (tmp_path / "trials.txt").write_text("\n".join(lines))
    study = run(tmp_path, corpus, **settings)
    assert_measures_match(study, 0.05)
    assert (study.table("verification").eer_percent < 35).all()
    assert study.table("systems").reference.fillna("").tolist() == ["U", "", "U"]
    before = ratios(study)
    assert len(before) == 3 * len(lines)

    (tmp_path / "trials.txt").write_text(
        "\n".join([line for line in lines[::-5] if "104" not in line])
    )
    fewer = run(tmp_path, corpus | {"speakers": evaluated[:3]}, **settings)
    assert fewer.rules["learn"] == 0
    after = ratios(fewer)
    np.testing.assert_allclose(after, before[after.index], atol=2e-4)

    settings["background"]["exclude_speakers"] = evaluated[1:]
    assert "evaluated too" in (output := run(tmp_path, corpus, fails=True, **settings).output)
    assert "'101'" in output


@pytest.mark.parametrize("background", [2, 3, 8])
def test_a_small_background_calibrates_the_scores_that_are_used(rng, background):
    def speakers(names):
        voices = {name: rng.normal(0, 0.5, 6) for name in names}
        return {
            name: [Speech(rng.normal(voice, 1, (100, 6)).astype("f4"), 1) for _ in range(9)]
            for name, voice in voices.items()
        }

    system, others, known = (
        build("ML", Layer({"components": 1})),
        speakers(map(str, range(background))),
        speakers("abcd"),
    )
    model = system.streams[0].model
    arrays = fit(model, {name: own[:6] for name, own in known.items()})
    tests, truth = (
        [each for own in known.values() for each in own[6:]],
        np.repeat(list(known), 3).tolist(),
    )
    ids = list(map(str, range(12)))
    trials = TrialList.all_pairs(list(known), ids)
    llrs = Verification(system, [Material.of(arrays, Pool(others, others))], True).of_speakers(
        trials,
        Side(list(known), list(known), np.full(4, 6), []),
        Side(ids, truth, np.ones(12), [tests]),
        [model.scorer(arrays)(tests)],
    )
    assert voxmix.cllr(llrs, trials.enroll_of == trials.test_of // 3) < 1


def test_without_a_background_no_cohort_holds_the_true_speaker(tmp_path, voices):
    study = run(tmp_path, voices, verification=True)
    assert_measures_match(study)
    scores, trials = voxmix.load_scores(study.results, "ML") / 197, study.table("trials")
    margins = [
        scores.at[test, claimed]
        - scores.loc[test].drop([claimed, test.split("/")[1]]).nlargest(4).mean()
        for claimed, test in zip(trials.enroll, trials.test, strict=True)
    ]
    assert pd.Series(margins).corr(trials.llr) == pytest.approx(1, abs=1e-6)

    leaks = [
        "1 101 enroll/101/1/1.wav",
        "1 101 verify/102/1/1.wav",
        "0 101 gone.wav",
        "1 verify/101/1/1.wav verify/101/1/1.wav",
    ]
    (tmp_path / "t.txt").write_text("\n".join(leaks))
    output = run(tmp_path, voices, trials="t.txt", fails=True).output
    for line, cause in enumerate(
        [
            "enroll/101/1/1.wav is enrolment",
            "the corpus has",
            "gone.wav is not",
            "verify/101/1/1.wav and",
        ],
        1,
    ):
        assert f"Line {line}: {cause}" in output


def test_a_voxceleb_list_runs_on_imported_vectors_with_no_audio(tmp_path, rng):
    voices = {f"id{number}": rng.normal(size=16) for number in range(8)}
    vectors = {
        f"{who}/v{at % 3}/{at}.m4a": voice + rng.normal(size=16)
        for who, voice in voices.items()
        for at in range(6)
    }
    np.savez(tmp_path / "v.npz", **vectors)
    rows = [f"{name},{name[:3]},test" for name in vectors]
    (tmp_path / "m.csv").write_text("\n".join(["path,speaker,split", *rows]))
    lines = [
        f"{int(one[:3] == other[:3])} {one} {other}" for one, other in combinations(vectors, 2)
    ]
    (tmp_path / "t.txt").write_text("\n".join(lines).replace(".m4a", ".wav"))
    corpus, systems = (
        {"layout": "manifest", "path": "m.csv"},
        [{"name": "V", "embeddings": "v.npz"}],
    )
    study = run(tmp_path, corpus, systems=systems, trials="t.txt")
    assert_measures_match(study)
    trials = study.table("trials")
    cosines = [
        1 - cosine(vectors[one], vectors[other])
        for one, other in zip(trials.enroll, trials.test, strict=True)
    ]
    assert (len(trials), pd.Series(cosines).corr(trials.llr)) == (len(lines), pytest.approx(1))
