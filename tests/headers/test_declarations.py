"""Valid C++ that is easy to misread, and what its entries show."""

import re
from html import unescape

import pytest

from tiledoc.headers.render.labels import labels
from tiledoc.headers.render.view import View
from tiledoc.headers.resolve.comment_problems import comment_problems, unknown_commands
from tiledoc.headers.resolve.mentions import find_symbols


def entries(library):
    header = library.headers["a.h"]
    assert not header.diagnostics
    return {s.qualified: library.doc(s).brief for s in header.walk() if s.listed and s.name}


def shown(library, name):
    """The words of an entry."""
    html = View(library).section("", "", "entry.entries", find_symbols(library, name)).html
    html = re.sub(r"<div [^>]*>|</(?:p|div|d[td])>|\0.*?\0", " ", html)
    return " ".join(unescape(re.sub(r"<[^>]*>", "", html)).split())


@pytest.mark.parametrize(
    "parameter",
    [
        *("Ts*... p", "const Ts *...p", "Ts* const... p", "Ts* __restrict__... p", "Ts**... p"),
        *("Ts&&... p", "Ts*&... p", "Tile<Ts>*... p", "Ts (&...p)[4]", "void (*...p)(Ts)"),
        *("int Tile::*p", "Ts Tile::*... p", "void (Tile<int>::*p)(int row) const"),
    ],
)
def test_parameter_has_its_name(library_of, parameter):
    library = library_of(f"/// Warms.\ntemplate <class... Ts> void f(int n, {parameter});")
    assert entries(library) == {"f": "Warms."}
    assert [p.name for p in find_symbols(library, "f")[0].parameters] == ["Ts", "n", "p"]


@pytest.mark.parametrize(
    "second",
    [
        "class L = auto(T, T)->void",
        "std::enable_if_t<A<T>::v && C<D<decltype(g(h<T&>()))> (*)[], T (*)[]>>* L = nullptr",
        "bool L = (sizeof(T) > 4)",
        "T*... L",
    ],
)
def test_template_parameter_has_its_name(library_of, second):
    library = library_of(f"template <class T, {second}> void f();")
    assert [p.name for p in find_symbols(library, "f")[0].parameters] == ["T", "L"]


def test_unnamed_type_belongs_to_the_name_that_has_it(library_of):
    library = library_of("""
        union Word {
          struct { short low; ///< Low.
          } halves; ///< Both.
          /// Rows.
          struct { int x; } rows[2], *next; ///< Next.
          struct { char plain; };
          struct Named { int y; } named; ///< One.
          enum { kOn } mode; ///< Mode.
        };
        /// A pair.
        typedef struct { int first; } Pair;
    """)
    found = entries(library)
    assert found.keys() == {
        *("Word", "Pair", "Pair::first"),
        *(f"Word::{name}" for name in "halves halves::low rows rows::x next plain".split()),
        *(f"Word::{name}" for name in "Named Named::y named kOn mode".split()),
    }
    said = {name.rpartition("::")[2]: brief for name, brief in found.items() if brief}
    assert said == {
        "halves": "Both.",
        "low": "Low.",
        "rows": "Rows.",
        "next": "Next.",
        "named": "One.",
        "mode": "Mode.",
        "Pair": "A pair.",
    }
    assert "struct {…} rows[2]" in shown(library, "rows")


def test_using_declarations_are_members(library_of):
    library = library_of("""
        struct Base {
          /// Reads.
          void fetch();
          void store(); void drop(); bool operator()(int, int); Base& operator=(int);
        };
        struct Heir : private Base {
          using Base::Base;
          using Base::fetch, Base::drop;
          /// Writes here too.
          using Base::store;
          using Base::operator();
          using Base::operator=;
        };
        namespace n {
        using namespace std;
        using std::min;
        /// For callers.
        using std::max;
        }
    """)
    found = {name: brief for name, brief in entries(library).items() if name[:4] != "Base"}
    assert found == {
        "Heir": "",
        "Heir::fetch": "Reads.",
        "Heir::store": "Writes here too.",
        **{f"Heir::{name}": "" for name in ("Base", "drop", "operator()", "operator=")},
        "n": "",
        "n::max": "For callers.",
    }
    assert find_symbols(library, "fetch")[0].qualified == "Base::fetch"


