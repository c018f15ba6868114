"""The ``bench`` helper, and how it measures."""
