"""What parsing finds in one header. Positions are offsets into the header's text."""

from __future__ import annotations

from bisect import bisect_right
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Literal, NamedTuple

from tiledoc.headers.comment import NO_COMMENT, Comment
from tiledoc.model.diagnostics import Diagnostic, Location

Kind = Literal[
    "namespace",
    "class",
    "specialisation",
    "function",
    "alias",
    "using",
    "concept",
    "enum",
    "enumerator",
    "constant",
    "variable",
    "macro",
    "parameter",
    "template parameter",
    "local",
]
CLASSES = ("class", "specialisation")
#: These kinds are visible only within one declaration, and have no entry of their own.
BOUND = ("parameter", "template parameter", "local")


class Span(NamedTuple):
    start: int
    end: int


class MemberGroup(NamedTuple):
    """Declarations that ``\\name`` puts under one heading."""

    title: str
    comment: Comment = NO_COMMENT


@dataclass(slots=True, eq=False, repr=False)
class Symbol:
    """One declaration. A namespace has one for each block that opens it."""

    kind: Kind
    name: str
    file: str
    #: Where its name is.
    at: int
    #: The declaration as an entry shows it: no template prefix, no body.
    head: Span
    #: Its whole span, from the template prefix to the end of the body. For a local name, this is
    #: its scope.
    extent: Span
    line: int = 0
    parent: Symbol | None = None
    members: tuple[Symbol, ...] = ()
    template: Span | None = None
    #: Template parameters, then function parameters.
    parameters: tuple[Symbol, ...] = ()
    #: What a specialisation adds to its name, such as ``<float, 4>``.
    arguments: str = ""
    #: The ``Tile`` of ``void Tile<T>::load() {}``.
    qualifier: tuple[str, ...] = ()
    #: The name that an alias or a using-declaration stands for, that a variable has as its type,
    #: or that a function returns.
    type_name: tuple[str, ...] = ()
    #: How many ``*`` and ``[]`` the declaration adds to that type.
    indirections: int = 0
    #: The ``halves[2]`` of ``struct {...} halves[2];``, whose `head` ends at the brace.
    declarator: Span | None = None
    bases: tuple[Span, ...] = ()
    default: Span | None = None
    access: str = ""
    friend: bool = False
    comment: Comment = NO_COMMENT
    #: The documentation comments inside a function's body.
    body_comment: Comment = NO_COMMENT
    member_group: MemberGroup | None = None
    #: Whether it is between ``\cond`` and ``\endcond``.
    hidden: bool = False
    #: The ``#if`` condition that it stands under.
    condition: str = ""
    #: Which of ``__host__``, ``__device__`` and ``__global__`` it has.
    spaces: tuple[str, ...] = ()
    instructions: tuple[str, ...] = ()
    groups: tuple[str, ...] = ()
    #: The text that distinguishes it from its overloads.
    overload: str = ""
    #: A function's parameter types, such as ``float*, int``.
    argument_types: str = ""
    anchor: str = ""
    #: The span inside its braces.
    body: Span | None = None
    #: Whether its members are also found in the scope around it, as those of a plain enum are.
    transparent: bool = False
    #: The definition in the same file that documents this forward declaration.
    definition: Symbol | None = None

    @property
    def title(self) -> str:
        return "::".join((*self.qualifier, self.name or "(anonymous)")) + self.arguments

    @property
    def scope(self) -> str:
        """The qualified name of what holds it. Unnamed scopes add nothing."""
        parent = self.parent
        if parent is None:
            return ""
        return parent.qualified if parent.name else parent.scope

    @property
    def qualified(self) -> str:
        scope = self.scope
        return f"{scope}::{self.title}" if scope else self.title

    @property
    def shortest(self) -> str:
        """The qualified name without inline namespaces and plain enums, which code may omit."""
        parent = self.parent
        while parent and (parent.transparent or not parent.name):
            parent = parent.parent
        return f"{parent.shortest}::{self.title}" if parent else self.title

    @property
    def names(self) -> tuple[str, ...]:
        """The qualified names that find it."""
        return tuple(dict.fromkeys((self.qualified, self.shortest)))

    @property
    def issued(self) -> tuple[str, ...]:
        """Its PTX instructions, or for a class those of its member functions."""
        parts = (self, *self.members) if self.kind in CLASSES else (self,)
        return tuple(dict.fromkeys(name for part in parts for name in part.instructions))

    @property
    def listed(self) -> bool:
        """Whether pages show it. A forward declaration is shown as its definition."""
        return not self.definition and not self.hidden

    def walk(self) -> Iterator[Symbol]:
        yield self
        for member in self.members:
            yield from member.walk()

    def __repr__(self) -> str:
        return f"<{self.kind} {self.qualified} at {self.file}:{self.line}>"


class Using(NamedTuple):
    """``using namespace a::b;`` has no ``name``; ``using a::b;`` has ``b``."""

    scope: Symbol | None
    name: str
    target: tuple[str, ...]


class Include(NamedTuple):
    written: str
    #: The span of the name, without its quotes.
    span: Span
    condition: str


class Group(NamedTuple):
    """A topic that ``\\defgroup`` or ``\\addtogroup`` names."""

    name: str
    title: str
    comment: Comment


class Detached(NamedTuple):
    """A comment that names its declaration, with a command such as ``\\class`` or ``\\fn``."""

    command: str
    argument: str
    comment: Comment
    at: int
    origin: Location


@dataclass(eq=False, repr=False)
class Header:
    #: Its path below an include root, such as ``cutlass/arch/mma.h``.
    name: str
    text: str
    line_starts: list[int]
    comment: Comment = NO_COMMENT
    includes: list[Include] = field(default_factory=list)
    symbols: list[Symbol] = field(default_factory=list)
    usings: list[Using] = field(default_factory=list)
    groups: list[Group] = field(default_factory=list)
    detached: list[Detached] = field(default_factory=list)
    diagnostics: list[Diagnostic] = field(default_factory=list)

    def line_of(self, offset: int) -> int:
        return bisect_right(self.line_starts, offset)

    def walk(self) -> Iterator[Symbol]:
        for symbol in self.symbols:
            yield from symbol.walk()

    def documented(self) -> Iterator[Symbol]:
        """The symbols that have an entry of their own."""
        return (s for s in self.walk() if s.kind != "namespace" and s.listed)
