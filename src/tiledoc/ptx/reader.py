"""Reads PTX text into functions, statements and declarations, each with its offsets in the text.

The reader never fails, because it also reads code that ptxas refused and pieces of inline assembly.
A function's body is read only when it is asked for, since one module can hold hundreds of them.
"""

from __future__ import annotations

import math
import re
from collections.abc import Iterable, Iterator
from functools import cached_property, lru_cache
from typing import NamedTuple

from tiledoc.model.binary import Binary
from tiledoc.model.source import mask_comments

#: The offsets of the braces that are open around a statement in its function, outermost first.
Scope = tuple[int, ...]
#: Source files and lines, innermost first: the statement, then each call that inlined it.
Origins = tuple[tuple[str, int], ...]
#: The start and the end of some text, and what replaces it.
Edit = tuple[int, int, str]

NAME = re.compile(r"(?<![\w$.])[a-zA-Z_$%][\w$]*")
_STRING = r'"(?:[^"\\\n]|\\.)*"'
_ATTRIBUTE = r"\.attribute\s*\((?:[^()]|\([^()]*\))*\)"
_BRACE = re.compile(rf"\{{|\}}|{_STRING}")
_STATEMENT = re.compile(
    rf"""\s*+(?:
      (?P<label> [\w$%]++ ) \s* :(?!:)
    | (?P<instruction> (?:@\s*(?P<guard>!?\s*[\w$%]+)\s+)?
        (?P<mnemonic> [a-z_][\w.:]* (?:\s+\.[a-zA-Z][\w.:]*)* ) (?P<operands>[^;]*) ;? )
    | (?P<loc> \.loc \s+ (?P<here>\d+\s+\d+\s+\d+)
        (?:\s*,\s*function_name[^,;]*,\s*inlined_at \s+ (?P<caller>\d+\s+\d+\s+\d+))? )
    | (?P<brace> [{{}}] )
    | (?P<function> (?:\.(?:visible|weak|extern)\s*)* \.(?P<kind>entry|func)\b \s* (?:{_ATTRIBUTE})?
        \s* (?:\((?P<results>[^)]*)\))? \s* (?P<symbol>[\w$%]++) \s* (?:\((?P<params>[^)]*)\))?
        (?P<tuning> (?:\.pragma[^;]*;|[^{{;])*+ ) \{{ )
    | (?P<directive>
          \.(?:version|address_size|target) \s+ [\w.]+ (?:\s*,\s*\w+)*
        | \.file \s+ \d+ (?:\s*{_STRING})+ (?:\s*,\s*\w+)*
        | \.section\b [^{{]* \{{ [^}}]* \}}
        | \#[^\n]*
        | \.\w (?:{_STRING}|[^;"]+)* ;? )
    | \S | \Z )""",
    re.VERBOSE,
)
_OPERAND = re.compile(r"(?:[^,{\[(]+|\{[^}]*\}|\[[^]]*\]|\([^)]*\))+")
_OTHER_QUALIFIER = rf"\s*(?:{_ATTRIBUTE}|\.align\s+\w+|\.[\w:]++)"
_QUALIFIERS = re.compile(
    rf"(?:{_OTHER_QUALIFIER})*?\s*\.(reg|param|global|shared|const|local)\b[\w:]*"
    rf"(?:{_OTHER_QUALIFIER})*"
)
_DECLARED = re.compile(
    r"([\w$%]+)\s*(?:<\s*(\w+)\s*>)?((?:\s*\[[^]]*\])*)\s*(?:=((?:[^,{;]+|\{[^=]*\})*))?"
)
_TYPE = re.compile(r"\.(pred|(?:[bsuf]|bf)(\d+)(?:x(\d))?)\b")


class Instruction(NamedTuple):
    #: The opcode with its modifiers, such as ``ldmatrix.sync.aligned.m8n8.x4.shared.b16``.
    mnemonic: str
    operand_text: str
    #: The predicate that guards it, such as ``!%p1``.
    guard: str
    #: The line of its mnemonic in the PTX text.
    line: int
    #: The entry or function that holds it, by symbol.
    function: str
    origins: Origins
    #: It reaches from its guard to its semicolon.
    start: int
    end: int
    scope: Scope

    @property
    def opcode(self) -> str:
        return self.mnemonic.partition(".")[0]

    @property
    def operands(self) -> list[str]:
        """The operands without their spaces, such as ``{%f1,%f2}`` and ``[%rd1+16]``."""
        return _OPERAND.findall("".join(self.operand_text.split()))

    def lines_in(self, unit: str) -> list[int]:
        """Return its source lines within one file, innermost first."""
        return [line for file, line in self.origins if file == unit and line]

    def kernel_lines(self, binary: Binary) -> tuple[int, ...]:
        """Return the lines of the binary's kernel that it came from, innermost first."""
        return binary.in_kernel(self.lines_in(binary.file) if binary.file else [self.line])


