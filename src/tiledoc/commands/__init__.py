"""One module for each command of `tiledoc.cli`, and what they share."""
