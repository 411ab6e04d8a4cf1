"""From samples to frames of features. Arrays in, arrays out."""
