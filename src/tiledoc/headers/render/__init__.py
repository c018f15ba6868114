"""Turns a library of headers into the sections of its pages."""
