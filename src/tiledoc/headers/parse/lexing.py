"""Splits C++ into tokens, and overwrites parts of it with spaces so that offsets stay valid."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator
from functools import lru_cache

from tiledoc.headers.symbols import Span

COMMENT = r"//[^\n]*+(?:(?<=\\)\n[^\n]*+)*+|/\*[\s\S]*?(?:\*/|\Z)"
_RAW = r'(?P<fence>[^\s()\\"]{0,16})\([\s\S]*?(?:\)(?P=fence)"|\Z)'
_QUOTED = r'"(?:[^"\\\n]|\\[\s\S])*+"'
_CHARACTER = r"'(?:[^'\\\n]|\\.){1,10}'"
STRING = rf'(?:u8|[uUL])?R"{_RAW}|{_QUOTED}|{_CHARACTER}'
NUMBER = r"\.?\d(?:[eEpP][+-]|'\w|[\w.])*"
NAME = r"[^\W\d]\w*"

TYPE_WORDS = frozenset(
    [
        "auto",
        "bool",
        "char",
        "char8_t",
        "char16_t",
        "char32_t",
        "double",
        "float",
        "int",
        "long",
        "short",
        "signed",
        "unsigned",
        "void",
        "wchar_t",
    ]
)
KEYWORDS = TYPE_WORDS | frozenset(
    [
        "alignas",
        "alignof",
        "and",
        "asm",
        "break",
        "case",
        "catch",
        "class",
        "concept",
        "const",
        "const_cast",
        "consteval",
        "constexpr",
        "constinit",
        "continue",
        "decltype",
        "default",
        "delete",
        "do",
        "dynamic_cast",
        "else",
        "enum",
        "explicit",
        "export",
        "extern",
        "false",
        "final",
        "for",
        "friend",
        "goto",
        "if",
        "inline",
        "mutable",
        "namespace",
        "new",
        "noexcept",
        "not",
        "nullptr",
        "operator",
        "or",
        "override",
        "private",
        "protected",
        "public",
        "register",
        "reinterpret_cast",
        "requires",
        "return",
        "sizeof",
        "static",
        "static_assert",
        "static_cast",
        "struct",
        "switch",
        "template",
        "this",
        "thread_local",
        "throw",
        "true",
        "try",
        "typedef",
        "typeid",
        "typename",
        "union",
        "using",
        "virtual",
        "volatile",
        "while",
        "__asm__",
        "__attribute__",
        "__constant__",
        "__device__",
        "__forceinline__",
        "__global__",
        "__grid_constant__",
        "__host__",
        "__launch_bounds__",
        "__managed__",
        "__noinline__",
        "__restrict__",
        "__shared__",
        "__volatile__",
    ]
)

# Every branch starts with a fixed character, which lets the engine skip ahead.
_LITERAL = re.compile(
    rf"{COMMENT}|\"(?<=R\"){_RAW}|{_QUOTED}|'(?<=[\da-fA-F]')(?<!u8')(?<!case')(?=\w)|{_CHARACTER}"
)
_DIRECTIVE = re.compile(
    r"\n[^\S\n]*+#(?:[^\n\\/]++|/\*[\s\S]*?\*/|\\[ \t]*\n|[\\/])*+"
    rf"|//[^\n]*+|/\*(?:[^*]++|\*(?!/))*+|{_QUOTED}"
)
_BRACKET = re.compile(r"->|<<|<=|\s>=|[<>()\[\]{}]")
_TEMPLATE_NAME = re.compile(r"[^\W\d]\w*\s*\Z")


def spaces(text: str) -> str:
    """Return as many spaces as ``text`` has characters, on the same lines."""
    return "\n".join([" " * len(line) for line in text.split("\n")])


def blank(text: str, spans: Iterable[tuple[int, int]]) -> str:
    """Overwrite ``spans``, which may overlap."""
    parts: list[str] = []
    done = 0
    for start, end in sorted(spans):
        if end > done:
            start = max(start, done)
            parts += (text[done:start], spaces(text[start:end]))
            done = end
    return "".join(parts) + text[done:]


@lru_cache(maxsize=128)
def strip_literals(text: str) -> tuple[str, list[Span]]:
    """Blank the comments and empty the strings. Also return where the comments were."""
    comments = []

    def overwrite(match: re.Match[str]) -> str:
        found = match[0]
        if found[0] == "/":
            comments.append(Span(*match.span()))
            return spaces(found) if "\n" in found else " " * len(found)
        # A lone quote separates digits, as in 1'000.
        return "0" if found == "'" else f'"{" " * (len(found) - 2)}"'

    return _LITERAL.sub(overwrite, text), comments


def directive_lines(text: str) -> str:
    """Keep only the ``#`` lines, except those that are inside a comment or a string."""
    return "".join([found for found in _DIRECTIVE.findall(f"\n{text}") if found[0] == "\n"])


