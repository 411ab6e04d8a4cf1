"""Resources, for a cluster. Each retry asks for more."""


def memory(per_input_mb=0, most=4000, base=600):
    return lambda wildcards, input, attempt: attempt * int(
        base + min(per_input_mb * input.size_mb, most)
    )


def minutes(per_input_mb=0, base=10):
    return lambda wildcards, input, attempt: attempt * int(base + per_input_mb * input.size_mb)


def feature_memory(wildcards, attempt):
    return attempt * int(1000 + index("manifest")[wildcards.batch]["longest"] / 4)


def feature_minutes(wildcards, attempt):
    return attempt * int(10 + index("manifest")[wildcards.batch]["seconds"] / 1000)


def scoring_minutes(wildcards, input, attempt):
    """Every frame meets every model."""
    models_mb = sum(Path(path).stat().st_size for path in input.models if Path(path).exists()) / 1e6
    return attempt * int(10 + input.size_mb * (0.01 + models_mb / 200))


FIRST = 10_000


def largest_first(wildcards):
    """Or the longest job may come last, and leave the other cores idle."""
    return (study.models[wildcards.model].model.size or 1) if wildcards.view == "whole" else 0
