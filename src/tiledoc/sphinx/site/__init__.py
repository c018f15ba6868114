"""What concerns a whole site: search, outlines, labels and translation."""
