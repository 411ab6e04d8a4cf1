"""The three mixtures, with scikit-learn's conventions but without depending on it."""

from collections.abc import Sequence
from dataclasses import KW_ONLY, dataclass, fields, replace
from numbers import Integral
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike

from voxmix.errors import InputError
from voxmix.models.alpha import beta_of, normalize, product
from voxmix.models.checks import as_matrix, not_fitted, offset_of
from voxmix.models.density import Bank, Density, as_frames, check_fuzziness
from voxmix.models.training import VARIANCE_FLOOR, random_start, train


@dataclass(eq=False)
class GaussianMixture:
    """A mixture of diagonal Gaussians, trained by EM from a seeded random start.

    Args:
        tol: Stop when the objective per frame changes by less; 0 runs every iteration.

    Attributes:
        weights_, means_, covariances_: Shapes (components,) and twice (components, values).
        objectives_: The objective per frame before each update.
        floored_share_: The share of frames whose fuzzy distance was floored at the last update.
    """

    n_components: int = 1
    _: KW_ONLY
    max_iter: int = 100
    tol: float = 1e-3
    variance_floor: float = VARIANCE_FLOOR
    random_state: int | np.random.Generator | None = 0

    def fit(self, X: ArrayLike, y: None = None) -> Self:
        """Train on frames of shape (frames, values)."""
        return self._fit(X, np.random.default_rng(self.random_state))

    def _fit(
        self,
        X: ArrayLike,
        rng: np.random.Generator,
        beta: float = 1,
        fuzziness: float | None = None,
    ) -> Self:
        for name in ("n_components", "max_iter"):
            if not isinstance(getattr(self, name), Integral) or getattr(self, name) < 1:
                raise InputError(f"{name} must be a whole number above 0.")
        if not self.variance_floor > 0:
            raise InputError("variance_floor must be above 0.")
        matrix = as_matrix(X, type(self).__name__)
        offset = offset_of(matrix)
        frames = as_frames(matrix if offset is None else matrix - offset)
        training = train(
            frames,
            replace(random_start(frames, self.n_components, rng, self.variance_floor), beta=beta),
            fuzziness=fuzziness,
            max_iter=self.max_iter,
            tol=self.tol,
            variance_floor=self.variance_floor,
        )
        self._adopt(training.density if offset is None else _moved(training.density, offset))
        self.objectives_, self.n_iter_ = training.objectives, len(training.objectives)
        self.converged_, self.floored_share_ = training.converged, training.floored_share
        return self

    def _adopt(self, density: Density) -> None:
        self.weights_, self.means_ = density.weights, density.means
        self.covariances_, self.n_features_in_ = density.variances, density.means.shape[1]

    def density(self) -> Density:
        """The fitted parameters as the scorer takes them."""
        if not hasattr(self, "weights_"):
            raise not_fitted(type(self).__name__)
        return Density(self.weights_, self.means_, self.covariances_)

    def score_samples(self, X: ArrayLike) -> np.ndarray:
        """The log-likelihood of each frame."""
        return score_frames([self], X)[:, 0]

    def score(self, X: ArrayLike, y: None = None) -> float:
        """The mean log-likelihood of the frames."""
        return float(self.score_samples(X).mean(dtype=float))

    def predict_proba(self, X: ArrayLike) -> np.ndarray:
        """Each component's share of each frame's score, of shape (frames, components)."""
        beta = self.density().beta
        alone = [
            Density(np.ones(1), mean[None], variance[None])
            for mean, variance in zip(self.means_, self.covariances_, strict=True)
        ]
        logs = beta * _scores(alone, X, type(self).__name__).astype(float)
        logs += np.log(np.maximum(self.weights_, 1e-300))
        shares = np.exp(logs - logs.max(axis=1, keepdims=True))
        return shares / shares.sum(axis=1, keepdims=True)

    def predict(self, X: ArrayLike) -> np.ndarray:
        """The component with the largest share of each frame."""
        return self.predict_proba(X).argmax(axis=1)

    def sample(self, n_samples: int = 1) -> tuple[np.ndarray, np.ndarray]:
        """Random frames, and the component of each."""
        if self.density().beta != 1:
            raise InputError("An α-GMM is no sum of components, so it has no sample. Use alpha=-1.")
        rng = np.random.default_rng(self.random_state)
        labels = rng.choice(len(self.weights_), n_samples, p=self.weights_)
        return rng.normal(self.means_[labels], np.sqrt(self.covariances_[labels])), labels

    def bic(self, X: ArrayLike) -> float:
        """The Bayesian information criterion. Lower is better."""
        return self._criterion(X, np.log(len(np.asarray(X))))

    def aic(self, X: ArrayLike) -> float:
        """Akaike's information criterion. Lower is better."""
        return self._criterion(X, 2)

    def _criterion(self, X: ArrayLike, price: float) -> float:
        fit = self.score_samples(X).sum(dtype=float)
        return float(price * (2 * self.means_.size + len(self.weights_) - 1) - 2 * fit)

    def get_params(self, deep: bool = True) -> dict[str, Any]:
        return {field.name: getattr(self, field.name) for field in fields(self)}

    def set_params(self, **params: Any) -> Self:
        if unknown := sorted(params.keys() - self.get_params().keys()):
            raise InputError(f"{type(self).__name__} has no parameter {unknown[0]!r}.")
        vars(self).update(params)
        return self

    def __sklearn_tags__(self) -> Any:
        from sklearn.utils import Tags, TargetTags  # Only scikit-learn calls this.

        return Tags(estimator_type="density_estimator", target_tags=TargetTags(required=False))


