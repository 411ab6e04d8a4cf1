"""Compare priors on short pieces of the test utterances, under unequal traffic."""

from typing import Any

from voxmix.evaluation.traffic import compare_priors
from voxmix.files import write_json
from voxmix.pipeline.rules import Rule
from voxmix.pipeline.store import read_scores


def run(
    output: str, rule: dict[str, Any], scores: list[list[str]], check: str, **traffic: Any
) -> None:
    settings = Rule.read(rule)
    tests = read_scores(scores, settings.enrolled, check)
    known = tests.truth >= 0
    logits = settings.evidence(tests.scores).log_likelihoods()
    write_json(output, compare_priors(logits[known], tests.truth[known], **traffic))
    print(f"Compared priors on {known.sum()} pieces.")
