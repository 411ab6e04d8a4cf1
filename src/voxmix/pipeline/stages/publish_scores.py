"""Put a system's scores where users' rules and `voxmix.load_scores` find them."""

from typing import Any

import numpy as np

from voxmix.files import join, read_arrays, write_arrays


def run(label: dict[str, Any], decisions: list[str], output: str) -> None:
    tests = join(
        [read_arrays(path, "scores", "column/utterance", "column/speaker") for path in decisions]
    )
    order = np.lexsort((tests["column/utterance"], tests["column/speaker"]))
    scores, utterances, truth = (array[order] for array in tests.values())
    speakers = read_arrays(decisions[0], "speakers")
    write_arrays(
        output, {"scores": scores, "utterances": utterances, "truth": truth, **speakers, **label}
    )
    print(f"Published the scores of {len(scores)} tests.")
