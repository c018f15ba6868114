"""From the text of one header to its declarations and their comments."""
