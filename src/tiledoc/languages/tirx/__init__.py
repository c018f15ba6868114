"""TIRx."""
