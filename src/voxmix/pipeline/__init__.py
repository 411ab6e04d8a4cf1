"""The workflow's own code: a study's table of runs, and the stages that its rules call."""