@pytest.mark.parametrize("names", ["a,b", "a, b", "a , b", "[in] a, b", "a,\n/// b"])
def test_listed_parameters_share_one_row(library_of, names):
    library = library_of(
        f"/// @param {names} Both.\n/// @param c, which is last.\nint f(int a, int b, int c);"
    )
    text = shown(library, "f")
    assert re.search(r"Parameters a, b (\[in] )?Both\. c which is last\.$", text)
    assert not comment_problems(library)


@pytest.mark.parametrize(
    "declaration",
    [
        "typedef void (*f)(int row);",
        "typedef void f(const Tile* row);",
        "using f = void (*)(int row);",
        "using f = std::function<void(int row)>;",
        "struct Pool { void (*f)(int row); };",
        "constexpr auto f = [](int row) { return row; };",
        "void f(void (*visit)(int row));",
    ],
)
def test_callback_has_its_parameters(library_of, declaration):
    def documented(name):
        start, brace, rest = declaration.rpartition("Pool { ")
        return library_of(f"{start}{brace}\n/// @param {name} The row.\n{rest}")

    library = documented("row")
    assert shown(library, "f").endswith("row The row.") and not comment_problems(library)
    (problem,) = comment_problems(documented("rwo"))
    assert 'no parameter "rwo"' in problem.message


def test_unknown_command_warns_once_and_is_not_shown_raw(library_of):
    library = library_of(r"""
        /// Fine: `\code_span`, C:\temp, a@b.org, '\t', \\escaped.
        void fine();
        /// Loads.
        /// @threadsafe Any thread may call it, \retrun too.
        void f();
        /// \threadsafe
        void g();
    """)
    first, second = sorted(unknown_commands(library), key=lambda problem: problem.message)
    assert (first.location.line, second.location.line) == (5, 5)
    assert first.message.startswith("@threadsafe is not a known command, here and on one more line")
    assert second.message.endswith('did you mean "return"?')
    assert "Any thread may call it" in shown(library, "f")
    assert not {"@", "\\"} & set(shown(library, "f") + shown(library, "g"))


LONG = "AccumulatorFragment& sum, const LeftOperandFragment& a, const RightOperandFragment& b"


@pytest.mark.parametrize(
    "overloads",
    [
        [f"void f({LONG}, Epilogue e, {kind} scale);" for kind in ("float", "double")],
        [f"void f({kind} scale, {LONG}, Epilogue e);" for kind in ("float", "double")],
        [f"void f({LONG}, EpilogueParameters e, Stream s{more});" for more in ("", ", int n")],
        [f"void f(int x) {suffix};" for suffix in ("", "const", "&&")],
        [f"template <{kind} T> void f(T x);" for kind in ("Integer", "Real")],
        [f"template <class T> if_{kind}<T> f(T x);" for kind in ("integer", "real")],
        [f"template <class T> void f(T x) requires {kind}<T>;" for kind in ("Integer", "Real")],
    ],
)
def test_overloads_differ_in_a_summary(library_of, overloads):
    library = library_of("struct S {\n" + "\n".join(overloads) + "\n};")
    rows = [label[1:] for label in labels(find_symbols(library, "f"), library)]
    assert len(set(rows)) == len(overloads)
    assert all(len(name) < 100 for name, _ in rows)


HIDDEN = """
namespace lib {
namespace detail { struct Impl { int x; }; }
namespace details_of { int kept; }
inline void run_impl() {}
class Ring { struct Slot { int y; }; void turn(); protected: int size; public: void next(); };
inline void Ring::turn() {}
}
namespace lib::detail::inner { void deep(); }
"""


@pytest.mark.parametrize(
    ("settings", "hidden"),
    [
        (
            {"excluded_symbols": ("detail",)},
            "detail detail::Impl detail::Impl::x detail::inner detail::inner::deep",
        ),
        ({"excluded_symbols": ("*_impl", "::detail", "Ring::next")}, "run_impl Ring::next"),
        ({"private_members": False}, "Ring::Slot Ring::Slot::y Ring::turn"),
    ],
)
def test_project_hides_what_it_names(library_of, settings, hidden):
    everything, left = entries(library_of(HIDDEN)), entries(library_of(HIDDEN, **settings))
    assert everything.keys() - left.keys() == {f"lib::{name}" for name in hidden.split()}
