"""A run: a few lines of Python that launch kernels and check the results."""

from __future__ import annotations

from pathlib import Path
from typing import Any, Literal, NamedTuple

from tiledoc.model.diagnostics import InputError, Location, suggest
from tiledoc.model.source import Source, digest
from tiledoc.model.variants import Axis, Values, Variant

FailureKind = Literal["compile-error", "failed-check", "fault", "error", "timeout", "crash"]
FAILURES: dict[FailureKind, str] = {
    "compile-error": "a compile error",
    "failed-check": "a failed check",
    "fault": "a GPU fault",
    "error": "a Python error",
    "timeout": "a time-out",
    "crash": "a crash",
}
_SHORT: dict[str, FailureKind] = {"compile": "compile-error", "check": "failed-check"}
DEFAULT_TIMEOUT = 60.0
#: A script gets none of a run's helpers, so that it also works without tiledoc. It has only what
#: Jupyter would give it, and the object that a notebook's magics become calls of.
SCRIPT_NAMES = ("display", "__magic__")


class Expectation(NamedTuple):
    """A failure shown on purpose, and text that its message must contain."""

    kind: FailureKind
    text: str = ""

    @classmethod
    def parse(cls, option: str) -> Expectation:
        """Parse ``:expect:``, such as ``fault`` or ``fault: illegal address``."""
        head, _, text = option.partition(":")
        word = "-".join(head.lower().replace("_", " ").split())
        kind = ({str(name): name for name in FAILURES} | _SHORT).get(word)
        if kind is None:
            known = ", ".join(FAILURES)
            raise InputError(f'expected one of {known}, not "{head}"{suggest(word, FAILURES)}')
        return cls(kind, " ".join(text.split()))

    def met_by(self, kind: str, message: str) -> bool:
        # A failed assertion is both a failed check and a Python error.
        kinds = (kind, "error") if message.startswith("AssertionError") else (kind,)
        return self.kind in kinds and self.text.lower() in " ".join(message.lower().split())

    def __str__(self) -> str:
        return FAILURES[self.kind] + (f' that says "{self.text}"' if self.text else "")


class Cell(NamedTuple):
    """A part of a script or a notebook, under which the page shows what that part produced."""

    #: Its last line in the run's source.
    end: int
    #: Whether the value of a last expression is shown.
    shows_value: bool = True
    #: Whether its figures stay open, for a later cell to go on with.
    defers_figures: bool = False
    #: Whether an exception is part of what it shows, so that the later cells go on.
    may_raise: bool = False


class Run(NamedTuple):
    name: str
    kernels: tuple[str, ...]
    source: Source
    #: Where its directive is.
    location: Location
    #: The Sphinx document that holds it.
    page: str = ""
    #: The folders that are searched for imports and data: the page's folder, and then
    #: ``tiledoc_kernel_path``.
    folders: tuple[Path, ...] = ()
    timeout: float = DEFAULT_TIMEOUT
    data: tuple[str, ...] = ()
    expect: Expectation | None = None
    #: The reason given with ``:no-sanitize:``.
    no_sanitize: str = ""
    #: Whether it has ``:device: cpu``, and so needs no GPU.
    on_cpu: bool = False
    #: The names given with ``:continues:``.
    continues: tuple[str, ...] = ()
    #: Every run that it builds on, in the order in which they execute. Resolving fills it in.
    earlier: tuple[Run, ...] = ()
    #: The lines of ``:vary:``. Resolving replaces such a run with one for each combination.
    vary: tuple[Axis, ...] = ()
    #: The lines of ``:invalid:``: some values, and how a combination that has them all fails.
    invalid: tuple[tuple[Values, Expectation], ...] = ()
    #: Which combination it is, if it is one.
    variant: Variant | None = None
    #: The options that belong to instruments, such as ``profile``, each with its parsed value.
    #: They change no result, so they are not hashed.
    asks: tuple[tuple[str, Any], ...] = ()
    #: If the run is a whole script or notebook, these are its cells of code.
    cells: tuple[Cell, ...] = ()
    #: The packages that it uses in place, each with the folder that holds it on this machine.
    packages: tuple[tuple[str, str], ...] = ()

    def option(self, name: str, default: Any = None) -> Any:
        return dict(self.asks).get(name, default)

    @property
    def variables(self) -> Values:
        """The values that its combination gives to the names of ``:vary:``."""
        return self.variant.values if self.variant else ()

    def expects(self, kind: str, message: str) -> bool:
        """Whether this failure is the one that it shows on purpose."""
        return bool(self.expect and self.expect.met_by(kind, message))

    @property
    def digest(self) -> str:
        before = [block.digest for block in self.earlier]
        before += sorted(f"{name}={value}" for name, value in self.variables)
        cells = (str(tuple(cell)) for cell in self.cells)
        packages = (name for name, _ in self.packages)
        return digest(self.source.canonical, *(self.expect or ()), *before, *cells, *packages)
