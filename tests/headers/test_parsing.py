"""One header's text to its declarations."""

import random
import re

import pytest

from tiledoc.headers.comment import Comment
from tiledoc.headers.parse.doxygen.doc import read_doc
from tiledoc.headers.parse.macro_definitions import learn
from tiledoc.headers.parse.macros import KNOWN, Macros
from tiledoc.headers.parse.parser import parse

TILE = r"""
/// \file
/// Tiles. They hold values.
#pragma once
#include "base.h"

/// Rounds up.
#define ROUND_UP(x, n) (((x) + (n) - 1) / (n) * (n))

namespace lib {

/** A tile of a matrix. */
template <typename T,     ///< The element.
          int Rows = 16>  ///< Its height.
struct Tile : Base<T> {
  static constexpr int kRows = Rows;  ///< Rows, again.
  using Element = T;
  enum class Order { kRow, kColumn };

  //! Loads it.
  CUTLASS_HOST_DEVICE void load(const T* from, Options options = {});
  /*! Loads part of it. */
  __device__ void load(const T* from, int count) {
    asm volatile("ldmatrix.sync.aligned.m8n8.x4.shared.b16 {%0}, [%1];" : "=r"(a) : "l"(from));
  }
  Tile(const Tile&) = delete;

 private:
  T values_[Rows];
};

template <> struct Tile<float, 8> {};

#if __CUDA_ARCH__ >= 900
void newer();
#else
void older();
#endif

extern "C" __global__ __launch_bounds__(128) void entry(float* y) {}

}  // namespace lib
"""


def read(text, **macros):
    return parse("tile.h", text, "tile.h", Macros(KNOWN | macros))


def outline(header):
    return [(symbol.kind, symbol.qualified) for symbol in header.walk()]


def named(header, name):
    return [symbol for symbol in header.walk() if symbol.name == name]


def test_every_kind_of_declaration_is_found():
    header = read(TILE)
    assert not header.diagnostics
    assert outline(header) == [
        ("macro", "ROUND_UP"),
        ("namespace", "lib"),
        ("class", "lib::Tile"),
        ("constant", "lib::Tile::kRows"),
        ("alias", "lib::Tile::Element"),
        ("enum", "lib::Tile::Order"),
        ("enumerator", "lib::Tile::Order::kRow"),
        ("enumerator", "lib::Tile::Order::kColumn"),
        ("function", "lib::Tile::load"),
        ("function", "lib::Tile::load"),
        ("function", "lib::Tile::Tile"),
        ("variable", "lib::Tile::values_"),
        ("specialisation", "lib::Tile<float, 8>"),
        ("function", "lib::newer"),
        ("function", "lib::older"),
        ("function", "lib::entry"),
    ]


def test_each_style_of_comment_reaches_its_declaration():
    header = read(TILE)
    tile = named(header, "Tile")[0]
    commented = [header, tile, *tile.parameters, *named(header, "kRows"), *named(header, "load")]
    assert [read_doc(item.comment).brief for item in commented] == [
        *("Tiles.", "A tile of a matrix.", "The element.", "Its height."),
        *("Rows, again.", "Loads it.", "Loads part of it."),
    ]


def test_spaces_conditions_access_and_instructions():
    header = read(TILE)
    whole, part = named(header, "load")
    assert (whole.spaces, part.spaces) == (("__host__", "__device__"), ("__device__",))
    assert named(header, "entry")[0].spaces == ("__global__",)
    assert part.instructions == ("ldmatrix.sync.aligned.m8n8.x4.shared.b16",)
    assert (part.access, named(header, "values_")[0].access) == ("public", "private")
    assert named(header, "newer")[0].condition == "__CUDA_ARCH__ >= 900"
    assert named(header, "older")[0].condition not in ("", "__CUDA_ARCH__ >= 900")


def test_overloads_have_distinct_anchors_that_outlive_edits():
    before = [symbol.anchor for symbol in named(read(TILE), "load")]
    edited = TILE.replace("  //! Loads it.", "  void load();\n  //! Loads it.")
    assert len(set(before)) == 2
    assert [symbol.anchor for symbol in named(read(edited), "load")][1:] == before


