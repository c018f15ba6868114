"""A site that uses every standard construct of docutils and Sphinx, and nothing of tiledoc's."""

project = "Plain"
author = copyright = "Nobody"
version = release = "1.0"
extensions = [
    f"sphinx.ext.{name}"
    for name in "autodoc autosummary doctest extlinks ifconfig napoleon todo viewcode".split()
] + ["myst_parser"]
exclude_patterns = ["part/included.rst"]
html_static_path = ["_static"]
numfig = True
todo_include_todos = True
extlinks = {"ptx": ("https://example.org/ptx#%s", "%s")}
rst_epilog = ".. |product| replace:: *Plain*"
