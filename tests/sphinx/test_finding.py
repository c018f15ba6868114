"""What helps a reader to find things: "Used in", the gallery, the first tab and samples."""

import json
from textwrap import indent

import pytest
from bs4 import BeautifulSoup
from pygments.token import Comment, Generic, Keyword
from sphinx.errors import ConfigError
from support.pages import kernel
from support.project import Project

from tiledoc.listings.samples import MarkdownSampleLexer, RstSampleLexer

SYNCS = "__global__ void syncs(int* x) { __syncthreads(); *x = 1; }"
PTX = ".version 8.0\n.target sm_80\n.address_size 64\n.visible .entry k() { bar.sync 0; ret; }"


def diagram(name):
    return (
        f".. diagram::\n   :name: {name}\n\n   kind: layout\n   title: Rows <{name}>\n"
        "   tiles: [{shape: 2x2, formula: {order: 2 * row + col}}]\n\n"
    )


def tabs(*bodies):
    items = (f"   .. tab-item:: {title}\n\n" + indent(body, 6 * " ") for title, body in bodies)
    return ".. tab-set::\n\n" + "".join(items)


FILES = {
    "index.rst": "Home\n====\n\n.. toctree::\n\n   zero\n   sub/lesson\n   entries\n   sub/all\n",
    "zero.rst": "Zero\n====\n\n" + kernel("silent", SYNCS) + diagram("z") + diagram("y"),
    "sub/lesson.rst": "Lesson\n======\n\nThis is about :ptx:`bar.sync`.\n\n"
    + diagram("a")
    + ".. index:: ! rendezvous\n\nWaiting\n-------\n\n"
    + tabs(("PTX", kernel("raw", PTX, "ptx")), ("CUDA", kernel("taught", SYNCS)))
    + kernel("pretends", "// bar.sync\n__global__ void nothing(int* x) {}"),
    "entries.rst": "Entries\n=======\n\n.. instruction:: bar.sync\n\n.. instruction:: ld\n",
    "sub/all.rst": "All\n===\n\n.. diagram-gallery::\n",
}
CONF = 'extensions += ["sphinx_design"]\ntiledoc_first_language = "CUDA"\ntiledoc_search = True'


def soup(built, page):
    return BeautifulSoup(built.html(page), "html.parser")


def uses(built):
    links = soup(built, "entries").select(".tiledoc-uses a")
    return [link["href"].replace(".html#kernel-", " ") for link in links]


@pytest.fixture(scope="module")
def source(tmp_path_factory):
    return Project(tmp_path_factory.mktemp("finding")).write(FILES, CONF)


@pytest.fixture(scope="module")
def built(source):
    built = source.build()
    assert built.warnings == []
    return built


def test_an_entry_links_to_the_examples_that_compile_to_it(built):
    assert uses(built) == ["sub/lesson taught", "sub/lesson raw", "zero silent"]
    first, second = soup(built, "entries").select(".tiledoc-instruction")
    assert first.li.text.endswith("Waiting, also in PTX")
    assert "No example on this site compiles to" in second.text


def test_tabs_open_on_the_first_language(built, project):
    assert [label.text.strip() for label in soup(built, "sub/lesson")("label")] == ["CUDA", "PTX"]
    with pytest.raises(ConfigError, match=r'tiledoc_first_language: .* not "cudda"'):
        project.write({"index.rst": ""}).build(tiledoc_first_language="cudda")


def test_an_index_entry_above_a_heading_belongs_to_that_section(built):
    script = (built.out / "_static/tiledoc/sections.js").read_text("utf-8")
    sections = json.loads(script[script.index("{") : -1])["sections"]
    assert [(s["anchor"], s["keywords"]) for s in sections if s["keywords"]] == [
        ("waiting", ["rendezvous"])
    ]


def test_the_gallery_is_in_reading_order_and_its_thumbnails_have_no_scripts(built):
    cards = soup(built, "sub/all").select(".tiledoc-card")
    assert [card.button.text for card in cards] == ["Rows <z>", "Rows <y>", "Rows <a>"]
    assert cards[0].a["href"] == "../zero.html#diagram-z"
    assert "title: Rows <z>" in cards[0].pre.text
    thumbnail = (built.out / "sub" / cards[0].iframe["src"]).read_text("utf-8")
    assert "<table" in thumbnail and "<script" not in thumbnail


@pytest.mark.parametrize(
    ("builder", "file"), [("text", "sub/all.txt"), ("latex", "*.tex"), ("singlehtml", "index.html")]
)
def test_other_builders_have_the_gallery(source, built, builder, file):
    other = source.build(builder)
    assert other.warnings == []
    assert "tiles" in next(other.out.glob(file)).read_text("utf-8")


def test_the_lists_follow_edits_to_other_pages(project):
    project.write(FILES, CONF).build()
    project.edit("zero.rst", "__syncthreads(); ", "")
    project.edit("zero.rst", diagram("y"), "")
    project.edit("index.rst", "zero\n   sub/lesson", "sub/lesson\n   zero")
    built = project.build(tiledoc_search=False)
    assert uses(built) == ["sub/lesson taught", "sub/lesson raw"]
    cards = soup(built, "sub/all").select(".tiledoc-card")
    assert [card["id"] for card in cards] == ["gallery-a", "gallery-z"]
    assert not (built.out / "_diagrams/thumbnails/y.html").exists()
    assert "tiledoc/search.js" not in built.html("search")


BODY = "__global__ void k(float* x, float* y) {}  // *not emphasis*"


@pytest.mark.parametrize(
    ("lexer", "sample"),
    [
        (
            RstSampleLexer,
            f"Title\n=====\n\n.. kernel:: cuda\n   :name: k\n\n   {BODY}\n\n*After*\n",
        ),
        (RstSampleLexer, f".. note::\n\n  .. tiledoc:kernel:: CUDA\n\n     {BODY}\n\n  *After*\n"),
        (MarkdownSampleLexer, f"# Title\n\n```{{kernel}} cuda\n:name: k\n\n{BODY}\n```\n*After*\n"),
        (MarkdownSampleLexer, f"::::{{kernel}} cuda\n{BODY}\n::::\n\n*After*\n"),
    ],
)
def test_a_kernel_in_a_sample_is_highlighted_as_its_language(lexer, sample):
    tokens = list(lexer().get_tokens(sample))
    assert "".join(text for _, text in tokens) == sample
    assert (Keyword.Type, "float") in tokens and (Comment.Single, "// *not emphasis*\n") in tokens
    assert (Generic.Emph, "*After*") in tokens
