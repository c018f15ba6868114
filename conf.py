"""The tile-operation guides. Pages are in docs/; paths here are relative to this file."""

from docutils import nodes
from sphinx.highlighting import lexer_classes

project = "tiledoc"
author = "The tiledoc authors"
copyright = author

extensions = ["tiledoc", "myst_parser", "sphinx_design", "sphinx_copybutton"]
templates_path = ["_templates"]
nitpicky = True
numfig = True
numfig_format = {"code-block": "Listing %s", "figure": "Figure %s"}

html_theme = "furo"
html_title = "tiledoc"
html_static_path = ["docs/_static"]
html_css_files = ["site.css"]
html_js_files = [("site.js", {"defer": "defer"})]
pygments_dark_style = "github-dark"
html_copy_source = False
# The copy button leaves out line numbers, shell prompts and what commands printed.
copybutton_exclude = ".linenos, .gp, .go"

tiledoc_gpus = ["sm_90"]
tiledoc_keep_targets = True
tiledoc_search = True
tiledoc_first_language = "cuda"
tiledoc_examples = {"examples": "examples/gallery"}
tiledoc_example_options = {"*": {"device": "cpu"}, "unit_rows.py": {"device": "gpu"}}
tiledoc_headers = ["kernels"]
tiledoc_include_roots = ["kernels"]
tiledoc_headers_root = "reference/headers"


def drop_copied_ids(app, doctree, docname):
    """Furo wraps each table and formula in a container, and gives both the same ids."""
    for wrapper in doctree.findall(nodes.container):
        if {"table-wrapper", "math-wrapper"} & set(wrapper["classes"]):
            wrapper["ids"] = []


def setup(app):
    app.connect("doctree-resolved", drop_copied_ids)
    # The manual's samples of pages hold kernels.
    for name, ours in {"rst": "rst", "md": "md", "markdown": "md"}.items():
        app.add_lexer(name, lexer_classes[f"tiledoc:{ours}"])
