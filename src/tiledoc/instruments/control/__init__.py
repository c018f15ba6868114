"""The control, which finds out whether a run's checks would notice a kernel that did nothing."""
