"""``:compiler: nvcc``: a whole file, host code included, as a shared library that a run calls."""
