"""Entries as Sphinx's own roles and directives reach them, here and from another site."""

import pytest
from bs4 import BeautifulSoup
from support import pages
from support.project import Project

CONF = """
tiledoc_headers = ["inc"]
tiledoc_include_roots = ["inc"]
tiledoc_header_exclude_files = "*/detail/*"
tiledoc_header_exclude_symbols = ["detail"]
nitpicky = True
"""
HEADER = """
#define LIB_STAGES 4
typedef struct { int size; } lib_plan;
int lib_start(lib_plan* plan);
namespace lib {
namespace detail { struct Secret {}; }
/// A ring of buffers.
struct Ring {
  Ring(); ~Ring(); int stages; void turn(); detail::Secret secret;
  bool operator==(const Ring&) const; int operator()(); int operator[](int); operator bool();
};
template <class T> void fill(T* tile);
template <class T> struct Tile { int size; };
template <> struct Tile<float> {};
union Word { int bits; };
enum class Order { kRow };
using Index = int;
constexpr int kWarp = 32;
template <class T> concept Small = sizeof(T) < 4;
/// Moves on.
void advance(Ring& ring);
void advance(Ring& ring, int steps);
}
"""
#: Each way to name an entry, with the start of that entry's anchor.
EVERYWHERE = {
    ":cpp:class:`lib::Ring`": "lib.Ring",
    ":cpp:struct:`~lib::Ring`": "lib.Ring",
    ":cpp:type:`lib::Ring`": "lib.Ring",
    ":cpp:any:`lib::Ring`": "lib.Ring",
    ":any:`lib::Ring`": "lib.Ring",
    ":cpp:expr:`lib::Ring*`": "lib.Ring",
    ":cpp:union:`lib::Word`": "lib.Word",
    ":cpp:enum:`lib::Order`": "lib.Order",
    ":cpp:enumerator:`lib::Order::kRow`": "lib.Order.kRow",
    ":cpp:type:`lib::Index`": "lib.Index",
    ":cpp:var:`lib::kWarp`": "lib.kWarp",
    ":cpp:member:`lib::Ring::stages`": "lib.Ring.stages",
    ":cpp:concept:`lib::Small`": "lib.Small",
    ":cpp:func:`lib::advance`": "lib.advance",
    ":cpp:func:`lib::Ring::turn()`": "lib.Ring.turn",
    ":cpp:func:`lib::Ring::operator==`": "lib.Ring.operator",
    ":cpp:class:`lib::Tile\\<float>`": "lib.Tile-",
    ":c:macro:`LIB_STAGES`": "LIB_STAGES",
    ":c:func:`lib_start`": "lib_start",
    ":c:type:`lib_plan`": "lib_plan",
    ":c:member:`lib_plan.size`": "lib_plan.size",
    ".. cpp:function:: void use(lib::Word word)": "lib.Word",
    ".. cpp:namespace:: lib\n\n:cpp:class:`Ring`\n\n.. cpp:namespace:: 0": "lib.Ring",
}
HERE = {
    **EVERYWHERE,
    ":cpp:func:`bool lib::Ring::operator==(const Ring&) const`": "lib.Ring.operator",
    ":cpp:func:`lib::Ring::operator()`": "lib.Ring.operator",
    ":cpp:func:`lib::Ring::operator[]`": "lib.Ring.operator",
    ":cpp:func:`lib::Ring::operator bool`": "lib.Ring.operator",
    ":cpp:func:`lib::Ring::~Ring`": "lib.Ring.",
    ":cpp:func:`lib::Ring::Ring`": "lib.Ring.Ring",
    ":cpp:func:`template\\<class T> void lib::fill(T*)`": "lib.fill",
    ":cpp:member:`lib::Tile::size`": "lib.Tile.size",
    ":cpp:member:`lib::Tile\\<T>::size`": "lib.Tile.size",
    ":cpp:func:`void lib::advance(Ring &ring, int steps)`": "lib.advance",
}
ELSEWHERE = {**EVERYWHERE, ":external+lib:cpp:class:`lib::Ring`": "lib.Ring"}


def numbered(uses):
    blocks = (use.replace("\n", "\n   ") for use in uses)
    return [f".. container:: use{n}\n\n   {block}\n\n" for n, block in enumerate(blocks)]


def soup(built, page="index"):
    return BeautifulSoup(built.html(page), "html.parser")


def anchors(page, number):
    links = page.select(f".use{number} a[href*='a.h.html#']")
    return [link["href"].partition("#")[2] for link in links]


@pytest.fixture(scope="module")
def built(tmp_path_factory):
    files = {
        "index.rst": pages.page(
            ".. toctree::\n\n   api/index\n   alias\n   notes\n\n", *numbered(HERE)
        ),
        "alias.rst": pages.page(".. cpp:alias:: lib::advance\n\n"),
        "notes.md": "# Notes\n\n[the ring](#lib::Ring) and {cpp:func}`lib::advance`.\n",
        "inc/a.h": HEADER,
        "inc/detail/b.h": "void unlisted();\n",
    }
    return Project(tmp_path_factory.mktemp("objects")).write(files, CONF).build()


def check_links(built, uses):
    page = soup(built)
    assert built.warnings == []
    wrong = {
        use: anchors(page, number)
        for number, (use, anchor) in enumerate(uses.items())
        if not any(found.startswith(anchor) for found in anchors(page, number))
    }
    assert not wrong


def test_roles_of_the_same_site(built):
    check_links(built, HERE)
    page = soup(built)
    first, second = (anchors(page, n) for n, use in enumerate(HERE) if "advance" in use)
    assert first != second
    assert len(soup(built, "notes").select(".body a[href*='a.h.html#lib.']")) == 2


def test_roles_of_a_site_without_tiledoc(built, project):
    conf = f"""
        extensions = ["sphinx.ext.intersphinx"]
        intersphinx_mapping = {{"lib": ("../lib", {str(built.out / "objects.inv")!r})}}
        nitpicky = True
    """
    project.write({"conf.py": conf, "index.rst": pages.page(*numbered(ELSEWHERE))})
    check_links(project.build(), ELSEWHERE)


def test_alias_and_general_index(built):
    assert len(soup(built, "alias").select(".tdh-entry")) == 2
    assert "Ring (C++ class in lib)" in built.html("genindex")


def test_excluded_names_are_only_in_the_listing(built):
    assert not (built.out / "api/file/detail").exists()
    assert "Secret" in built.html("api/source/a.h")
    assert not soup(built, "api/file/a.h").select("[id*='lib.detail']")
    for index in ("searchindex.js", "genindex.html", "api/classes.html", "api/namespaces.html"):
        text = (built.out / index).read_text("utf-8")
        assert "lib::detail" not in text and "Secret" not in text
