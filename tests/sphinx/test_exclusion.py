"""What ``only``, ``ifconfig`` or ``todo`` keeps off a page is in no file of the site."""

from textwrap import indent

import pytest
from support.pages import kernel, page, run

CONF = """
extensions += ["sphinx.ext.ifconfig", "sphinx.ext.todo"]
tiledoc_search = True
html_copy_source = False

def setup(app):
    app.add_config_value("edition", "public", "env")
"""
DIAGRAM = """\
.. diagram::
   :name: walrus_figure

   kind: layout
   title: Walrus rows
   tiles: [{shape: 2x2, formula: {order: 2 * row + col}}]

"""
HELPER = "__device__ int walrus_helper() { return 7; }"
CALLER = "__global__ void shown(int* x) { __syncthreads(); *x = 1; }"
HIDDEN = "".join(
    [
        "Walrus prose.\n\n",
        DIAGRAM,
        kernel("helper", HELPER),
        kernel("secret", "__global__ void walrus(int* x) { __syncthreads(); }", show="ptx"),
        run("first", "walrus_value = 1\ncheck([1], [1])", device="cpu"),
    ]
)
SHOWN = "".join(
    [
        kernel("shown", CALLER, continues="helper", show="ptx"),
        run("second", device="cpu", continues="first"),
        ".. diagram-gallery::\n\n.. instruction:: bar.sync\n\n",
    ]
)


def mentions(built):
    files = (path for path in built.out.rglob("*") if path.is_file())
    found = (p for p in files if b"walrus" in p.read_bytes().lower() + p.name.encode())
    # Sphinx's own search indexes what `ifconfig` and `todo` leave out, with or without tiledoc.
    return sorted(str(p.relative_to(built.out)) for p in found if p.name != "searchindex.js")


def write(project, condition):
    text = page(f".. {condition}\n\n{indent(HIDDEN, '   ')}", SHOWN)
    return project.write({"index.rst": text}, CONF)


@pytest.mark.parametrize("condition", ["only:: internal", "todo::"])
def test_nothing_that_is_left_out_is_published(project, condition):
    built = write(project, condition).build()
    assert (built.warnings, built.states()) == ([], ["passed"])
    assert mentions(built) == []


def test_another_edition_in_the_same_folder_withdraws_what_it_leaves_out(project):
    built = write(project, 'ifconfig:: edition == "internal"').build(edition="internal")
    assert built.warnings == []
    places = {name.partition("/")[0] for name in mentions(built)}
    assert places >= {"index.html", "_static", "_diagrams", "_listings", "_downloads"}
    built = project.build()
    assert (built.warnings, mentions(built)) == ([], [])