class Statement(NamedTuple):
    """A directive such as ``.reg .b32 %r<4>;``, or a label without its colon."""

    text: str
    start: int
    end: int
    scope: Scope

    @property
    def is_for_debuggers(self) -> bool:
        return bool(re.match(r"\.(loc|file|section\s+\.debug\w*)\b", self.text))


class Declaration(NamedTuple):
    """One register, variable or parameter."""

    name: str
    #: Its state space, such as ``reg`` or ``shared``.
    space: str
    #: ``pred``, ``u64`` and so on. It is empty for a texture or a surface.
    type: str
    #: In bytes. It is 0 for an array of no stated length, such as dynamic shared memory.
    size: int
    #: ``%r<4>`` has 4 here, and declares ``%r0`` to ``%r3``.
    numbered: int
    initialiser: str
    statement: Statement

    def declares(self, name: str) -> bool:
        if not self.numbered or not name.startswith(self.name):
            return name == self.name
        number = name.removeprefix(self.name)
        return number.isdecimal() and int(number) < self.numbered


class Block:
    """The statements of one function, or those of a module that lie outside its functions."""

    def __init__(self, module: Module, start: int, end: int, line: int, function: str) -> None:
        self.instructions: list[Instruction] = []
        self.directives: list[Statement] = []
        self.labels: list[Statement] = []
        #: The functions that have a body, by symbol.
        self.functions: dict[str, Function] = {}
        text, files = module.text, module.files if function else {}
        # A .loc names only its direct caller, whose own callers an earlier .loc gave.
        chains: dict[str, Origins] = {}
        origins: Origins = ()
        scope: Scope = ()
        counted = position = start
        while (match := _STATEMENT.match(text, position, end)) and position < end:
            position = match.end()
            if not (kind := match.lastgroup):
                continue
            start = match.start(kind)
            if kind == "instruction":
                guard, mnemonic, operands = match.group("guard", "mnemonic", "operands")
                line += text.count("\n", counted, counted := match.start("mnemonic"))
                words = "".join(mnemonic.split()), operands, "".join(guard.split()) if guard else ""
                place = line, function, origins, start, position, scope
                self.instructions.append(Instruction._make(words + place))
            elif kind == "brace":
                scope = (*scope, start) if match[kind] == "{" else scope[:-1]
            elif kind == "function":
                line += text.count("\n", counted, counted := position)
                found = self.functions[match["symbol"]] = Function(module, match, line)
                position = found.end
            else:
                statement = Statement(match[kind], start, position, scope)
                (self.labels if kind == "label" else self.directives).append(statement)
            if kind == "loc":
                here, caller = match.group("here", "caller")
                origins = _origin(here, files)
                if caller:
                    origins += chains.get(" ".join(caller.split())) or _origin(caller, files)
                chains[" ".join(here.split())] = origins

    @cached_property
    def declarations(self) -> list[Declaration]:
        return [found for directive in self.directives for found in _declarations(directive)]


class Function:
    """An entry function or a device function, from its first word to its closing brace."""

    def __init__(self, module: Module, head: re.Match[str], line: int) -> None:
        self._module, self._head, self._line = module, head, line
        self.symbol: str = head["symbol"]
        self.is_entry: bool = head["kind"] == "entry"
        #: The directives between its parameters and its body, such as ``.maxntid 128``.
        self.tuning: str = head["tuning"]
        #: The text that lies between its braces.
        self.inside = slice(head.end(), _closing_brace(module.text, head.end()))
        self.start, self.end = head.start("function"), self.inside.stop + 1
        self.results, self.params = self._listed("results"), self._listed("params")

    def _listed(self, group: str) -> list[Declaration]:
        items = _OPERAND.finditer(self._module.text, *self._head.span(group))
        return [found for m in items for found in _declarations(Statement(m[0], *m.span(), ()))]

    @cached_property
    def body(self) -> Block:
        return Block(self._module, self.inside.start, self.inside.stop, self._line, self.symbol)

    def lookup(self, name: str, user: Instruction) -> Declaration | None:
        """Find what a name means to an instruction. Inline assembly reuses names in its braces."""
        for depth in range(len(user.scope), -1, -1):
            for found in self._scopes.get(user.scope[:depth], ()):
                if found.declares(name) and found.statement.start < user.start:
                    return found
        outer = (*self.params, *self.results, *self._module.top.declarations)
        return next((found for found in outer if found.declares(name)), None)

    @cached_property
    def _scopes(self) -> dict[Scope, list[Declaration]]:
        scopes: dict[Scope, list[Declaration]] = {}
        for found in self.body.declarations:
            scopes.setdefault(found.statement.scope, []).append(found)
        return scopes


