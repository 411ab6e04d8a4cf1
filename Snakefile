"""Speaker identification studies. With no configuration this runs the synthetic demo."""


include: "workflow/Snakefile"


rule study:
    default_target: True
    input:
        rules.all.input,
