scheduler: greedy # Every job takes one core, so a solver would have nothing to solve.
rerun-incomplete: true # Outputs are atomic, so an interrupted job can simply run again.
logger: voxmix # Progress in a few lines. A dry run, -p or --verbose shows every job.
