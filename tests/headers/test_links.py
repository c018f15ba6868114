"""Where the names in a listing lead. A wrong link is worse than none."""

import re

import pytest

from tiledoc.headers.resolve.linker import Linker

DECLARED = """
#define PAIR 1, 2
template <int M, int N> struct Shape {};
template <int M, int N> constexpr int kArea = M * N;
void guard(); // none
void guard(bool a); // one
void guard(bool a, bool b); // two
void guard(bool a, bool b, bool c); // three
void put(int x); // int
void put(float x); // float
struct Tile { void load(); }; // tile
struct Other { void load(); }; // other
struct Stage { Tile a; Other b; };
struct Handle { Tile* operator->(); Other& operator[](int i); void load(); }; // handle
template <class T, int N> struct Ring { T slots[N]; T& at(int i); };
namespace lib { template <int N> struct Cursor { void load(); }; } // cursor
using namespace lib;
struct Holder { Cursor<4> at; };
Tile make();
auto remake() -> Other;
Tile either(int x);
Other either(float x);
"""


@pytest.fixture
def leads_to(library_of):
    """Gives the label of the line to which the last use of a name in some code is linked."""

    def find(name, code):
        text = f"{DECLARED}template <class U> void f(int i, int j, int n, U u) {{ {code} }}\n"
        library = library_of(text)
        header = library.headers["a.h"]
        assert not header.diagnostics
        at = [use.start() for use in re.finditer(rf"\b{name}\b", text)][-1]
        symbol = Linker(header, library.index).links.get(at)
        return symbol and text.split("\n")[symbol.line - 1].partition("// ")[2]

    return find


@pytest.mark.parametrize(
    ("arguments", "expected"),
    [
        ("", "none"),
        ("i < n, j > 0", "two"),
        ("i < n, j > (0)", "two"),
        ("i < n, j >> 1, n > 0", "three"),
        ("i << 1, j >> 1", "two"),
        ("i <= n, j >= 0", "two"),
        ("u.x < n, u.y > 0", "two"),
        ("i + 1 < n, j > 0", "two"),
        ("sizeof(U) < 4, j > 0", "two"),
        ("Shape<1, 2>{}", "one"),
        ("kArea<1, 2>", "one"),
        ("kArea<1, 2> > 0, i", "two"),
        ("std::is_same_v<U, int>", "one"),
        ("std::pair<U, int>::value", "one"),
        ("static_cast<Shape<1, 2>>(u)", "one"),
        ("max(i, j), u[i, j], {i, j}", "three"),
        ("[i, j](int a, int b) { return a < b; }", "one"),
        ("',', \"a, b\" /* , */", "two"),
        ("1'000, 2", "two"),
        ("unknown<i, j>(n)", None),
        ("PAIR", None),
        ("u...", None),
        ("1, 2, 3, 4", None),
    ],
)
def test_call_leads_to_the_overload_that_takes_its_arguments(leads_to, arguments, expected):
    assert leads_to("guard", f"guard({arguments});") == expected


def test_overloads_that_only_types_tell_apart_lead_to_neither(leads_to):
    assert leads_to("put", "put(1.0f);") is None


@pytest.mark.parametrize(
    ("code", "expected"),
    [
        ("Tile t[2][2]; t[i][j].load();", "tile"),
        ("Tile* t; t[i].load();", "tile"),
        ("Stage s[2]; s[i].b.load();", "other"),
        ("Handle h; h[i].load();", "other"),
        ("Handle h; h->load();", "tile"),
        ("Handle h[2]; h[i].load();", "handle"),
        ("Handle* h; h->load();", "handle"),
        ("Handle *g, h; h->load();", "tile"),
        ("Ring<Other, 2> r; r.slots[i].load();", "other"),
        ("Ring<Stage, 2> r; auto& s = r.at(i); s.a.load();", "tile"),
        ("::Ring<Other, 2> r; r.at(i).load();", "other"),
        ("lib::Cursor<4> at; at.load();", "cursor"),
        ("Holder h; auto& [at] = h; at.load();", "cursor"),
        ("auto t = make(); t.load();", "tile"),
        ("const auto t = remake(); t.load();", "other"),
        ("auto t = Tile{}; t.load();", "tile"),
        ("Handle h; auto* p = &h; p->load();", "handle"),
        ("auto& t = *reinterpret_cast<Tile*>(u); t.load();", "tile"),
        ("Stage s; auto& [x, y] = s; y.load();", "other"),
        ("Other all[2]; for (auto& t : all) t.load();", "other"),
        ("auto t = make(); { auto t = remake(); } t.load();", "tile"),
        ("auto t = make(); { auto t = u; t.load(); }", None),
        ("auto t = make(), v = u; v.load();", None),
        ("auto t = make() + 1; t.load();", None),
        ("auto t = i ? u : make(); t.load();", None),
        ("auto t = [&] { return make(); }; t.load();", None),
        ("auto t = either(i); t.load();", None),
        ("Handle h; for (auto t : h) t.load();", None),
        ("Handle h; auto t = *h; t.load();", None),
        ("Handle h; (*h).load();", None),
        ("std::vector<Tile> v; v.load();", None),
        ("Ring<U, 2> r; r.at(i).load();", None),
        ("u[i].load();", None),
    ],
)
def test_member_is_found_through_the_type_of_its_object(leads_to, code, expected):
    assert leads_to("load", code) == expected


def test_program_sees_nothing_of_another(benchmark, tmp_path):
    files = {
        "lib.cuh": "namespace lib { struct Tile { int x; }; }",
        "a.cu": "struct Shared { int x; }; struct Tile { int x; }; void f(Shared s) { s.x; }",
        "b.cu": "struct Shared { int x; }; void lib(); void f(Shared s) { s.x; }",
        "c.cu": '#include "lib.cuh"\nusing namespace lib; void f(Tile t) { t.x; }',
        "d.cu": "void f(Tile t) { t.x; }",
    }
    for name, text in files.items():
        (tmp_path / name).write_text(text)
    library = benchmark("headers_peers").load((tmp_path,), tmp_path / "cache", tmp_path)
    found = [
        Linker(h, library.index).links.get(h.text.rindex("x")) for h in library.headers.values()
    ]
    assert [field and field.file for field in found] == ["a.cu", "b.cu", "lib.cuh", None, "lib.cuh"]
