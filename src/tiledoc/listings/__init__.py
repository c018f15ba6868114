"""Selects lines of a kernel, and maps them to the instructions that they became."""
