"""Collects blocks as pages are read, and calls the pipeline."""
