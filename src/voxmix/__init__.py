"""Speaker identification with Gaussian mixtures."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from voxmix.corpus.audio import load_audio as load_audio
    from voxmix.errors import InputError as InputError
    from voxmix.evaluation.verification import actual_dcf as actual_dcf
    from voxmix.evaluation.verification import cllr as cllr
    from voxmix.evaluation.verification import equal_error_rate as equal_error_rate
    from voxmix.evaluation.verification import min_cllr as min_cllr
    from voxmix.evaluation.verification import min_dcf as min_dcf
    from voxmix.features.htk import mfcc as mfcc
    from voxmix.models.alpha import alpha_divergence as alpha_divergence
    from voxmix.models.alpha import alpha_integrate as alpha_integrate
    from voxmix.models.estimators import AlphaGaussianMixture as AlphaGaussianMixture
    from voxmix.models.estimators import FuzzyGaussianMixture as FuzzyGaussianMixture
    from voxmix.models.estimators import GaussianMixture as GaussianMixture
    from voxmix.models.estimators import score_frames as score_frames
    from voxmix.priors import fuzzy_priors as fuzzy_priors
    from voxmix.priors import probabilistic_priors as probabilistic_priors
    from voxmix.reporting.studies import load_scores as load_scores
    from voxmix.tool.recognizer import Recognizer as Recognizer

# Names load on first use, because every job of the workflow pays for its imports.
_HOMES = {
    "AlphaGaussianMixture": "models.estimators",
    "FuzzyGaussianMixture": "models.estimators",
    "GaussianMixture": "models.estimators",
    "InputError": "errors",
    "Recognizer": "tool.recognizer",
    "alpha_divergence": "models.alpha",
    "alpha_integrate": "models.alpha",
    "fuzzy_priors": "priors",
    "load_audio": "corpus.audio",
    "load_scores": "reporting.studies",
    "actual_dcf": "evaluation.verification",
    "cllr": "evaluation.verification",
    "equal_error_rate": "evaluation.verification",
    "min_cllr": "evaluation.verification",
    "min_dcf": "evaluation.verification",
    "mfcc": "features.htk",
    "probabilistic_priors": "priors",
    "score_frames": "models.estimators",
}
__all__ = list(_HOMES)


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'voxmix' has no attribute {name!r}")
    return getattr(import_module(f"voxmix.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return __all__
