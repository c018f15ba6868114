"""Finds what each name and each include refers to, across all the headers."""
