"""The compiled inner loops of scoring, training and prior estimation.

Each lane is a frame. Logarithms are in base 2 inside, and natural outside. A "term" is one
summand of a log-sum-exp: log(w N^β) for a component, or log(P p) for a speaker.
"""

from typing import Any

import numpy as np
from numba import types

from voxmix.simd import (
    LN_2,
    LOG2_E,
    WIDTH,
    exp2,
    filled,
    fma,
    given,
    is_less,
    kernel,
    load,
    log2,
    maximum,
    splat,
    step,
    store,
    total,
)

GROUP = 4  # Components whose sums fit in the registers together.
TILE = 128  # Frames that stay in the first-level cache while the models pass over them.
DISTANCE_FLOOR = 1e-6
_NEGLIGIBLE = 1e-7  # Of a frame's largest weight. Most are below it, and their moments are skipped.
Array = np.ndarray


@step
def _transpose_tile(frames: Array, start: int, count: int, centre: Array, tile: Array) -> None:
    """Centre frames into `tile`, whose row `block * values + d` holds value d of WIDTH frames."""
    values = frames.shape[1]
    for t in range(-(-count // WIDTH) * WIDTH):
        # Unsigned indices spare Numba's test for negative ones.
        source, first_row = np.uintp(start + min(t, count - 1)), np.uintp(t // WIDTH * values)
        for d in range(np.uintp(values)):
            tile[first_row + d, np.uintp(t % WIDTH)] = frames[source, d] - centre[d]


@step
def _add_square(distance: Any, x: Any, scale: float, shift: float) -> Any:
    standardised = fma(x, scale, shift)
    return fma(standardised, standardised, distance)


@step
def _component_terms(
    tile: Array, block: int, affine: Array, constants: Array, gain: float, terms: Array
) -> Any:
    """Fill `terms` with TP (13) for one block of frames, and return the largest."""
    values = affine.shape[1]
    peak = splat(-np.inf)
    for group in range(affine.shape[0]):
        a = b = c = e = splat(0.0)
        for d in range(values):
            x = load(tile, block * values + d, 0)
            a = _add_square(a, x, affine[group, d, 0], affine[group, d, 4])
            b = _add_square(b, x, affine[group, d, 1], affine[group, d, 5])
            c = _add_square(c, x, affine[group, d, 2], affine[group, d, 6])
            e = _add_square(e, x, affine[group, d, 3], affine[group, d, 7])
        row = group * GROUP
        for distance in (a, b, c, e):
            term = fma(distance, gain, constants[row])
            store(terms, row, 0, term)
            peak = maximum(peak, term)
            row += 1
    return peak


@step
def _exponentiate(terms: Array, count: int, peak: Any) -> Any:
    """Replace terms by 2**(term - peak), and return their sum."""
    mass = splat(0.0)
    for row in range(count):
        share = exp2(load(terms, row, 0) - peak)
        store(terms, row, 0, share)
        mass = mass + share
    return mass


@step
def _memberships(terms: Array, count: int, peak: Any, fuzziness: float) -> tuple[Any, Any, Any]:
    """Replace terms by weights that still lack a factor.

    Returns that factor, each frame's objective, and whether its least distance was floored.
    A fuzziness of 0 stands for posterior probabilities; otherwise the weights are u**m of
    TP (17) and (28), and the objective is minus the frame's share of TP (22).
    """
    if fuzziness == 0:
        mass = _exponentiate(terms, count, peak)
        return 1.0 / mass, (peak + log2(mass)) * LN_2, splat(0.0)
    nearest = maximum(peak * -LN_2, DISTANCE_FLOOR)
    for row in range(count):
        store(terms, row, 0, nearest / maximum(load(terms, row, 0) * -LN_2, DISTANCE_FLOOR))
    mass = splat(0.0)
    sharpness = splat(1 / (fuzziness - 1))
    for row in range(count):
        ratio = maximum(load(terms, row, 0), 1e-9)
        share = exp2(log2(ratio) * sharpness)
        store(terms, row, 0, share * ratio)  # share**m, since share**(m - 1) is the ratio.
        mass = mass + share
    factor = exp2(log2(mass) * -fuzziness)
    return factor, 0.0 - nearest * mass * factor, is_less(peak * -LN_2, DISTANCE_FLOOR)


@step
def _real_lanes(count: int) -> Array:
    """Ones for the frames of a tile that exist, and zeros for its padding."""
    real = np.empty((1, TILE), np.float32)
    for t in range(TILE):
        real[0, t] = t < count
    return real


@kernel(given(2), given(1), given(4), given(2), given(1), given(1), filled(2))
def score(
    frames: Array,
    centre: Array,
    affine: Array,
    constants: Array,
    betas: Array,
    offsets: Array,
    scores: Array,
) -> None:
    """scores[k, t] = offset + log(Σ w N^β) / β: TP (12) and WLW (14). Columns are padded."""
    tile = np.empty((TILE // WIDTH * frames.shape[1], WIDTH), np.float32)
    terms = np.empty((constants.shape[1], WIDTH), np.float32)
    for start in range(0, len(frames), TILE):
        count = min(TILE, len(frames) - start)
        _transpose_tile(frames, start, count, centre, tile)
        for k in range(len(affine)):
            model_affine, model_constants = affine[k], constants[k]
            gain = np.float32(-0.5) * betas[k] * LOG2_E
            for block in range(-(-count // WIDTH)):
                peak = _component_terms(tile, block, model_affine, model_constants, gain, terms)
                log_sum = peak + log2(_exponentiate(terms, len(terms), peak))
                store(scores, k, start + block * WIDTH, fma(log_sum, LN_2 / betas[k], offsets[k]))


@step
def _add_counts(weights: Array, count: int, counts: Array) -> None:
    for i in range(len(counts)):
        mass = splat(0.0)
        for column in range(0, count, WIDTH):
            mass = mass + load(weights, i, column)
        counts[i] += total(mass)


@step
def _add_moments(sums: tuple[Any, Any], deviation: Any, weight: float) -> tuple[Any, Any]:
    weighted = deviation * weight
    return sums[0] + weighted, fma(weighted, deviation, sums[1])


@step
def _accumulate_moments(
    rows: Array, count: int, weights: Array, means: Array, members: Array, partial: Array
) -> None:
    """A tile's weighted moments about the current means, where float32 cannot cancel."""
    for i in range(len(weights)):
        found = np.uintp(0)
        for t in range(np.uintp(count)):
            members[found] = t
            found += np.uintp(weights[i, t] > 0)
        members[found] = TILE  # A frame of weight 0 completes the last pair.
        for d in range(0, means.shape[1], WIDTH):
            mean = load(means, i, d)
            even = odd = (splat(0.0), splat(0.0))
            for pair in range((found + np.uintp(1)) // np.uintp(2)):
                t, next_t = members[pair + pair], members[pair + pair + np.uintp(1)]
                even = _add_moments(even, load(rows, t, d) - mean, weights[i, t])
                odd = _add_moments(odd, load(rows, next_t, d) - mean, weights[i, next_t])
            store(partial, 2 * i, d, even[0] + odd[0])
            store(partial, 2 * i + 1, d, even[1] + odd[1])


@kernel(
    *(given(2), given(1), given(3), given(1), given(2), types.float32, types.float64),
    *(filled(1, types.float64), filled(2, types.float64)),
)
def accumulate(
    frames: Array,
    centre: Array,
    affine: Array,
    constants: Array,
    means: Array,
    beta: float,
    fuzziness: float,
    counts: Array,
    moments: Array,
) -> tuple[float, float]:
    """The E step fused with its sums. Rows 2i and 2i + 1 of `moments` belong to component i.

    Returns the summed objective and the number of frames whose fuzzy distance was floored.
    """
    tile = np.empty((TILE // WIDTH * frames.shape[1], WIDTH), np.float32)
    rows = np.zeros((TILE + 1, means.shape[1]), np.float32)
    terms = np.empty((len(constants), WIDTH), np.float32)
    weights = np.zeros((len(counts), TILE + WIDTH), np.float32)
    members = np.empty(TILE + 1, np.uint32)
    partial = np.empty(moments.shape, np.float32)
    gain = np.float32(-0.5) * beta * LOG2_E
    objective = floored = 0.0
    for start in range(0, len(frames), TILE):
        count = min(TILE, len(frames) - start)
        _transpose_tile(frames, start, count, centre, tile)
        for t in range(count):
            for d in range(frames.shape[1]):
                rows[t, d] = frames[np.uintp(start + t), d] - centre[d]
        real_lanes = _real_lanes(count)
        for column in range(0, count, WIDTH):
            real = load(real_lanes, 0, column)
            peak = _component_terms(tile, column // WIDTH, affine, constants, gain, terms)
            factor, frame_objective, was_floored = _memberships(terms, len(counts), peak, fuzziness)
            objective += total(frame_objective * real)
            floored += total(was_floored * real)
            for i in range(len(counts)):
                share = load(terms, i, 0)
                store(weights, i, column, share * is_less(_NEGLIGIBLE, share) * (factor * real))
        _add_counts(weights, count, counts)
        _accumulate_moments(rows, count, weights, means, members, partial)
        for row in range(len(partial)):
            for d in range(partial.shape[1]):
                moments[row, d] += partial[row, d]
    return objective, floored


@kernel(
    given(2), types.intp, given(1, types.intp), given(1), types.float64, filled(1, types.float64)
)
def count_speakers(
    scores: Array,
    frame_count: int,
    speakers: Array,
    log_priors: Array,
    fuzziness: float,
    counts: Array,
) -> None:
    """Add the share of the frames that goes to each of `speakers`: the sums of TP (21) and (27)."""
    terms = np.empty((len(speakers), WIDTH), np.float32)
    weights = np.empty((len(speakers), TILE), np.float32)
    for start in range(0, frame_count, TILE):
        count = min(TILE, frame_count - start)
        real_lanes = _real_lanes(count)
        for column in range(0, count, WIDTH):
            peak = splat(-np.inf)
            for k in range(len(speakers)):
                term = (load(scores, speakers[k], start + column) + log_priors[k]) * LOG2_E
                store(terms, k, 0, term)
                peak = maximum(peak, term)
            factor = _memberships(terms, len(terms), peak, fuzziness)[0]
            factor = factor * load(real_lanes, 0, column)
            for k in range(len(terms)):
                store(weights, k, column, load(terms, k, 0) * factor)
        _add_counts(weights, count, counts)


@step
def _best_rows(terms: Array, lane: int, best: Array) -> None:
    """The rows of a lane's largest terms, which it overwrites."""
    for rank in range(len(best)):
        winner, largest = 0, terms[0, lane]
        for row in range(len(terms)):
            if terms[row, lane] > largest:
                winner, largest = row, terms[row, lane]
        best[rank] = winner
        terms[winner, lane] = -np.inf


@kernel(given(2), given(1), given(3), given(1), given(2), given(2), given(2), types.intp, filled(2))
def score_top(
    frames: Array,
    centre: Array,
    affine: Array,
    constants: Array,
    scales: Array,
    shifts: Array,
    heights: Array,
    top: int,
    scores: Array,
) -> None:
    """scores[t, k] from only the `top` components that the background likes best at frame t.

    Here each lane is a speaker: row `i * values + d` of `scales` and `shifts` is value d of
    component i, and row i of `heights` is its log weight and normaliser.
    """
    values = frames.shape[1]
    tile = np.empty((values, WIDTH), np.float32)
    background = np.empty((len(constants), WIDTH), np.float32)
    terms, best = np.empty((top, WIDTH), np.float32), np.empty(top, np.intp)
    gain = np.float32(-0.5) * LOG2_E
    for start in range(0, len(frames), WIDTH):
        count = min(WIDTH, len(frames) - start)
        _transpose_tile(frames, start, count, centre, tile)
        _component_terms(tile, 0, affine, constants, gain, background)
        for lane in range(count):
            _best_rows(background, lane, best)
            for column in range(0, scores.shape[1], WIDTH):
                peak = splat(-np.inf)
                for rank in range(top):
                    distance, row = splat(0.0), best[rank] * values
                    for d in range(values):
                        scale, shift = load(scales, row + d, column), load(shifts, row + d, column)
                        distance = _add_square(distance, tile[d, lane], scale, shift)
                    term = fma(distance, gain, load(heights, best[rank], column))
                    store(terms, rank, 0, term)
                    peak = maximum(peak, term)
                log_sum = peak + log2(_exponentiate(terms, top, peak))
                store(scores, start + lane, column, log_sum * LN_2)
