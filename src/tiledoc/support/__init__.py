"""Supervised processes, the cache and files. Nothing here knows of GPUs."""
