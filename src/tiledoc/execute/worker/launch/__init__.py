"""Launches kernels, and notices the launches that other code makes."""
