"""Measures of a system, from its scores and the truth. Arrays in, numbers out."""
