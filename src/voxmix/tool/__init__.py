"""Enrolling, identifying and verifying outside the workflow: the library and the command line."""
