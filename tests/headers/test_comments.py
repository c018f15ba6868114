"""What each declaration's entry says, beside the expected text and beside Doxygen's XML."""

import random
import runpy
import shutil
from xml.etree import ElementTree

import pytest
from support.project import REPOSITORY

from tiledoc.headers.parse.doxygen.markdown import plain_brief
from tiledoc.headers.render.view import View
from tiledoc.headers.resolve.comment_problems import comment_problems
from tiledoc.headers.resolve.mentions import find_symbols

CASES = REPOSITORY / "tests" / "header_cases"
ALIASES = {"sync": "all threads wait.", "pair{2}": r"\2 follows \1", "twice{1}": r"\1 \1"}
needs_doxygen = pytest.mark.skipif(not shutil.which("doxygen"), reason="Doxygen is not installed")


@pytest.fixture(scope="module")
def peers(benchmark):
    return benchmark("headers_peers"), benchmark("headers_text")


@pytest.fixture(scope="module")
def cases(peers, tmp_path_factory):
    return peers[0].load((CASES,), tmp_path_factory.mktemp("c"), CASES, aliases=(*ALIASES.items(),))


def doxyfile(aliases):
    rst = {"rst": r"\verbatim embed:rst:leading-asterisk", "endrst": r"\endverbatim"}
    return "".join(f'ALIASES += "{name}={text}"\n' for name, text in (rst | aliases).items())


def description(library, name):
    return str(View(library).description(find_symbols(library, name)[0]))


@pytest.mark.parametrize("name", sorted(path.name for path in CASES.glob("*.h")))
def test_each_declaration_has_its_text(peers, cases, name):
    symbols = cases.headers[name].documented()
    found = [f"{s.qualified}: {peers[1].entry_text(cases, s)}".strip() for s in symbols]
    assert found == (CASES / name).with_suffix(".txt").read_text("utf-8").splitlines()


@needs_doxygen
def test_cases_have_the_words_that_doxygen_finds(peers, cases, tmp_path):
    xml = peers[0].run_doxygen((CASES,), tmp_path, CASES, doxyfile(ALIASES))
    total, differences = peers[1].compare(cases, xml)
    assert total >= 80
    assert not [difference for difference in differences if difference.lost]
    # Doxygen 1.9 reads commands within backticks, and does not follow this chain of copies.
    assert {difference.symbol.name for difference in differences} <= {"code", "chained"}


@needs_doxygen
def test_cub_has_the_words_that_doxygen_finds(peers, tmp_path):
    conf = runpy.run_path(str(REPOSITORY / "corpus/cub/conf.py"))
    root, aliases = conf["INCLUDE"], conf["tiledoc_header_aliases"]
    files = root / "cub/warp/warp_reduce.cuh", root / "cub/block/block_scan.cuh"
    macros = "_CCCL_DEVICE= _CCCL_FORCEINLINE= CUB_NAMESPACE_BEGIN= CUB_NAMESPACE_END="
    xml = peers[0].run_doxygen(files, tmp_path, root, f"{doxyfile(aliases)}PREDEFINED += {macros}")
    library = peers[0].load(files, tmp_path / "cache", root, aliases=(*aliases.items(),))
    total, differences = peers[1].compare(library, xml)
    assert total > 50 and not differences
    brief = plain_brief(library.doc(find_symbols(library, "WarpReduce")[0]))
    assert brief.startswith("The WarpReduce class provides collective methods for")


@needs_doxygen
def test_comparison_with_doxygen_notices_differences(benchmark, library_of, tmp_path):
    text = "/// Loads.\nvoid load(int row);\n/// Stores.\nvoid store();\n"
    library_of(text)
    xml = benchmark("headers_peers").run_doxygen((tmp_path / "a.h",), tmp_path, tmp_path)
    compare = benchmark("headers_doxygen").compare
    assert compare(library_of(text), xml).is_close
    changed = text.replace("Loads", "Reads").replace("row", "column").replace("store", "put")
    report = compare(library_of(changed), xml)
    assert not report.is_close
    assert report.differences.keys() == {
        *(f"comment: words that only {tool} shows" for tool in ("Doxygen", "tiledoc")),
        *(f"only in {tool}: function" for tool in ("Doxygen", "tiledoc")),
        "declaration: other parameter names",
    }


def test_groups_hold_their_members(cases):
    near = find_symbols(cases, "Near")[0]
    groups = [
        (g.title, g.comment.text, [m.name for m in ms]) for g, ms in View(cases).members(near)
    ]
    assert groups == [
        ("Loads", "What all loads share.", ["load"]),
        ("Stores", "", ["store"]),
        ("Public functions", "", ["other"]),
    ]


def test_tags_are_markup_and_other_text_is_text(library_of):
    library = library_of(
        '/// <B>x<sub>0</sub></B> Matrix<A> <script>1</script> <a href="javascript:go()" '
        'onclick="go()">y</a> %laneid a*b*c\nvoid f();'
    )
    assert description(library, "f") == (
        "<p><strong>x<sub>0</sub></strong> Matrix&lt;A&gt; &lt;script&gt;1&lt;/script&gt; "
        "<a>y</a> %laneid a*b*c</p>"
    )


def test_mistakes_are_shown_and_located(library_of):
    library = library_of(
        "/// Fine.\n/// \\nosuch word\n/// \\param rwo Row.\n/// \\copydoc gone\nvoid f(int row);\n"
        "/// \\copydoc g\nvoid g();\n/// Stray.\n"
    )
    assert "word" in description(library, "f")
    assert [problem.location.line for problem in comment_problems(library)] == [3, 4, 6, 8]


def test_files_as_people_save_them_say_the_same(library_of, peers):
    clean = (CASES / "positions.h").read_bytes()
    saved = b"\xef\xbb\xbf// \xa9 Latin-1\n" + clean.replace(b"\n", b" \r\n")
    first, second = (
        [peers[1].entry_text(library, s) for s in library.headers["a.h"].documented()]
        for library in map(library_of, (clean, saved))
    )
    assert first == second


def test_inline_namespaces_may_be_left_out(library_of):
    library = library_of("namespace a { inline namespace v1 {} namespace v1 { void f(); } }")
    assert find_symbols(library, "a::f") == find_symbols(library, "a::v1::f")


@pytest.mark.parametrize("seed", range(3))
def test_any_mixture_of_markup_gives_well_formed_html(library_of, seed):
    parts = r"""<b> </b> <ul> <li> </ul> <table> <td> </tr> <p> </p> <dl> <dt> <a href="x"> </a> **
    ` - \ref f \c \b \note \param x \code \endcode \f$ \rst \endrst \copydoc \parblock \if \else
    \endif \internal \name \{ \} \fn \class \defgroup \link \endlink \par [ ]( ) | word""".split()
    rng = random.Random(seed)

    def comment():
        return "".join(rng.choice(parts) + rng.choice([" ", " ", "\n", "\n\n"]) for _ in range(14))

    library = library_of("".join(f"/** {comment()} */\nvoid f(T{n} x);\n" for n in range(60)))
    section = View(library).section("", "", "entry.entries", [*library.headers["a.h"].documented()])
    html = section.html.translate(dict.fromkeys((0, 2, 3)))
    assert len(ElementTree.fromstring(html).findall("div")) == 60
    assert all(problem.location.line > 0 for problem in comment_problems(library))
