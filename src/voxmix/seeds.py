"""Digests and random streams that depend on names, never on the order of work."""

import json

import numpy as np
import xxhash


def digest(*parts: object) -> str:
    """A stable 16-character fingerprint of values that JSON can hold."""
    return xxhash.xxh3_64_hexdigest(json.dumps(parts, sort_keys=True).encode())


def random_stream(*parts: object) -> np.random.Generator:
    """A generator that is the same for the same parts, such as a seed and an utterance's name."""
    return np.random.default_rng(int(digest(*parts), 16))
