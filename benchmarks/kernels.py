"""Scoring, training and features beside scikit-learn and librosa, on one thread.

python benchmarks/kernels.py MANIFEST
"""

import sys
import warnings
from functools import partial
from pathlib import Path

import baseline
import numpy as np
from harness import fastest, show
from sklearn.exceptions import ConvergenceWarning
from sklearn.mixture import GaussianMixture
from threadpoolctl import threadpool_limits

import voxmix
from voxmix.corpus.manifest import read_manifest

ITERATIONS = 20
SHAPES = [
    (32, 26),
    (16, 26),
    (8, 13),
    (128, 40),
    (512, 60),
    (8, 60),
    (512, 13),
]  # Mixtures, values.


def frames_of(clips: list[np.ndarray], values: int) -> np.ndarray:
    cepstra = max(values // 2 - 1, 12)
    frames = np.concatenate(
        [voxmix.mfcc(clip, 8000, filters=cepstra + 14, cepstra=cepstra) for clip in clips]
    )
    return np.ascontiguousarray(frames[:, :values])


def their_fit(frames: np.ndarray, mixtures: int, iterations: int) -> GaussianMixture:
    settings = {"covariance_type": "diag", "reg_covar": 1e-2, "init_params": "random_from_data"}
    return GaussianMixture(mixtures, max_iter=iterations, tol=0, random_state=0, **settings).fit(
        frames
    )


def scoring(frames: np.ndarray, mixtures: int, count: int, speakers: int) -> dict:
    values, tests = frames.shape[1], np.resize(frames, (count, frames.shape[1]))
    theirs = [their_fit(frames[:8000], mixtures, 2)] * speakers
    ours = [
        voxmix.GaussianMixture(mixtures, max_iter=2).fit(frames[:8000]) for _ in range(speakers)
    ]
    alphas = [voxmix.AlphaGaussianMixture(mixtures, max_iter=2).fit(frames[:8000])] * speakers
    expanded, packed = np.ones((count, 2 * values + 1), "f4"), np.ones((2 * values + 1, 1024), "f4")
    product = np.empty((256, 1024), "f4")

    def bare_product() -> None:
        for _ in range(-(-speakers * mixtures // 1024)):
            for at in range(0, count - 255, 256):
                np.matmul(expanded[at : at + 256], packed, out=product)

    sklearn, voxmix_time, alpha, bare = fastest(
        lambda: [baseline.score(model, tests) for model in theirs],
        partial(voxmix.score_frames, ours, tests),
        partial(voxmix.score_frames, alphas, tests),
        bare_product,
        rounds=2 if count > 100_000 else 5,
    )
    pairs = count * speakers * mixtures
    bare_pairs = count // 256 * 256 * -(-speakers * mixtures // 1024) * 1024
    return {
        **{"mixtures": mixtures, "values": values, "frames": count, "speakers": speakers},
        **{"sklearn ns": 1e9 * sklearn / pairs, "voxmix ns": 1e9 * voxmix_time / pairs},
        **{"speed-up": sklearn / voxmix_time, "α / GMM": alpha / voxmix_time},
        "share of bare product": bare / bare_pairs / (voxmix_time / pairs),
    }


def training(frames: np.ndarray, mixtures: int, count: int) -> dict:
    """One iteration is the difference between a long fit and a fit of one, which cancels set-up."""
    frames = np.resize(frames, (count, frames.shape[1]))
    iterations = 3 if count > 100_000 else ITERATIONS
    kinds = [
        voxmix.GaussianMixture,
        voxmix.FuzzyGaussianMixture,
        partial(voxmix.AlphaGaussianMixture, normalize=False),
    ]
    fits = [partial(their_fit, frames, mixtures)]
    fits += [lambda n, kind=kind: kind(mixtures, max_iter=n, tol=0).fit(frames) for kind in kinds]
    times = fastest(
        *(partial(fit, n) for fit in fits for n in (1, 1 + iterations)),
        rounds=2 if count * mixtures > 1e6 else 7,
    )
    sklearn, gmm, fuzzy, alpha = np.diff(times)[::2] * 1e9 / (iterations * count * mixtures)
    return {
        **{"mixtures": mixtures, "values": frames.shape[1], "frames": count, "sklearn ns": sklearn},
        **{
            "voxmix ns": gmm,
            "speed-up": sklearn / gmm,
            "fuzzy / GMM": fuzzy / gmm,
            "α / GMM": alpha / gmm,
        },
    }


def features(paths: list[str], clips: list[np.ndarray]) -> list[dict]:
    joined = np.concatenate(clips)
    cases = {
        "utterances, from samples": (
            clips,
            baseline.features,
            lambda clip: voxmix.mfcc(clip, 8000),
        ),
        "one long recording": ([joined], baseline.features, lambda clip: voxmix.mfcc(clip, 8000)),
        "utterances, from files": (
            paths,
            baseline.file_features,
            lambda path: voxmix.mfcc(*voxmix.load_audio(path)),
        ),
    }
    rows = []
    for name, (inputs, *both) in cases.items():
        theirs, ours = fastest(
            *(lambda each=each, inputs=inputs: list(map(each, inputs)) for each in both)
        )
        per_second = 1e6 * 8000 / len(joined)
        rows.append(
            {
                "input": name,
                "librosa µs/s": theirs * per_second,
                "voxmix µs/s": ours * per_second,
                "speed-up": theirs / ours,
            }
        )
    return rows


def main(manifest: Path) -> None:
    warnings.simplefilter("ignore", ConvergenceWarning)
    paths = [each.path for each in read_manifest(manifest)][:200]
    clips = [voxmix.load_audio(path, 8000)[0] for path in paths]
    baseline.features(clips[0])
    usual = frames_of(clips, 26)
    with threadpool_limits(1):
        rows = [
            scoring(frames_of(clips, values), size, 16384, min(138, 4416 // size))
            for size, values in SHAPES
        ]
        show([*rows, scoring(usual, 32, 300, 138), scoring(usual, 32, 2_000_000, 8)])
        rows = [training(frames_of(clips, values), size, 8192) for size, values in SHAPES]
        show([*rows, *(training(usual, 32, count) for count in (400, 4000, 40_000, 1_000_000))])
        show(features(paths, clips))


if __name__ == "__main__":
    main(Path(sys.argv[1]))
