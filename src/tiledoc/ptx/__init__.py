"""One reader of PTX text, and what is built on it. It needs only the standard library."""
