"""The three mixtures, with scikit-learn's conventions but without depending on it."""

from collections.abc import Sequence
from dataclasses import KW_ONLY, dataclass, fields, replace
from numbers import Integral
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike

from voxmix.errors import InputError
from voxmix.models.alpha import beta_of, normalize, product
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
        frames = as_frames(X)
        training = train(
            frames,
            replace(random_start(frames, self.n_components, rng, self.variance_floor), beta=beta),
            fuzziness=fuzziness,
            max_iter=self.max_iter,
            tol=self.tol,
            variance_floor=self.variance_floor,
        )
        self._adopt(training.density)
        self.objectives_, self.n_iter_ = training.objectives, len(training.objectives)
        self.converged_, self.floored_share_ = training.converged, training.floored_share
        return self

    def _adopt(self, density: Density) -> None:
        self.weights_, self.means_ = density.weights, density.means
        self.covariances_, self.n_features_in_ = density.variances, density.means.shape[1]

    def density(self) -> Density:
        """The fitted parameters as the scorer takes them."""
        if not hasattr(self, "weights_"):
            raise InputError(f"This {type(self).__name__} is not fitted yet. Call fit first.")
        return Density(self.weights_, self.means_, self.covariances_)

    def score_samples(self, X: ArrayLike) -> np.ndarray:
        """The log-likelihood of each frame."""
        return score_frames([self], X)[:, 0]

    def score(self, X: ArrayLike, y: None = None) -> float:
        """The mean log-likelihood of the frames."""
        return float(self.score_samples(X).mean(dtype=float))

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
            density, self.log_constant_error_ = normalize(self.density(), rng)
            self.log_constant_ = density.log_constant
        return self

    def density(self) -> Density:
        gmm = super().density()
        if self._beta == 0:
            return product(gmm)
        return replace(gmm, beta=self._beta, log_constant=self.log_constant_)


def score_frames(models: Sequence[GaussianMixture], frames: ArrayLike) -> np.ndarray:
    """Log-likelihoods of shape (frames, models), in float32."""
    return Bank([model.density() for model in models]).score(frames).T