@pytest.mark.parametrize("mark", ["\\", "@"])
def test_commands_in_both_spellings(mark):
    text = "@brief Adds.\n\nMore.\n@tparam T A type.\n@param[in] x One.\n@return The sum.\n@see sub"
    doc = read_doc(Comment(text.replace("@", mark)))
    assert doc.brief == "Adds."
    described = {name: parameter[:3] for name, parameter in doc.parameters.items()}
    assert described == {"T": ("A type.", "", True), "x": ("One.", "in", False)}
    assert [label for label, _ in doc.remarks] == ["Returns", "See also"]


def test_unreadable_declaration_costs_only_itself():
    text = "struct S {\n  int before;\n  ODD WORDS 3 void lost();\n  int after;\n};"
    header = read(text)
    assert [name for _, name in outline(header)] == ["S", "S::before", "S::after"]
    assert [problem.location for problem in header.diagnostics] == [("tile.h", 3)]


def test_unnamed_bit_fields_declare_nothing():
    header = read("struct S { uint8_t : 1, a : 3, : 4; int b : 1, c : 2; };")
    assert ([symbol.name for symbol in header.walk()], header.diagnostics) == (list("Sabc"), [])


@pytest.mark.parametrize(
    ("defines", "text", "names"),
    [
        (["MY_API"], "MY_API int max MY_API();", ["max"]),
        (["QUIET", "QUIET #pragma diag_suppress 1"], "QUIET\ntemplate <class T> void f();", ["f"]),
        (
            ["MY_BEGIN namespace my { inline namespace V { namespace x {", "MY_END } } }"],
            "MY_BEGIN\nvoid f();\nMY_END\nvoid g();",
            ["my::x::f", "g"],
        ),
        (
            ["NS_OPEN", "NS_OPEN namespace NS {", "NS_CLOSE", "NS_CLOSE }", "NS my"],
            "NS_OPEN\nvoid f();\nNS_CLOSE",
            ["my::f"],
        ),
        (
            ["BEGIN_TRY try {", "END_TRY } catch (...) {}"],
            "namespace my {\nvoid f() { BEGIN_TRY g(); END_TRY }\nvoid h();\n}",
            ["my::f", "my::h"],
        ),
        (
            ["MY_BEGIN namespace my {", "MY_END }"],
            "void f() {}\nMY_BEGIN\nvoid g() {}\nMY_END\nMY_BEGIN\nvoid h();\nMY_END",
            ["f", "my::g", "my::h"],
        ),
        (
            ["NS_BEGIN(name) namespace name {", "NS_END(name) }"],
            "NS_BEGIN(a)\nNS_BEGIN( b )\nvoid f();\nNS_END(b)\nvoid g();\nNS_END(a)\nvoid h();",
            ["a::b::f", "a::g", "h"],
        ),
        (
            [
                *("BEGIN_ABI inline namespace v2 {", "END_ABI }"),
                *("BEGIN_CPO(x) namespace x { BEGIN_ABI", "END_CPO } END_ABI"),
            ],
            "BEGIN_CPO(a)\nvoid f();\nEND_CPO\nBEGIN_ABI\nvoid g();\nEND_ABI",
            ["a::f", "g"],
        ),
        (
            ["BEGIN_DECLS", 'BEGIN_DECLS extern "C" {', "END_DECLS", "END_DECLS }"],
            "BEGIN_DECLS\nvoid f();\nEND_DECLS",
            ["f"],
        ),
        (
            ["RETURNS(...) ->decltype(__VA_ARGS__) { return __VA_ARGS__; }"],
            "auto f(int x) RETURNS(g(x,\n 1))\nauto h() RETURNS(2)",
            ["f", "h"],
        ),
        (
            ["MY_FRIEND [[nodiscard]] friend"],
            "struct S { MY_FRIEND bool same(S, S) { return 1; } MY_FRIEND void other(S); };",
            ["S::same"],
        ),
        (["PUSH"], "PUSH\nDEFINE_TYPE(long, 4)\nDEFINE_TYPE(int, 2)\nvoid f();", ["f"]),
        ([], "template <class T>\nFRAGMENT(a_, requires(T t)(t + t));\nvoid f();", ["f"]),
        (
            [],
            "template <class T> TRAIT(T);\nstruct ABC { template <class T> ABC(T); };",
            ["ABC::ABC"],
        ),
        ([], "ENTRY(int n)\n{\n  int local(n);\n  if (n) go();\n}\nvoid f();", ["f"]),
    ],
)
def test_macros_are_learned_from_their_definitions(defines, text, names):
    header = read(text, **learn(defines, KNOWN))
    assert header.diagnostics == []
    assert [symbol.qualified for symbol in header.walk() if symbol.kind == "function"] == names


