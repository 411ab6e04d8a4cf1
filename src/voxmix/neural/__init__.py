"""A pretrained speaker encoder: finding it, and running it."""
