"""Arrays and element types of other libraries, such as PyTorch."""