@dataclass(eq=False)
class FuzzyGaussianMixture(GaussianMixture):
    """Tran and Pham's fuzzy GMM, TP (14)–(17). `fuzziness` is their m; near 1 it is hard."""

    fuzziness: float = 1.02

    def fit(self, X: ArrayLike, y: None = None) -> Self:
        rng = np.random.default_rng(self.random_state)
        return self._fit(X, rng, fuzziness=check_fuzziness(self.fuzziness))


@dataclass(eq=False)
class AlphaGaussianMixture(GaussianMixture):
    """Wu, Li and Wu's α-GMM, WLW (14). α = −1 is the GMM.

    Args:
        normalize: Include the constant c. Without it, scores of different models are biased.

    Attributes:
        log_constant_, log_constant_error_: log c by importance sampling, and its standard error.
    """

    alpha: float = -4.0
    normalize: bool = True

    def fit(self, X: ArrayLike, y: None = None) -> Self:
        if self.alpha >= 1:
            raise InputError(
                f"Training needs alpha < 1, not {self.alpha}: from 1 up the power (1 − α)/2 is not "
                "positive, so EM would not raise the likelihood. from_parameters takes any alpha."
            )
        rng = np.random.default_rng(self.random_state)
        return self._fit(X, rng, beta=beta_of(self.alpha))._set_constant(rng)

    @classmethod
    def from_parameters(
        cls, weights: ArrayLike, means: ArrayLike, covariances: ArrayLike, alpha: float
    ) -> Self:
        """The α-integration of given diagonal Gaussians, for any α."""
        density = Density(
            np.array(weights, float), np.array(means, float), np.array(covariances, float)
        )
        model = cls(len(density.weights), alpha=alpha)
        model._adopt(density)
        return model._set_constant(np.random.default_rng(model.random_state))

    def _set_constant(self, rng: np.random.Generator) -> Self:
        self._beta = beta_of(self.alpha)
        self.log_constant_ = self.log_constant_error_ = 0.0
        if self.normalize:
            density = self.density()
            if (offset := offset_of(density.means)) is not None:
                density = _moved(density, -offset)
            density, self.log_constant_error_ = normalize(density, rng)
            self.log_constant_ = density.log_constant
        return self

    def _criterion(self, X: ArrayLike, price: float) -> float:
        if not self.normalize:
            raise InputError("Without its constant an α-GMM has no likelihood. Set normalize=True.")
        return super()._criterion(X, price)

    def density(self) -> Density:
        gmm = super().density()
        if self._beta == 0:
            return product(gmm)
        return replace(gmm, beta=self._beta, log_constant=self.log_constant_)


def score_frames(models: Sequence[Any], frames: ArrayLike) -> np.ndarray:
    """Log-likelihoods of shape (frames, models), in float32.

    The models are voxmix's, or scikit-learn's `GaussianMixture` with diagonal covariances.
    """
    if not models:
        raise InputError("Give at least one model.")
    return _scores(list(map(_density_of, models)), frames, type(models[0]).__name__)


def _density_of(model: Any) -> Density:
    if isinstance(model, GaussianMixture):
        return model.density()
    if getattr(model, "covariance_type", None) != "diag" or hasattr(model, "mean_precision_prior"):
        raise InputError(
            f"{type(model).__name__} is not a GaussianMixture with covariance_type='diag'."
        )
    if not hasattr(model, "weights_"):
        raise not_fitted(type(model).__name__)
    return Density(model.weights_, model.means_, model.covariances_)


def _scores(densities: list[Density], frames: ArrayLike, owner: str) -> np.ndarray:
    matrix = as_matrix(frames, owner, densities[0].means.shape[1])
    if (offset := offset_of(matrix)) is not None:
        matrix, densities = matrix - offset, [_moved(each, -offset) for each in densities]
    return Bank(densities).score(matrix).T


def _moved(density: Density, offset: np.ndarray) -> Density:
    return replace(density, means=density.means + offset)
