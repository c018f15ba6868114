"""Doxygen's language: what the text of a documentation comment says."""
