"""Tables, figures and the report."""

TABULATE = Job(f"{WORK}/summary.json")


rule tabulate:
    """Gather every evaluation into tables."""
    input:
        TABULATE.input,
    output:
        TABULATE.output,
        report(f"{RESULTS}/tables/systems.csv", "../report/systems.rst", "Tables"),
        [f"{RESULTS}/tables/{name}.csv" for name in voxmix.study.tables() if name != "systems"],
    log:
        f"{LOGS}/tabulate.log",
    params:
        task=TABULATE.task_file,
    threads: 1
    resources:
        mem_mb=TABULATE.memory,
        runtime=TABULATE.minutes,
    conda:
        CONDA
    shell:
        RUN


PLOT = Job(f"{RESULTS}/figures/{{name}}.png")


rule plot:
    """Draw one figure."""
    input:
        PLOT.input,
    output:
        report(PLOT.output, "../report/figure.rst", "Figures"),
        f"{RESULTS}/figures/{{name}}.pdf",
    log:
        f"{LOGS}/plot/{{name}}.log",
    params:
        task=PLOT.task_file,
    threads: 1
    resources:
        mem_mb=PLOT.memory,
        runtime=PLOT.minutes,
    conda:
        CONDA
    shell:
        RUN


REPORT = Job(f"{RESULTS}/report.html")


rule write_report:
    """Write the study's page, its LaTeX table and its provenance."""
    input:
        REPORT.input,
    output:
        REPORT.output,
        f"{RESULTS}/tables/systems.tex",
        f"{RESULTS}/provenance.json",
    log:
        f"{LOGS}/report.log",
    params:
        task=REPORT.task_file,
    threads: 1
    resources:
        mem_mb=REPORT.memory,
        runtime=REPORT.minutes,
    conda:
        CONDA
    shell:
        RUN
