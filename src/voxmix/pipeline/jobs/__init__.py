"""One module for each rule of the workflow, each with a function `run(output, **arguments)`."""
