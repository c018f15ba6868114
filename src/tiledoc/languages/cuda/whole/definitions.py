"""Finds the functions that preprocessed C++ defines at namespace scope.

The compiler works out their types. This needs only their names and their parameters' text.
"""

from __future__ import annotations

import re
from collections.abc import Collection, Iterator
from typing import NamedTuple

from tiledoc.model.kernel import split_outside_brackets

_MARKER = re.compile(r'^# \d+ "(.*)".*\n', re.MULTILINE)
_LITERAL = r"""R"(\w*)\((?s:.*?)\)\1"|"(?:[^"\\\n]|\\.)*"|(?<![0-9a-fA-F])'(?:[^'\\\n]|\\.)+'"""
_TOKEN = re.compile(rf"{_LITERAL}|[(){{}};]")
_NAMESPACE = re.compile(r"(?:inline\s+)?namespace\b\s*([\w:\s]*)")
_ATTRIBUTE = re.compile(
    r"\b(?:__attribute__|alignas|__launch_bounds__)\s*\((?:[^()]|\((?:[^()]|\((?:[^()]|\([^()]*\))"
    r"*\))*\))*\)|\[\[.*?\]\]"
)
_NOT_NAMES = frozenset("decltype noexcept requires sizeof throw".split())
_TYPE_WORDS = frozenset(
    "bool char const double float int long short signed unsigned void volatile __restrict__".split()
)


class Definition(NamedTuple):
    name: str
    #: The namespaces around it, outermost first. An anonymous one has an empty name.
    scopes: tuple[str, ...]
    #: The text between its parentheses.
    parameters: str
    #: The file that holds it, as the compiler calls it.
    file: str
    is_kernel: bool
    is_template: bool

    @property
    def qualified(self) -> str:
        return "::".join(filter(None, [*self.scopes, self.name]))

    @property
    def exact(self) -> str:
        """The qualified name, which ``using namespace cute`` cannot make ambiguous.

        A function in an anonymous namespace has no such name, and so keeps its own.
        """
        return self.name if "" in self.scopes else f"::{self.qualified}"

    @property
    def parameter_names(self) -> list[str]:
        names = []
        for text in split_outside_brackets(_ATTRIBUTE.sub("", self.parameters), ","):
            last = re.search(r"(?<=[\s*&>])(\w+)\s*(\[.*)?$", text.partition("=")[0].strip())
            names.append(last[1] if last and last[1] not in _TYPE_WORDS else "")
        return names


def definitions(preprocessed: str, files: Collection[str]) -> list[Definition]:
    """Return the kernels and host functions that are defined in ``files``."""
    pieces = _MARKER.split(preprocessed)
    text, starts = "", []
    for file, piece in zip(pieces[1::2], pieces[2::2], strict=True):
        if file in files:
            starts.append((len(text), file))
            text += re.sub(r"(?m)^\s*#.*", "", piece)
    found = []
    for position, scopes, head in _bodies(text):
        file = max(start for start in starts if start[0] <= position)[1]
        if definition := _function(head, scopes, file):
            found.append(definition)
    return found


def _bodies(text: str) -> Iterator[tuple[int, tuple[str, ...], str]]:
    """Find each body at namespace scope, with its position, namespaces and preceding text."""
    scopes: list[str | None] = []  # None stands for a block such as extern "C".
    start = depth = 0
    for token in _TOKEN.finditer(text):
        mark = token[0]
        if mark == "{" and not depth:
            head = text[start : token.start()].strip()
            namespace = _NAMESPACE.fullmatch(_ATTRIBUTE.sub("", head).strip())
            if namespace or re.fullmatch(r'extern\s*"C(\+\+)?"', head):
                scopes.append("".join(namespace[1].split()) if namespace else None)
                start = token.end()
                continue
            yield token.start(), tuple(scope for scope in scopes if scope is not None), head
        if mark == "}" and not depth:
            del scopes[-1:]
        elif mark in ("(", "{", ")", "}"):
            depth += 1 if mark in "({" else -1
        if mark in (";", "}") and not depth:
            start = token.end()


def _function(head: str, scopes: tuple[str, ...], file: str) -> Definition | None:
    spaces = set(re.findall(r"__attribute__\s*\(\(\s*(global|device|host)\s*\)\)", head))
    if spaces == {"device"} or re.search(r"\b(operator|consteval)\b", head):
        return None
    bare = _ATTRIBUTE.sub(" ", head)
    depth = opened = 0
    for token in _TOKEN.finditer(bare):
        if token[0] == "(":
            depth, opened = depth + 1, opened if depth else token.start()
        elif token[0] == ")" and not (depth := depth - 1):
            before = bare[:opened].rstrip()
            name = re.search(r"(?<=[\s*&>])[A-Za-z_]\w*$", before)
            is_template = bool(re.search(r"\btemplate\b", before))
            if not name or name[0] in _NOT_NAMES or before.count("<") > before.count(">"):
                continue
            # These are an initialiser, and a member that is defined outside its class.
            if ("=" in before and not is_template) or before[: name.start()].rstrip().endswith(
                "::"
            ):
                return None
            parameters = " ".join(bare[opened + 1 : token.start()].split())
            is_template = is_template or bool(re.search(r"\bauto\b", parameters))
            return Definition(name[0], scopes, parameters, file, "global" in spaces, is_template)
    return None
