"""tiledoc changes nothing of a site that it was not asked to, and takes none of its names."""

import shutil

from bs4 import BeautifulSoup
from support.pages import kernel, page, run
from support.project import REPOSITORY
from support.unchanged import compare

MODULE = kernel("twice", "def twice(x):\n    return 2 * x", "python")
BUILDERS = ["html", "singlehtml", "epub", "latex", "text", "man", "texinfo", "xml", "gettext"]


def test_a_site_that_uses_nothing_of_ours_builds_to_the_same_bytes(tmp_path):
    source = shutil.copytree(REPOSITORY / "tests" / "plain_site", tmp_path / "source")
    different, compared = compare(source, tmp_path / "work", BUILDERS, [source / "part"])
    assert different == []
    assert compared > 50


def test_a_page_with_a_missing_include_is_read_only_once_as_without_tiledoc(project):
    project.write({"index.rst": page(".. include:: generated.inc\n")})
    assert [len(project.build().warnings) for _ in range(2)] == [1, 0]


def test_a_sites_own_role_directive_lexer_and_domain_win(project):
    conf = """
        from docutils import nodes
        from docutils.parsers.rst import Directive
        from pygments.lexers import JsonLexer
        from sphinx.domains import Domain

        extensions += ["sphinx.ext.extlinks"]
        extlinks = {"ptx": ("https://example.org/#%s", "%s")}

        class Kernel(Directive):
            def run(self):
                return [nodes.paragraph(text="A kernel of the site.")]

        class Header(Domain):
            name = "header"

        def setup(app):
            app.add_directive("kernel", Kernel)
            app.add_lexer("mlir", JsonLexer)
            app.add_domain(Header)
    """
    ours = MODULE.replace(".. kernel::", ".. tiledoc:kernel::")
    theirs = ':ptx:`mma`\n\n.. kernel::\n\n.. code-block:: mlir\n\n   {"key": 1}\n\n'
    built = project.write({"index.rst": page(theirs, ours)}, conf).build()
    assert built.warnings == []
    html = BeautifulSoup(built.html("index"), "html.parser")
    assert html.find("a", href="https://example.org/#mma")
    assert html.find("p", string="A kernel of the site.")
    assert html.select_one(".highlight-mlir .nt").text == '"key"'
    assert html.select_one("#kernel-twice")


def test_a_sites_own_label_and_anchor_win(project):
    links = ":ref:`run-tests` and :ref:`ours <tiledoc:run-tests>`\n\n"
    files = {
        "index.rst": page(links, ".. _run-tests:\n\nHow to test\n-----------\n\nText.\n"),
        "other.rst": page(run("tests", device="cpu")),
    }
    built = project.write(files).build()
    assert built.warnings == []
    found = BeautifulSoup(built.html("index"), "html.parser").select(".body a.reference")
    assert [(a.text, a["href"]) for a in found] == [
        ("How to test", "#run-tests"),
        ("ours", "other.html#run-tests"),
    ]


def test_a_sites_own_static_file_wins(project):
    files = {"index.rst": page(MODULE), "_static/tiledoc/tiledoc.css": "/* mine */"}
    built = project.write(files, 'html_static_path = ["_static"]').build()
    assert (built.out / "_static/tiledoc/tiledoc.css").read_text() == "/* mine */"
