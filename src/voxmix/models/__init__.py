"""Gaussian mixtures: one trainer and one scorer for every kind. Arrays in, arrays out."""
