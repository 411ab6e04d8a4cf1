usage:
  mandatory-flags:
    desc: Install voxmix into Snakemake's environment first, with pip install git+URL.
    flags: --rerun-incomplete
  software-stack-deployment:
    conda: false
    apptainer: false
    apptainer+conda: false
  report: true
