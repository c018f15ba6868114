"""Supervised child processes. This package knows nothing of GPUs or compilers."""
