"""A part of a record, and what a run's panel shows of it. Outputs and instruments are parts."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any, ClassVar, NamedTuple, Protocol

from tiledoc.model.binary import Binary
from tiledoc.model.kernel import Kernel
from tiledoc.model.record import Record
from tiledoc.model.run import Run

if TYPE_CHECKING:
    from pygments.lexer import Lexer


class Code(Protocol):
    """A project's kernels, and the compiled code that their records keep."""

    @property
    def kernels(self) -> Mapping[str, Kernel]: ...

    def code_of(self, record: Record) -> list[Binary]: ...


class Page(Protocol):
    """The page on which a panel is being written."""

    @property
    def code(self) -> Code: ...

    @property
    def is_html(self) -> bool: ...

    def hides(self, kernel: Kernel) -> bool:
        """Whether the site leaves out this kernel's code, so that a panel must not show it."""

    def lexer(self, kernel: Kernel) -> Lexer: ...

    def render(self, template: str, values: Mapping[str, object]) -> str:
        """Render a file from any ``templates`` folder of an output or an instrument."""

    def publish(self, name: str, html: str) -> str:
        """Offer HTML that the page loads on request. Return its address, or "" if it cannot."""

    def publish_picture(self, png: bytes) -> str:
        """Add a picture to the site, and return its address."""


class Shown(NamedTuple):
    """What a part adds to a panel. Text is escaped, unless `Page.render` made it."""

    #: A few words to put beside the verdict.
    note: str = ""
    body: str = ""
    #: This is folded away with the toolchain. A panel in plain text leaves it out.
    details: str = ""


class Part:
    #: Its key in a stored record.
    key: ClassVar[str]
    #: The type that `Record.sections` holds under that key: plain data, or dataclasses of it.
    #: This is None for a part that is a field of `Record` itself.
    stored: ClassVar[Any] = None
    #: What a stored record has under the key if it lacks the section.
    absent: ClassVar[object] = None
    #: The styles and scripts in its ``static`` folder. A page loads them if it has an element of
    #: the class ``tiledoc-KEY``.
    files: ClassVar[Sequence[str]] = ()

    def show(self, page: Page, run: Run, record: Record) -> Shown:
        return Shown()
