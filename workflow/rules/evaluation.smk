"""From scores to priors, decisions and error rates."""

PRIORS = Job(f"{WORK}/priors/{{run}}.npz")


rule priors:
    """Estimate priors within each set of speakers."""
    input:
        PRIORS.input,
    output:
        PRIORS.output,
    log:
        f"{LOGS}/priors/{{run}}.log",
    params:
        task=PRIORS.task_file,
    threads: 1
    resources:
        mem_mb=PRIORS.memory,
        runtime=PRIORS.minutes,
    conda:
        CONDA
    shell:
        RUN


EVALUATE = Job(f"{WORK}/evaluate/{{run}}.json")


rule evaluate:
    """Decide every test utterance, and measure one run."""
    input:
        EVALUATE.input,
    output:
        EVALUATE.output,
    log:
        f"{LOGS}/evaluate/{{run}}.log",
    params:
        task=EVALUATE.task_file,
    threads: 1
    resources:
        mem_mb=EVALUATE.memory,
        runtime=EVALUATE.minutes,
    conda:
        CONDA
    shell:
        RUN


TRAFFIC = Job(f"{WORK}/traffic/{{run}}.json")


rule traffic:
    """Compare priors when some speakers talk far more than others."""
    input:
        TRAFFIC.input,
    output:
        TRAFFIC.output,
    log:
        f"{LOGS}/traffic/{{run}}.log",
    params:
        task=TRAFFIC.task_file,
    threads: 1
    resources:
        mem_mb=TRAFFIC.memory,
        runtime=TRAFFIC.minutes,
    conda:
        CONDA
    shell:
        RUN


DIAGNOSE = Job(f"{WORK}/diagnosis.json")


rule diagnose:
    """Summarise training, and find the most confused speakers."""
    input:
        DIAGNOSE.input,
    output:
        DIAGNOSE.output,
    log:
        f"{LOGS}/diagnose.log",
    params:
        task=DIAGNOSE.task_file,
    threads: 1
    resources:
        mem_mb=DIAGNOSE.memory,
        runtime=DIAGNOSE.minutes,
    conda:
        CONDA
    shell:
        RUN
