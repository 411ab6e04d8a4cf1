"""Choose α or the fuzziness by errors on held-out enrolment trials."""

import numpy as np

from voxmix.files import write_json
from voxmix.pipeline.scored import read_scores


def run(candidates: dict[str, list[float]], scores: list[str], output: str) -> None:
    [(setting, values)], rows = candidates.items(), []
    for value, path in zip(values, scores, strict=True):
        held = read_scores([path])
        wrong = held.scores.streams[0].argmax(axis=1) != held.truth
        error = 100 * float(np.mean(wrong))
        rows.append({"value": value, "error_percent": error, "trials": len(wrong)})
    chosen = min(rows, key=lambda each: each["error_percent"])["value"]
    marked = [row | {"setting": setting, "chosen": row["value"] == chosen} for row in rows]
    write_json(output, {"chosen": chosen, "rows": marked})
    print(f"Chose {setting} = {chosen}.")
