"""Records: their format, their folder, the code that they keep, and their archives."""
