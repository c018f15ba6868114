"""Compiles a whole file with its host code, into a shared library that a run can call."""
