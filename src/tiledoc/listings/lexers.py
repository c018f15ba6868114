"""Pygments lexers for PTX, for SASS (NVIDIA's machine code) and for MLIR.

Pygments' own PTX lexer reports errors on valid code, which fails ``sphinx-build -W``, and its
``sass`` is the style-sheet language. These accept any text: judging it is the assembler's job.
"""

from __future__ import annotations

from typing import Any, ClassVar

from pygments.lexer import Lexer, RegexLexer, default
from pygments.lexers import get_lexer_by_name
from pygments.token import (
    Comment,
    Keyword,
    Name,
    Number,
    Operator,
    Punctuation,
    String,
    Text,
    Whitespace,
)

#: The token of an opcode with all its modifiers, and of nothing else.
MNEMONIC = Keyword

_BLANKS_AND_COMMENTS = [
    (r"\s+", Whitespace),
    (r"//.*", Comment.Single),
    (r"/\*[\s\S]*?(?:\*/|\Z)", Comment.Multiline),
]
_LITERALS = [
    (r'"(?:[^"\\\n]|\\.)*"', String),
    (r"0[xXfFdD][0-9a-fA-F]+U?", Number.Hex),
    (r"\d+(?:\.\d+)?(?:[eE][-+]?\d+)?U?", Number),
    (r"[-+*/!~|&^=<>]", Operator),
    (r"[\[\](){},:;.]", Punctuation),
    (r".", Text),
]
_PTX_TYPE = r"\.(?:[busf]\d+|bf16|tf32|pred|v[248])(?:x2)?\b"
_PTX_SPECIAL = (
    r"%(?:n?tid|n?ctaid|n?clusterid|cluster_\w+|laneid|lanemask_\w+|n?warpid|n?smid"
    r"|clock\w*|globaltimer\w*|\w+_smem_size)\b(?:\.[xyz])?"
)


class PtxLexer(RegexLexer):
    name = "PTX"
    aliases = ["ptx"]  # noqa: RUF012

    tokens: ClassVar[dict[str, list[Any]]] = {
        "root": [
            *_BLANKS_AND_COMMENTS,
            (r"#.*", Comment.Preproc),
            # These directives end with their line, not with a semicolon.
            (r"\.(?:version|target|address_size|file|loc|section|b\d+)\b[^\n/]*", Comment.Preproc),
            (r"[\w$%]+:(?!:)", Name.Label),
            (r"@!?[\w$%]+", Name.Decorator),
            (r"[a-z_][\w.:]*", MNEMONIC, "operands"),
            (r"[{};]", Punctuation),
            default("declaration"),
        ],
        "declaration": [(r"\{", Punctuation, "#pop")],
        "operands": [
            (r";", Punctuation, "#pop"),
            *_BLANKS_AND_COMMENTS,
            (_PTX_TYPE, Keyword.Type),
            (r"\.[a-zA-Z_][\w:]*", Keyword.Declaration),
            (_PTX_SPECIAL, Name.Builtin),
            (r"%[\w$]+", Name.Variable),
            (r"[a-zA-Z_$][\w$]*", Name),
            *_LITERALS,
        ],
    }
    tokens["declaration"] += tokens["operands"]


class SassLexer(RegexLexer):
    name = "SASS (NVIDIA)"
    aliases = ["nvsass"]  # noqa: RUF012

    tokens: ClassVar[dict[str, list[Any]]] = {
        "root": [
            *_BLANKS_AND_COMMENTS,
            (r"[\w.$]+:", Name.Label),
            (r"\.\w.*", Comment.Preproc),
            (r"@!?\w+", Name.Decorator),
            (r"[A-Z][\w.]*", MNEMONIC, "operands"),
            (r".", Text),
        ],
        "operands": [
            (r"\n", Whitespace, "#pop"),
            (r"[^\S\n]+", Whitespace),
            *_BLANKS_AND_COMMENTS,
            (r"(?:U?R(?:\d+|Z)|U?P(?:\d+|T)|B\d+)\b", Name.Variable),
            (r"SR_[\w.]+|SRZ", Name.Builtin),
            (r"`\([^)\n]*\)", Name.Label),
            (r"\.\w+", Name.Attribute),
            (r"[a-zA-Z_]\w*", Name),
            *_LITERALS,
        ],
    }


class MlirLexer(RegexLexer):
    """A lexer for the stages of compilers that are built on MLIR, such as Triton's."""

    name = "MLIR"
    aliases = ["mlir"]  # noqa: RUF012

    tokens: ClassVar[dict[str, list[Any]]] = {
        "root": [
            *_BLANKS_AND_COMMENTS,
            (r"%[\w$.#-]+", Name.Variable),
            (r"[#@^][\w$.]+", Name.Attribute),
            (r"![\w.]+|(?:tensor|vector|memref|b?f\d\w*|[su]?i\d+)\b", Keyword.Type),
            (r"\d+x(?=[\w!])", Number),
            (r"[a-z]\w*(?:\.\w+)+(?! = )", MNEMONIC),
            (r"[a-zA-Z_][\w.]*", Name),
            *_LITERALS,
        ],
    }


def lexer_named(name: str) -> Lexer:
    """Return one of the lexers above, or else Pygments' own lexer of that name."""
    own = {lexer.aliases[0]: lexer for lexer in (PtxLexer, SassLexer, MlirLexer)}
    return own[name]() if name in own else get_lexer_by_name(name)
