"""Speaker identification studies. With no configuration this runs the synthetic demo."""


include: "workflow/rules/common.smk"
include: "workflow/rules/corpus.smk"
include: "workflow/rules/models.smk"
include: "workflow/rules/evaluation.smk"
include: "workflow/rules/results.smk"


report: "workflow/report/study.rst"


rule all:
    default_target: True
    input:
        expand(f"{RESULTS}/figures/{{name}}.{{kind}}", name=FIGURES, kind=["png", "pdf"]),
        TABULATE.input,  # Named by their content, so a change shows as a missing file.
        rules.tabulate.output,
        rules.write_report.output,
        [f"{RESULTS}/model.voxmix"] if "export" in config else [],


onstart:
    voxmix.start(is_forced)


onsuccess:
    voxmix.tidy()
    exit_promptly()
