import random

import pytest
from pygments.token import Error, Name
from support.project import REPOSITORY

from tiledoc.listings.lexers import MNEMONIC, PtxLexer, SassLexer
from tiledoc.ptx.reader import read


def tokens(lexer, text, kind):
    return [value for token, value in lexer().get_tokens(text) if token is kind]


def test_ptx_mnemonics_keep_their_qualifiers():
    text = """
        .visible .entry f(.param .u64 p) .maxntid 128, 1, 1 {
        wait: @!%p1 mbarrier.try_wait.parity.shared::cta.b64 %p1, [%r1], 0;  // ld.global
        { .reg .pred q; tcgen05.wait::ld.sync.aligned; }
        mov.u32 %r2, %tid.x; /* st.global */ ret; }
    """
    assert tokens(PtxLexer, text, MNEMONIC) == [
        "mbarrier.try_wait.parity.shared::cta.b64",
        "tcgen05.wait::ld.sync.aligned",
        "mov.u32",
        "ret",
    ]
    assert tokens(PtxLexer, text, Name.Builtin) == ["%tid.x"]


def test_the_ptx_lexer_and_the_ptx_reader_agree_on_a_real_kernel():
    text = (REPOSITORY / "kernels/tiled_matmul.ptx").read_text("utf-8")
    assert tokens(PtxLexer, text, MNEMONIC) == [found.mnemonic for found in read(text).instructions]


def test_sass_mnemonics_and_registers():
    text = ".L_x_1:\n/*0010*/ @!P0 LDG.E.128 R4, desc[UR4][R2.64];\nBRA `(.L_x_1);"
    assert tokens(SassLexer, text, MNEMONIC) == ["LDG.E.128", "BRA"]
    assert tokens(SassLexer, text, Name.Variable) == ["R4", "UR4", "R2"]


@pytest.mark.parametrize("lexer", [PtxLexer, SassLexer])
def test_any_text_comes_back_whole_and_without_errors(lexer):
    pieces = [*'{}[];:,."\\@%!#`é \n\t', "/*", "*/", "//", "ld.x", ".reg", "::", "MOV", "0x1f"]
    generator = random.Random(5)
    for _ in range(300):
        text = "".join(generator.choices(pieces, k=30))
        found = [(token, value) for _, token, value in lexer().get_tokens_unprocessed(text)]
        assert "".join(value for _, value in found) == text
        assert Error not in {token for token, _ in found}, text
