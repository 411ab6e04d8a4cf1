"""From speakers' frames to scores and probabilities: what the workflow and the tool share."""
