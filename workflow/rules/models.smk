"""From features to models, and to the scores of test and held-out utterances."""

TRAIN = Job(f"{WORK}/models/{{set}}/{{batch}}.npz")


rule train:
    """Train a batch of speakers. It waits for the check, but new test audio does not rerun it."""
    input:
        TRAIN.input,
        ancient(rules.check.output),
    output:
        TRAIN.output,
    log:
        f"{LOGS}/train/{{set}}/{{batch}}.log",
    params:
        task=TRAIN.task_file,
    threads: 1
    resources:
        mem_mb=TRAIN.memory,
        runtime=TRAIN.minutes,
    conda:
        CONDA
    shell:
        RUN


SCORE = Job(f"{WORK}/scores/{{set}}/{{batch}}.npz")


rule score:
    """Score a batch of utterances against every speaker."""
    input:
        SCORE.input,
    output:
        SCORE.output,
    log:
        f"{LOGS}/score/{{set}}/{{batch}}.log",
    params:
        task=SCORE.task_file,
    threads: 1
    resources:
        mem_mb=SCORE.memory,
        runtime=SCORE.minutes,
    conda:
        CONDA
    shell:
        RUN


CHOOSE = Job(f"{WORK}/choices/{{run}}.json")


rule choose:
    """Choose a setting that is auto, on held-out enrolment data."""
    input:
        CHOOSE.input,
    output:
        CHOOSE.output,
    log:
        f"{LOGS}/choose/{{run}}.log",
    params:
        task=CHOOSE.task_file,
    threads: 1
    resources:
        mem_mb=CHOOSE.memory,
        runtime=CHOOSE.minutes,
    conda:
        CONDA
    shell:
        RUN


CALIBRATE = Job(f"{WORK}/calibrations/{{run}}.json")


rule calibrate:
    """Fit weights, scale and thresholds on held-out enrolment data."""
    input:
        CALIBRATE.input,
    output:
        CALIBRATE.output,
    log:
        f"{LOGS}/calibrate/{{run}}.log",
    params:
        task=CALIBRATE.task_file,
    threads: 1
    resources:
        mem_mb=CALIBRATE.memory,
        runtime=CALIBRATE.minutes,
    conda:
        CONDA
    shell:
        RUN


EXPORT = Job(f"{RESULTS}/model.voxmix")


rule export:
    """Save one system for voxmix identify and voxmix verify."""
    input:
        EXPORT.input,
    output:
        EXPORT.output,
    log:
        f"{LOGS}/export.log",
    params:
        task=EXPORT.task_file,
    threads: 1
    resources:
        mem_mb=EXPORT.memory,
        runtime=EXPORT.minutes,
    conda:
        CONDA
    shell:
        RUN
