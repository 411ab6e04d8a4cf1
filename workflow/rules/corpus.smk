"""From recordings to checked features."""

if config["corpus"]["layout"] == "demo":
    SYNTHESIZE = Job(voxmix.study.source)


    checkpoint synthesize:
        """Generate the synthetic voices."""
        output:
            directory(SYNTHESIZE.output),
        log:
            f"{LOGS}/synthesize.log",
        params:
            task=SYNTHESIZE.task_file,
        threads: 1
        resources:
            mem_mb=SYNTHESIZE.memory,
            runtime=SYNTHESIZE.minutes,
        conda:
            CONDA
        shell:
            RUN


if voxmix.study.download:
    DOWNLOAD = Job(voxmix.study.source)


    checkpoint download:
        """Fetch, verify and unpack an open corpus. Compute nodes are often offline."""
        output:
            directory(DOWNLOAD.output),
        log:
            f"{LOGS}/download.log",
        params:
            task=DOWNLOAD.task_file,
        threads: 1
        resources:
            mem_mb=DOWNLOAD.memory,
            runtime=DOWNLOAD.minutes,
        localrule: True
        conda:
            CONDA
        shell:
            RUN


FEATURES = Job(f"{WORK}/features/{{set}}/{{batch}}.json")


rule features:
    """Compute the features of a batch of utterances."""
    input:
        FEATURES.input,
    output:
        FEATURES.output,
    log:
        f"{LOGS}/features/{{set}}/{{batch}}.log",
    params:
        task=FEATURES.task_file,
    threads: 1
    resources:
        mem_mb=FEATURES.memory,
        runtime=FEATURES.minutes,
    conda:
        CONDA
    shell:
        RUN


CHECK = Job(f"{WORK}/check.json")


rule check:
    """List every problem of the corpus together, before any training."""
    input:
        CHECK.input,
    output:
        CHECK.output,
    log:
        f"{LOGS}/check.log",
    params:
        task=CHECK.task_file,
    threads: 1
    resources:
        mem_mb=CHECK.memory,
        runtime=CHECK.minutes,
    conda:
        CONDA
    shell:
        RUN
