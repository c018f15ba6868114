"""The registry of figure kinds, and what each kind must provide.

Every folder beside this file is a kind, and its name is the ``kind:`` of a spec. Its
``__init__.py`` provides what `Kind` lists, and its ``templates/`` holds ``<kind>.html`` with the
style sheet and script that this uses. Nothing else has to be edited to add one.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping, Sequence
from importlib import import_module
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal, NamedTuple, Protocol, cast

from tiledoc.project.results import Results

if TYPE_CHECKING:
    from tiledoc.diagram.spec.models import Spec
    from tiledoc.model.diagnostics import Diagnostic

_HERE = Path(__file__).parent
KINDS = tuple(sorted(path.parent.name for path in _HERE.glob("*/__init__.py")))
#: The built-in templates: those that all kinds share, and then each kind's own.
TEMPLATES = (_HERE.parent / "templates", *(_HERE / name / "templates" for name in KINDS))
SIZE_GOAL = 40_000

Standing = Literal["verified", "unverified", "contradicted"]


class Drawing(NamedTuple):
    """What a kind makes of one spec."""

    #: Variables for its template, beside ``spec`` and ``drawing``.
    context: Mapping[str, Any]
    #: The readable form, as list items: for screen readers, LaTeX, EPUB and plain text.
    text: Sequence[str]
    #: The last line: what was verified or measured, or that nothing was.
    evidence: str
    #: Chooses the mark before it: a tick, a circle or an exclamation mark.
    standing: Standing
    #: Estimates the frame's whole height from its width, so that a page can reserve the space.
    height: Callable[[int], float]
    diagnostics: Sequence[Diagnostic] = ()
    #: Follows ``text`` where there is no frame. Its first row is the head.
    table: Sequence[Sequence[str]] = ()
    #: Changes to ``context`` that show less and less, tried while the file is over `SIZE_GOAL`.
    leaner: Iterable[Mapping[str, Any]] = ()
    #: The spec as it was drawn, if the kind filled in what its author left out.
    spec: Spec | None = None


class NoProject(Results):
    """The results for a spec that is rendered alone: a name that they lack is no mistake."""


class Kind(Protocol):
    SPEC: type[Spec]

    def draw(self, spec: Any, results: Results) -> Drawing:
        """Draws a valid spec. It raises a located `InputError` if nothing can be drawn."""


def kind(name: str) -> Kind:
    return cast("Kind", import_module(f"{__name__}.{name}"))
