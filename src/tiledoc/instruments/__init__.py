"""Instruments. Each executes a run again under observation, and adds a section to its record."""
