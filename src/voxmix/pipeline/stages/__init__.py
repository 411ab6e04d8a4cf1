"""One module for each rule. The arguments of its `run` are the command's options."""
