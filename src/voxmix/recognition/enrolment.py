"""Training any kind of model. The result is named arrays, ready to store or to score with.

Arrays have one row a speaker, except those whose names begin with "shared_".
"""

from collections.abc import Callable, Iterable, Sequence
from typing import Any

import numpy as np

from voxmix.files import Arrays, join
from voxmix.models.background import adapt
from voxmix.models.density import Density
from voxmix.models.estimators import AlphaGaussianMixture, FuzzyGaussianMixture, GaussianMixture
from voxmix.models.supervectors import Supervectors, fit_discriminant
from voxmix.settings import Model

Utterances = Sequence[np.ndarray]
BACKGROUND_FRAMES_PER_COMPONENT = 2000
BACKGROUND_ITERATIONS = 20


def _parameters(density: Density) -> dict[str, Any]:
    return {"weights": density.weights, "means": density.means, "variances": density.variances}


def _one_row(values: dict[str, Any]) -> Arrays:
    return {name: np.asarray(value)[None] for name, value in values.items()}


def _estimator(model: Model) -> GaussianMixture:
    estimator = GaussianMixture()
    if model.kind == "fuzzy":
        estimator = FuzzyGaussianMixture(fuzziness=model.fuzziness)
    elif model.kind == "alpha":
        estimator = AlphaGaussianMixture(alpha=model.alpha, normalize=bool(model.alpha_constant))
    return estimator.set_params(
        n_components=model.components,
        max_iter=min(model.max_iter, BACKGROUND_ITERATIONS) if model.pooled else model.max_iter,
        tol=model.tol,
        variance_floor=model.variance_floor,
        random_state=model.seed,
    )


def train_speaker(model: Model, utterances: Utterances) -> Arrays:
    """One speaker's model, of a kind that needs no other speaker."""
    fitted = _estimator(model).fit(np.concatenate(utterances))
    density = fitted.density()
    return _one_row(
        _parameters(density)
        | {
            "beta": density.beta,
            "log_constant": density.log_constant,
            "log_constant_error": getattr(fitted, "log_constant_error_", 0.0),
            "iterations": fitted.n_iter_,
            "converged": fitted.converged_,
            "floored_share": fitted.floored_share_,
        }
    )


def train_together(
    model: Model, speakers: Callable[[], Iterable[Utterances]], count: int
) -> Arrays:
    """All `count` speakers' models. `speakers` is called once a pass, so it can read from disk."""
    if not model.pooled:
        return join([train_speaker(model, utterances) for utterances in speakers()])
    share = -(-BACKGROUND_FRAMES_PER_COMPONENT * model.components // count)
    pool = [_evenly(np.concatenate(utterances), share) for utterances in speakers()]
    background = _estimator(model).fit(np.concatenate(pool)).density()
    arrays = {f"shared_{name}": value for name, value in _parameters(background).items()}
    assert model.relevance is not None
    if model.kind == "supervector":
        supervectors = Supervectors(background, model.relevance)
        assert model.shrinkage and model.segment_frames
        fitted = fit_discriminant(supervectors, speakers(), model.shrinkage, model.segment_frames)
        return arrays | dict(
            zip(("shared_centre", "shared_whitening", "directions"), fitted, strict=True)
        )
    rule = (model.relevance, model.adapt == "means", model.variance_floor)
    adapted = (adapt(background, np.concatenate(utterances), *rule) for utterances in speakers())
    return arrays | join([_one_row(_parameters(density)) for density in adapted])


def _evenly(frames: np.ndarray, most: int) -> np.ndarray:
    return frames[np.linspace(0, len(frames) - 1, min(most, len(frames))).astype(int)]


def densities(arrays: Arrays) -> list[Density]:
    """Each speaker's mixture."""
    names = ("weights", "means", "variances", "beta", "log_constant")
    return [
        Density(*row)
        for row in zip(*(arrays[name] for name in names if name in arrays), strict=True)
    ]


def background_density(arrays: Arrays) -> Density:
    return Density(arrays["shared_weights"], arrays["shared_means"], arrays["shared_variances"])
