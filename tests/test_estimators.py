"""The mixtures as scikit-learn's users meet them."""

import numpy as np
import pytest
from sklearn import mixture
from sklearn.utils.estimator_checks import check_estimator

import voxmix

KINDS = [voxmix.GaussianMixture, voxmix.FuzzyGaussianMixture, voxmix.AlphaGaussianMixture]


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("kind", KINDS)
def test_scikit_learns_own_checks_pass(kind):
    results = check_estimator(kind(), on_fail=None)
    assert len(results) > 30
    assert [each["check_name"] for each in results if each["status"] == "failed"] == []


def test_methods_and_scores_match_scikit_learns(rng):
    frames = rng.normal(size=(600, 3)) + 3 * rng.integers(2, size=(600, 1))
    theirs = mixture.GaussianMixture(2, covariance_type="diag", random_state=0).fit(frames)
    ours = voxmix.AlphaGaussianMixture.from_parameters(
        theirs.weights_, theirs.means_, theirs.covariances_, alpha=-1
    )
    np.testing.assert_allclose(ours.predict_proba(frames), theirs.predict_proba(frames), atol=1e-4)
    np.testing.assert_array_equal(ours.predict(frames), theirs.predict(frames))
    assert (ours.bic(frames), ours.aic(frames)) == pytest.approx(
        (theirs.bic(frames), theirs.aic(frames)), rel=1e-5
    )
    np.testing.assert_allclose(
        voxmix.score_frames([theirs], frames)[:, 0], theirs.score_samples(frames), atol=1e-4
    )
    drawn, labels = ours.sample(20_000)
    np.testing.assert_allclose(drawn[labels == 1].mean(axis=0), theirs.means_[1], atol=0.05)
    np.testing.assert_allclose(drawn[labels == 1].var(axis=0), theirs.covariances_[1], rtol=0.05)
    with pytest.raises(voxmix.InputError, match="covariance_type='diag'"):
        voxmix.score_frames([mixture.GaussianMixture().fit(frames)], frames)
    with pytest.raises(voxmix.InputError, match="has no sample"):
        voxmix.AlphaGaussianMixture(2).fit(frames).sample()


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize(("values", "apart"), [(1, 1), (2, 2), (5, 1)])
def test_distant_clusters_are_found_from_any_start(rng, kind, values, apart):
    frames = rng.normal(size=(1000, values))
    frames[500:, :apart] += 100
    for seed in range(20):
        means = kind(2, random_state=seed).fit(frames).means_[:, 0]
        np.testing.assert_allclose(np.sort(means), [0, 100], atol=1)


@pytest.mark.parametrize("kind", KINDS)
def test_a_large_offset_changes_only_the_means(rng, kind):
    frames = rng.normal(size=(500, 2)) + 6 * rng.integers(2, size=(500, 1))
    near, far = kind(2).fit(frames), kind(2).fit(frames + 1e9)
    np.testing.assert_allclose(far.covariances_, near.covariances_, rtol=1e-3)
    np.testing.assert_allclose(
        far.score_samples(frames + 1e9), near.score_samples(frames), atol=1e-2
    )
