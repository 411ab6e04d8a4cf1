"""The workflow's own code: a configuration becomes a plan of tasks, and each job runs one task."""
