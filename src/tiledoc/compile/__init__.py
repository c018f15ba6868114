"""Compiling kernels: in parallel, cached, in supervised processes, with no GPU."""
