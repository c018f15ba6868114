"""The code that records keep, so that showing a recorded kernel takes no compiler."""
