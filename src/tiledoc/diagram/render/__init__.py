"""Turns a spec into a self-contained page."""
