"""Reference pages for CUDA C++ headers: parsing, name resolution, include graphs and HTML."""
