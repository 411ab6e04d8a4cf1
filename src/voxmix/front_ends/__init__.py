"""Front ends: from an utterance to frames, or to one vector. `base.py` is their interface."""

from voxmix.front_ends.base import FrontEnd
from voxmix.front_ends.encoder import Encoder
from voxmix.front_ends.function import UserFunction
from voxmix.front_ends.htk import Htk
from voxmix.front_ends.imported import Embeddings, NoFeatures
from voxmix.front_ends.librosa_mfcc import Librosa
from voxmix.front_ends.segments import SegmentFrontEnd
from voxmix.front_ends.supervectors import Supervectors

FRONT_ENDS: dict[str, type[FrontEnd]] = {
    each.kind: each
    for each in (Htk, Librosa, Encoder, Supervectors, UserFunction, Embeddings, NoFeatures)
}
__all__ = [
    "FRONT_ENDS",
    "Embeddings",
    "Encoder",
    "FrontEnd",
    "Htk",
    "NoFeatures",
    "SegmentFrontEnd",
    "UserFunction",
]
