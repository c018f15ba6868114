"""Plain values that every stage shares. They know nothing of Sphinx, compilers or GPUs."""