@pytest.mark.parametrize("before", ["", "QUIET\n"])
def test_a_macro_may_write_the_parameters_of_a_template(before):
    macros = learn(["MY_TEMPLATE(...) template <__VA_ARGS__>", "QUIET"], KNOWN)
    header = read(f"/// Adds.\n{before}MY_TEMPLATE(class T,\n int N = 2)\nT add(T x);", **macros)
    [add] = header.symbols
    assert [each.name for each in add.parameters] == ["T", "N", "x"]
    assert header.text[slice(*add.template)] == f"{before}MY_TEMPLATE(class T,\n int N = 2)"
    assert (add.line, bool(add.comment), header.diagnostics) == (4 + bool(before), True, [])


def test_users_macros():
    text = "MY_BEGIN\nMY_KERNEL MY_TUNING(4, 2) void go();\nMY_END\n"
    macros = {"MY_BEGIN": "namespace my {", "MY_END": "}", "MY_KERNEL": "__global__"}
    header = read(text, **macros, **{"MY_TUNING()": ""})
    [go] = named(header, "go")
    assert (go.qualified, go.spaces, header.diagnostics) == ("my::go", ("__global__",), [])


def test_tabs_accents_and_blank_lines_change_nothing():
    typed = TILE.replace("  ", "\t").replace("Tiles.", "Tuiles, été.").replace(";\n", "; \n\n")
    assert outline(read(typed)) == outline(read(TILE))


@pytest.mark.parametrize("seed", range(5))
def test_damaged_text_is_read_with_located_warnings(seed):
    rng = random.Random(seed)
    for _ in range(60):
        words = re.split(r"(\W)", TILE)
        for _ in range(3):
            words[rng.randrange(len(words))] = rng.choice([*"{}()<>;\"'#,", "", "/*", "#if", "é"])
        text = "".join(words)
        header = read(text)
        lines = [problem.location.line for problem in header.diagnostics]
        assert all(1 <= n <= text.count("\n") + 1 for n in lines + [s.line for s in header.walk()])


@pytest.mark.parametrize(
    "declaration",
    [
        "template <class T> requires requires(T r) { r = r; } lib::optional<T> least();",
        "template <class T> requires Small<T> && requires { T::k; } T least() { return {}; }",
        "template <class T> T least(T r) requires requires { r + r; };",
    ],
)
def test_requires_expressions_are_no_bodies(declaration):
    header = read(f"struct Ops {{ {declaration} int after; }};")
    assert not header.diagnostics
    assert [symbol.name for symbol in header.walk()] == ["Ops", "least", "after"]


def test_each_branch_in_an_asm_string_is_an_instruction():
    branches = '#if BYPASS\n"cg"\n#else\n"ca"\n#endif\n'
    header = read(f'void f() {{ asm("cp.async."\n{branches}".shared.global [%0], [%1], 16;"); }}')
    expected = ("cp.async.cg.shared.global", "cp.async.ca.shared.global")
    assert named(header, "f")[0].instructions == expected


@pytest.mark.parametrize(
    ("text", "kind"),
    [
        ("typedef struct __CUDA_ALIGN__(16) { int x; } it;", "class"),
        ("struct __builtin_align__(16) it { int x; };", "class"),
        ("struct __device_builtin_texture_type__ it { int x; };", "class"),
        ("struct __device_builtin_surface_type__ it { int x; };", "class"),
        ("__global__ void __block_size__((128, 1, 1)) it(float* y) {}", "function"),
        ("__local_maxnreg__(32) __device__ void it();", "function"),
        ("__inline_hint__ __nv_pure__ __device__ int it(int x);", "function"),
        ("__no_return__ void __cdecl it();", "function"),
        ("__tile_global__ void it(float* y);", "function"),
        ("__tile__ __tile_builtin__ int it();", "function"),
        ("extern __thread__ int it;", "variable"),
        ("typedef void (CUDA_CB *it)(void* data);", "alias"),
        ("__host__ CUDART_DEVICE size_t it(int);", "function"),
    ],
)
def test_the_specifiers_of_cuda_need_no_definition(text, kind):
    header = read(text)
    assert not header.diagnostics
    assert [symbol.kind for symbol in named(header, "it")] == [kind]
