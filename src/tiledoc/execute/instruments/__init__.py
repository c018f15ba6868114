"""Instruments, which execute a run again under observation."""
