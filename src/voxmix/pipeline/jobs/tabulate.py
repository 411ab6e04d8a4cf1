"""Gather every evaluation into the study's tables."""

from collections import defaultdict
from collections.abc import Iterator
from typing import Any

import numpy as np

from voxmix.evaluation.intervals import error_rate, paired_difference
from voxmix.files import atomic, read_json, write_csv, write_json

Row = dict[str, Any]
_RUN = "system mixtures"
_ERROR = "error_percent ci_low ci_high trials"
_PAIRED = "difference difference_low difference_high p_value"
_POINT = "condition snr_db test_seconds normalize alpha fuzziness"
COLUMNS = {
    "error_rates": f"{_RUN} speakers {_ERROR}",
    "decisions": f"{_RUN} utterance speaker decided",
    "priors": f"{_RUN} speaker prior",
    "systems": f"{_RUN} {_ERROR} reference {_PAIRED} "
    "changed_by_prior calibration_error_percent skipped_files",
    "rules": f"{_RUN} model no_prior_percent probabilistic_prior_percent fuzzy_prior_percent",
    "training": f"{_RUN} model median_iterations converged_percent "
    "floored_percent largest_constant_error",
    "confusions": "speaker other errors divergence typical_divergence",
    "room": f"{_RUN} {_ERROR} chance_error_percent",
    "skipped": "utterance speaker split problem",
    "sweeps": f"sweep {_RUN} {_POINT} seeds {_ERROR} "
    f"best_seed_percent worst_seed_percent reference {_PAIRED}",
    "choices": f"{_RUN} condition snr_db normalize setting value error_percent trials chosen",
    "scores": f"{_RUN} utterance speaker decided score probability",
    "reliability": f"{_RUN} claimed_percent right_percent trials",
    "verification": f"{_RUN} eer_percent min_dcf top1_percent top3_percent top5_percent",
    "det": f"{_RUN} false_accept_percent miss_percent",
    "open_set": f"{_RUN} asked_percent threshold false_accept_percent named_rightly_percent "
    "known_trials stranger_trials note",
    "open_set_curve": f"{_RUN} false_accept_percent named_rightly_percent",
    "traffic": f"{_RUN} prior {_ERROR} {_PAIRED}",
}
_PER_UTTERANCE = ("decisions", "scores")


def run(
    output: str,
    runs: list[Row],
    sweeps: list[Row],
    traffic: list[Row],
    choices: list[Row],
    room: list[Row],
    check: str,
    diagnosis: str,
    enrolled: list[str],
    reference: str,
    seed: int,
    tables: dict[str, str],
) -> None:
    corpus = read_json(check)
    rows: dict[str, list[Row]] = defaultdict(
        list, read_json(diagnosis), skipped=corpus.pop("skipped")
    )
    baselines = {
        each["mixtures"]: _errors(read_json(each["file"]))
        for each in runs
        if each["system"] == reference
    }
    for label, result in _results(runs):
        for name, own in _run_tables(result, enrolled).items():
            rows[name] += [label | row for row in own]
        row = (
            label
            | result["curve"][-1]
            | {"components": result["components"], "skipped_files": len(rows["skipped"])}
        )
        row["changed_by_prior"] = result["changed_by_prior"] if result["priors"] else None
        row["calibration_error_percent"] = result.get("calibration_error_percent")
        if label["system"] != reference:
            errors, truth = _errors(result)
            row |= {
                "reference": reference,
                **paired_difference(errors, baselines[label["mixtures"]][0], truth, seed),
            }
        rows["systems"].append(row)
    rows["sweeps"] = list(_sweep_rows(sweeps, reference, seed))
    rows["traffic"] = [label | row for label, result in _results(traffic) for row in result]
    rows["choices"] = [
        label | row | {"setting": result["setting"], "chosen": row["value"] == result["chosen"]}
        for label, result in _results(choices)
        for row in result["candidates"]
    ]
    chance = {"chance_error_percent": 100 * (1 - 1 / len(enrolled))}
    rows["room"] = [label | result["curve"][-1] | chance for label, result in _results(room)]
    for name, path in tables.items():
        with atomic(path, "w") as file:
            write_csv(file, COLUMNS[name].split(), rows[name])
    small = {name: rows[name] for name in tables if name not in _PER_UTTERANCE}
    write_json(
        output,
        {
            "corpus": corpus,
            "tables": small,
            "columns": {name: COLUMNS[name].split() for name in small},
        },
    )
    print(f"Wrote {len(tables)} tables.")


def _results(entries: list[Row]) -> Iterator[tuple[Row, Any]]:
    for entry in entries:
        yield (
            {key: value for key, value in entry.items() if key != "file"},
            read_json(entry["file"]),
        )


def _errors(result: Row) -> tuple[np.ndarray, np.ndarray]:
    """Whether each enrolled speaker's utterance was misnamed, and whose it is."""
    truth, decided = np.array(result["truth"]), np.array(result["decided"])
    return (decided != truth)[truth >= 0], truth[truth >= 0]


def _run_tables(result: Row, enrolled: list[str]) -> dict[str, list[Row]]:
    decisions = [
        {"utterance": name, "speaker": speaker, "decided": enrolled[decided]}
        for name, speaker, decided in zip(
            result["names"], result["speakers"], result["decided"], strict=True
        )
    ]
    scored = zip(decisions, result.get("score", []), result.get("probability", []), strict=False)
    rules = {
        f"{name.replace('none', 'no')}_prior_percent": error
        for name, error in result["rules"].items()
    }
    return {
        "error_rates": result["curve"],
        "decisions": decisions,
        "scores": [
            row | {"score": score, "probability": probability} for row, score, probability in scored
        ],
        "priors": [
            {"speaker": name, "prior": prior}
            for name, prior in zip(enrolled, result["priors"] or [], strict=False)
        ],
        "rules": [{"model": result["model"], **rules}],
        **{name: result.get(name, []) for name in ("reliability", "det", "open_set_curve")},
        **{name: [result[name]] for name in ("verification", "open_set") if name in result},
    }


def _sweep_rows(entries: list[Row], reference: str, seed: int) -> Iterator[Row]:
    """Each point averaged over its seeds, and paired with the reference system at that point."""
    points: dict[tuple[tuple[str, Any], ...], dict[str, list[np.ndarray]]] = defaultdict(dict)
    for label, result in _results(entries):
        point = tuple((key, value) for key, value in label.items() if key not in ("seed", "system"))
        errors, truth = _errors(result)
        points[point].setdefault(label["system"], []).append(errors)
    for point, systems in points.items():
        baseline = reference if reference in systems else next(iter(systems))
        for system, by_seed in systems.items():
            mean, rates = np.mean(by_seed, axis=0), 100 * np.mean(by_seed, axis=1)
            row = {
                **dict(point),
                "system": system,
                "seeds": len(by_seed),
                **error_rate(mean, truth, seed),
            }
            if len(by_seed) > 1:
                row |= {
                    "best_seed_percent": float(rates.min()),
                    "worst_seed_percent": float(rates.max()),
                }
            if system != baseline:
                row |= {
                    "reference": baseline,
                    **paired_difference(mean, np.mean(systems[baseline], axis=0), truth, seed),
                }
            yield row
