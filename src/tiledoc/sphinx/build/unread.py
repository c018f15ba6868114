"""Notices directives that the parser dropped, so that a run cannot vanish without a trace.

The parser itself warns of these in a build. The commands report them too, since they would
otherwise take a dropped run for a deleted one.
"""

from __future__ import annotations

import re
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from docutils import nodes

from tiledoc.model.diagnostics import Diagnostic, Location
from tiledoc.sphinx.build import store

if TYPE_CHECKING:
    from sphinx.application import Sphinx

#: The first line of a kernel or a run, however it is mistyped: ``kernel_run:``, ``..kernel-run::``.
_OPENER = re.compile(
    r"(?im)^[ .]*(tiledoc:)?kernel([-_ ]?runs? ?:|::)|\{(tiledoc:)?kernel(-run)?\}"
)
#: The directive that a message names. By now its quotation marks may be those of any language.
_DIRECTIVE = re.compile(r"(?i)directive(?: type)?:? \W+([\w:-]+)|([\w:-]+)\W+ directive")


class Unread(NamedTuple):
    problem: Diagnostic


def _find(doctree: nodes.document, ours: list[str]) -> Iterator[Unread]:
    for node in doctree.findall(nodes.system_message):
        path = node.get("source") or node.source or doctree["source"]
        place = Location(str(Path(path).absolute()), node.get("line") or node.line or 1)
        said = " ".join(node[0].astext().split()) if node.children else ""
        named = _DIRECTIVE.search(said)
        if (named and _could_hold_ours(named[1] or named[2], ours)) or any(
            _OPENER.search(block.astext()) for block in node.findall(nodes.literal_block)
        ):
            yield Unread(Diagnostic(place, "directive", f"this cannot be read: {said}"))


def _could_hold_ours(directive: str, ours: list[str]) -> bool:
    from difflib import get_close_matches

    name = directive.lower().removeprefix("tiledoc:")
    return name == "include" or bool(get_close_matches(name, ours, cutoff=0.8))


def _note(app: Sphinx, doctree: nodes.document) -> None:
    for unread in _find(doctree, list(app.registry.domain_directives["tiledoc"])):
        store.collect(app.env, unread)
        # The parser warns only while it reads, so -W must make it read again. A site with no
        # records has no result to lose, and may not use tiledoc at all.
        if (store.root_of(app.env) / app.config.tiledoc_records).is_dir():
            app.env.note_reread()


def setup(app: Sphinx) -> None:
    app.connect("doctree-read", _note)
