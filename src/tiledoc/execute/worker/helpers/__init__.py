"""The functions that a run's code calls, such as ``check`` and ``output``."""
