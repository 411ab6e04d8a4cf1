# Each rule derives its memory and run time from its inputs, and multiplies them by the attempt.
executor: slurm
jobs: 100
retries: 2
latency-wait: 60
show-failed-logs: true
# Name your site's account and partition here, or with --default-resources:
# default-resources:
#   slurm_account: my-account
#   slurm_partition: short
