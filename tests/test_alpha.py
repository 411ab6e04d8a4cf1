import formulas
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import norm

from voxmix import AlphaGaussianMixture, GaussianMixture, alpha_divergence, alpha_integrate
from voxmix.models.alpha import model_divergence
from voxmix.models.density import Density

GRID, CELL = np.linspace(-25, 25, 5001, retstep=True)
P, Q = norm.logpdf(GRID, 0, 1), norm.logpdf(GRID, 1, 1.2)
ALPHAS = [-8, -4, -1, 0, 0.9, 1, 3]


def test_minus_one_is_the_gmm(rng):
    frames = formulas.clusters(rng)
    gmm, alpha = GaussianMixture(4).fit(frames), AlphaGaussianMixture(4, -1).fit(frames)
    np.testing.assert_array_equal(alpha.score_samples(frames), gmm.score_samples(frames))


@given(st.floats(-12, 0.95), st.integers(1, 8), st.integers(0, 1000))
def test_the_objective_never_falls(alpha, components, seed):
    frames = formulas.clusters(np.random.default_rng(seed))
    model = AlphaGaussianMixture(
        components, alpha, normalize=False, max_iter=25, tol=0, random_state=seed
    )
    assert np.diff(model.fit(frames).objectives_).min() > -2e-5


@pytest.mark.parametrize("alpha", ALPHAS)
@pytest.mark.parametrize("values", [1, 2])
def test_the_density_integrates_to_one(rng, alpha, values):
    parts = formulas.random_density(rng, 4, values)
    model = AlphaGaussianMixture.from_parameters(parts.weights, parts.means, parts.variances, alpha)
    axis, step = np.linspace(-18, 18, 361, retstep=True)
    points = np.stack(np.meshgrid(*[axis] * values), axis=-1).reshape(-1, values)
    assert np.exp(model.score_samples(points)).sum() * step**values == pytest.approx(1, abs=0.01)
    assert model.log_constant_error_ < 0.005


def test_the_constant_can_be_left_out(rng):
    frames = formulas.clusters(rng)
    whole, bare = (AlphaGaussianMixture(4, normalize=each).fit(frames) for each in (True, False))
    np.testing.assert_allclose(
        bare.score_samples(frames), formulas.log_density(bare.density(), frames), atol=1e-3
    )
    assert whole.score(frames) - bare.score(frames) == pytest.approx(whole.log_constant_, abs=1e-4)
    assert abs(whole.log_constant_) > 0.1


def test_integration_has_the_known_means():
    logs, weights = np.log([[2.0], [8.0]]), [0.5, 0.5]
    means = {-1: 5, 0: 4.5, 1: 4, 1 - 1e-12: 4, 3: 3.2}  # Arithmetic, root, geometric, harmonic.
    for alpha, mean in means.items():
        assert np.exp(alpha_integrate(logs, weights, alpha)) == pytest.approx(mean)
        assert alpha_integrate(logs - 1e4, weights, alpha) + 1e4 == pytest.approx(np.log(mean))
    assert alpha_integrate([[-np.inf, -np.inf], [0, -np.inf]], weights, -1).tolist() == [
        np.log(0.5),
        -np.inf,
    ]


@pytest.mark.parametrize("nudge", [0, 1e-12])
def test_equations_7_and_8_are_kullback_leibler(nudge):
    forward = np.log(1.2) + 2 / (2 * 1.44) - 0.5
    assert alpha_divergence(P, Q, -1 + nudge, CELL) == pytest.approx(forward)
    assert alpha_divergence(Q, P, 1 - nudge, CELL) == pytest.approx(forward)


def test_equations_6_and_9():
    hellinger = 2 * np.sum((np.exp(P / 2) - np.exp(Q / 2)) ** 2) * CELL
    assert alpha_divergence(P, Q, 0, CELL) == pytest.approx(hellinger)
    for alpha in (-3, 0.4, 2):
        overlap = np.exp((1 - alpha) / 2 * P + (1 + alpha) / 2 * Q).sum() * CELL
        assert alpha_divergence(P, Q, alpha, CELL) == pytest.approx(
            4 / (1 - alpha**2) * (1 - overlap)
        )


@given(st.floats(-5, 5), st.integers(0, 1000))
def test_equation_10(alpha, seed):
    p, q = np.log(np.random.default_rng(seed).dirichlet(np.ones(6), 2))
    assert alpha_divergence(p, q, alpha) > 0
    assert alpha_divergence(p, p, alpha) == 0


@pytest.mark.parametrize("alpha", ALPHAS)
def test_the_integration_minimises_the_weighted_divergence(rng, alpha):
    logs, weights = np.log(rng.dirichlet(np.full(8, 3), 3)), [0.5, 0.3, 0.2]

    def risk(log_q):
        return np.dot(
            weights,
            [alpha_divergence(each, log_q - np.logaddexp.reduce(log_q), alpha) for each in logs],
        )

    best = alpha_integrate(logs, weights, alpha, cell=1)
    assert np.exp(best).sum() == pytest.approx(1)
    assert all(risk(best) < risk(best + rng.normal(0, 0.02, 8)) for _ in range(30))


def test_divergence_between_models_matches_quadrature(rng):
    p, q = (
        Density(np.ones(1), np.full((1, 1), mean), np.full((1, 1), var))
        for mean, var in ((0, 1), (1, 1.44))
    )
    assert model_divergence(p, q, 0, rng) == pytest.approx(
        alpha_divergence(P, Q, 0, CELL), rel=0.05
    )