def groups(code: str, spaced_angles: bool = True) -> list[Span]:
    """Return the outermost bracketed parts, with their brackets. Template arguments count.

    Only a compiler can tell ``a < b`` from a template. When the angles do not balance, those with a
    space on both sides are taken as comparisons.
    """
    found = []
    stack: list[tuple[str, int]] = []
    for match in _BRACKET.finditer(code):
        mark, at = match[0], match.start()
        in_parentheses = bool(stack) and stack[-1][0] != "<"
        if mark in ("(", "[", "{"):
            stack.append((mark, at))
        elif mark == "<" and not in_parentheses:
            spaced = code[at - 1 : at + 2] == " < " and not code.endswith("template ", 0, at)
            if (spaced_angles or not spaced) and _TEMPLATE_NAME.search(code, max(at - 40, 0), at):
                stack.append((mark, at))
        elif stack and mark in ((")", "]", "}") if in_parentheses else (">",)):
            start = stack.pop()[1]
            if not stack:
                found.append(Span(start, at + 1))
    return groups(code, spaced_angles=False) if stack and spaced_angles else found


@lru_cache(maxsize=2048)
def flatten(code: str) -> str:
    """Empty all the brackets of some code, so that a pattern sees only its outer level."""
    return blank(code, [(start + 1, end - 1) for start, end in groups(code)])


def closing(code: str, start: int) -> int:
    """Return the offset just past the parenthesis that closes the one at ``start``, or 0."""
    depth = 0
    for match in re.compile(r"[()]").finditer(code, start):
        depth += 1 if match[0] == "(" else -1
        if not depth:
            return match.end()
    return 0


def trim(code: str, start: int, end: int) -> Span:
    part = code[start:end]
    first = end - len(part.lstrip())
    return Span(first, first + len(part.strip()))


def split_commas(code: str, start: int, end: int) -> Iterator[Span]:
    """Split a list at its commas. Items are trimmed, and empty ones are left out."""
    for item in flatten(code[start:end]).split(","):
        if item.strip():
            yield trim(code, start, start + len(item))
        start += len(item) + 1


def squeeze(code: str) -> str:
    """Normalise the spacing of some code."""
    return re.sub(r"(?<!\w) | (?!\w)", "", " ".join(code.split())).replace(",", ", ")


def name_path(code: str) -> tuple[str, ...]:
    """Split ``typename a::B<T>::C const &`` into a, B and C. Only a plain name gives any parts."""
    noise = r"\b(?:typename|template|const|volatile|static|constexpr|inline|mutable|struct|class"
    plain = re.sub(noise + r"|public|protected|private|virtual)\b|<\s*>|[*&]", " ", flatten(code))
    path = tuple(part.strip() for part in plain.split("::"))
    valid = all(part.isidentifier() and part not in KEYWORDS for part in path[not path[0] :])
    return path if valid and path[-1] else ()


def indirections(declaration: str) -> int:
    """Count the ``*`` and ``[]`` of a declaration such as ``Tile* rows[4] = {}``."""
    flat = flatten(declaration).partition("=")[0]
    return flat.count("*") + flat.count("[")
