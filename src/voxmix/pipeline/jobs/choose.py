"""Choose α or the fuzziness by errors on held-out enrolment trials."""

from voxmix.files import write_json
from voxmix.pipeline.store import read_scores


def run(
    output: str, setting: str, values: list[float], scores: list[list[str]], enrolled: list[str]
) -> None:
    candidates = []
    for value, paths in zip(values, scores, strict=True):
        held = read_scores([paths], enrolled)
        wrong = held.scores.streams[0].argmax(axis=1) != held.truth
        candidates.append(
            {"value": value, "error_percent": 100 * float(wrong.mean()), "trials": len(wrong)}
        )
    chosen = min(candidates, key=lambda each: each["error_percent"])["value"]
    write_json(output, {"setting": setting, "chosen": chosen, "candidates": candidates})
    print(f"Chose {setting} = {chosen}.")
