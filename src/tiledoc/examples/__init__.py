"""Reads scripts and notebooks into cells of prose and of code. This knows nothing of Sphinx."""