class Module:
    """A whole PTX text. Those that `read` gives are shared, so nothing may change one."""

    def __init__(self, ptx: str) -> None:
        #: The text with spaces for its comments. An offset here is one in the original too.
        self.text = mask_comments(ptx)
        self.top = Block(self, 0, len(ptx), 1, "")
        self.functions = self.top.functions
        #: The path of each source file, by its number.
        self.files: dict[str, str] = {}
        #: The architecture, such as ``sm_90a``.
        self.target = ""
        for directive in self.top.directives:
            if directive.text.startswith(".file") and '"' in directive.text:
                number, path, *_ = directive.text.removeprefix(".file").split('"')
                self.files[number.strip()] = path
            elif directive.text.startswith(".target") and not self.target:
                self.target = "".join(re.findall(r"\bsm_\d+[af]?", directive.text)[:1])

    @property
    def blocks(self) -> list[Block]:
        return [self.top, *(function.body for function in self.functions.values())]

    @property
    def instructions(self) -> list[Instruction]:
        return [found for block in self.blocks for found in block.instructions]

    @property
    def declarations(self) -> list[Declaration]:
        return [found for block in self.blocks for found in block.declarations]


@lru_cache(4)
def read(ptx: str) -> Module:
    return Module(ptx)


def mnemonics(ptx: str) -> set[str]:
    """Return the distinct mnemonics, which takes a fraction of the time that `read` does."""
    found = {match["mnemonic"] for match in _STATEMENT.finditer(mask_comments(ptx))}
    return {"".join(mnemonic.split()) for mnemonic in found if mnemonic}


def spliced(text: str, edits: Iterable[Edit]) -> str:
    """Replace the text from each start to each end. Insertions at one offset keep their order."""
    pieces, done = [], 0
    for start, end, new in sorted(edits, key=lambda edit: edit[:2]):
        pieces += [text[done:start], new]
        done = end
    return "".join([*pieces, text[done:]])


def blanked(text: str, parts: Iterable[Statement | Function]) -> list[Edit]:
    """Return the edits that remove these parts, but let every other line keep its number."""
    return [(part.start, part.end, "\n" * text.count("\n", part.start, part.end)) for part in parts]


def integer(literal: str) -> int:
    """Read an integer as C writes it, such as ``0x10U`` or ``020``. Anything else gives 0."""
    try:
        return int(re.sub(r"^0(?=\d)", "0o", literal.strip().removesuffix("U")), 0)
    except ValueError:
        return 0


def value_bytes(words: str) -> int:
    """Return the size that a mnemonic or a declaration states: 16 for ``ld.global.v4.f32``."""
    _, bits, packed = (_TYPE.findall(words) or [("", "", "")])[-1]
    vector = re.search(r"\.v(\d)\b", words)
    return int(bits or 0) * int(packed or 1) * int(vector[1] if vector else 1) // 8


def _declarations(statement: Statement) -> Iterator[Declaration]:
    if head := _QUALIFIERS.match(statement.text):
        qualifiers, space, kind = head[0], head[1], _TYPE.search(head[0])
        for name, numbered, lengths, value in _DECLARED.findall(statement.text, len(qualifiers)):
            count = math.prod(map(integer, re.findall(r"\[([^]]*)\]", lengths)))
            about = kind[1] if kind else "", value_bytes(qualifiers) * count, integer(numbered)
            yield Declaration(name, space, *about, value.strip(), statement)


def _origin(position: str, files: dict[str, str]) -> Origins:
    file, line, _ = position.split()
    return ((files.get(file, ""), int(line)),)


def _closing_brace(text: str, position: int) -> int:
    depth = 1
    for brace in _BRACE.finditer(text, position):
        depth += (brace[0] == "{") - (brace[0] == "}")
        if not depth:
            return brace.start()
    return len(text)
