"""Speaker models: from speakers' features to scores. `base.py` is their interface."""

from voxmix.speaker_models import (
    estimator,
    imported,
    ivector,
    mixtures,
    segments,
    supervector,
    ubm,
    vectors,
)
from voxmix.speaker_models.base import SpeakerModel

MODELS: dict[str, type[SpeakerModel]] = {
    each.kind: each
    for each in (
        mixtures.Gmm,
        mixtures.FuzzyGmm,
        mixtures.AlphaGmm,
        ubm.Ubm,
        supervector.Supervector,
        ivector.IVector,
        vectors.Cosine,
        vectors.Plda,
        segments.SegmentModel,
        estimator.UserEstimator,
        imported.ImportedScores,
    )
}
