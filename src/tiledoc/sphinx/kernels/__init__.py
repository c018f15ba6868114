"""The ``kernel`` directive, and the listings and excerpts of its code."""
