"""Parses the reST in a header's comments, as part of the page that shows it."""

from __future__ import annotations

import os
import re
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from docutils import nodes
from docutils.statemachine import StringList
from sphinx.util.docutils import SphinxDirective

from tiledoc.model.diagnostics import Diagnostic, Location
from tiledoc.model.source import locate
from tiledoc.sphinx.build import store
from tiledoc.sphinx.build.directive import OWN_FOLDERS, Directive
from tiledoc.sphinx.build.domain import domain_name
from tiledoc.sphinx.headers.configuration import docname_of, reference_of

if TYPE_CHECKING:
    from sphinx.application import Sphinx
    from sphinx.environment import BuildEnvironment

    from tiledoc.headers.sections import Embedded

#: Doxygen's markup within reST, which libraries keep from before they moved to Sphinx.
_INLINE = re.compile(
    r"<(?P<tag>sub|sup|em|b|tt)>(?P<inner>.+?)</(?P=tag)>"
    r"|\[(?P<title>[^\[\]]+)\]\((?P<address>(?:https?://|\.\.?/)[^\s()]+)\)"
    r"|(?<![\w@])@[pc] (?P<word>\w+)",
    re.DOTALL,
)
_NODES = {
    "sub": nodes.subscript,
    "sup": nodes.superscript,
    "em": nodes.emphasis,
    "b": nodes.strong,
    "tt": nodes.literal,
}
_COMMAND = re.compile(r"[\\@](?:endcode|par)\b[ ]*(.*)")
_NAMES_FILE = re.compile(
    r"(?P<start>\s*\.\. (?P<substitution>\|[^|]+\| )?)"
    r"(?P<directive>image|figure|literalinclude|include):: +(?P<path>(?!\w+:|<|/)\S.*)"
)


def _without_command(line: str) -> str:
    """A line that starts with ``@par`` or a stray ``@endcode`` keeps only its words."""
    command = _COMMAND.fullmatch(line)
    return line if not command else command[1] and f"**{command[1]}**"


def _converted(text: str) -> list[nodes.Node]:
    found: list[nodes.Node] = []
    done = 0
    for match in _INLINE.finditer(text):
        found.append(nodes.Text(text[done : match.start()]))
        if match["tag"]:
            found.append(_NODES[match["tag"]]("", "", *_converted(match["inner"])))
        elif match["word"]:
            found.append(nodes.literal("", match["word"]))
        else:
            title = _converted(match["title"])
            found.append(nodes.reference("", "", *title, refuri=match["address"]))
        done = match.end()
    return [*found, nodes.Text(text[done:])]


def _convert_inline_markup(piece: nodes.Element) -> None:
    for text in list(piece.findall(nodes.Text)):
        if isinstance(text.parent, nodes.paragraph) and _INLINE.search(text):
            # Equal texts compare equal, so the place has to be found by identity.
            at = next(n for n, child in enumerate(text.parent.children) if child is text)
            text.parent[at : at + 1] = _converted(str(text))


class comment_rst(nodes.General, nodes.Element):
    """One parsed piece. ``mark`` is its placeholder, without the control characters."""


class AbsentFile(Directive):
    """Takes the place of a directive whose file does not exist, and says so on the page."""

    def run(self) -> list[nodes.Node]:
        name = nodes.literal("", self.argument.rpartition("/")[2])
        note = nodes.paragraph("", "The file ", name, classes=["tiledoc-note"])
        note += nodes.Text(" belongs here, but was not found.")
        return [note, *self.parse_content_to_nodes()]


class CommentDirective(SphinxDirective):
    """Holds one piece while the page is parsed. Its titles head parts of an entry, not sections."""

    has_content = True
    required_arguments = 1

    def run(self) -> list[nodes.Node]:
        reference = reference_of(self.env)
        assert reference
        header = Path(self.get_source_info()[0] or "")
        self.env.current_document[OWN_FOLDERS] = header.parent, *reference.settings.roots
        piece = comment_rst("", mark=self.arguments[0])
        piece += self.parse_content_to_nodes(allow_section_headings=True)
        for section in reversed(list(piece.findall(nodes.section))):
            title, *content = section.children
            rubric = nodes.rubric("", "", *title.children, ids=section["ids"])
            rubric["names"], rubric.source, rubric.line = section["names"], title.source, title.line
            self.state.document.ids.update(dict.fromkeys(section["ids"], rubric))
            section.parent.replace(section, [rubric, *content])
        _convert_inline_markup(piece)
        return [piece]


def _folders(env: BuildEnvironment, origin: Location) -> tuple[Path, ...]:
    """Return where to look for a file. Breathe looks beside the page, so that is tried too."""
    source = Path(env.srcdir)
    return Path(origin.path).parent, source / docname_of(env, ""), source


def _with_file_found(env: BuildEnvironment, line: str, origin: Location) -> str:
    if not (use := _NAMES_FILE.fullmatch(line)):
        return line
    folders = _folders(env, origin)
    found = locate(use["path"], folders)
    if not found and not use["substitution"] and "*" not in use["path"]:
        searched = ", ".join(os.path.relpath(folder, env.srcdir) + "/" for folder in folders)
        problem = f'no file "{use["path"]}" for this {use["directive"]}; looked in {searched}'
        store.collect(env, Diagnostic(origin, "absent-file", problem))
        store.collect(env, Sought(use["path"], folders, None))
        return f"{use['start']}{domain_name(env, 'header')}:absent:: {use['path']}"
    store.collect(env, Sought(use["path"], folders, found))
    path = Path(os.path.relpath(found or folders[0] / use["path"], env.srcdir)).as_posix()
    return f"{line[: use.start('path')]}/{path}"


class Sought(NamedTuple):
    """A file that a comment names. Its page is read again if a search would find another file."""

    name: str
    folders: tuple[Path, ...]
    found: Path | None


def _lines(env: BuildEnvironment, mark: str, piece: Embedded) -> Iterator[tuple[str, Location]]:
    yield f".. {domain_name(env, 'header')}:comment:: {mark[1:-1]}", piece.origins[0]
    yield "", piece.origins[0]
    for line, origin in zip(piece.text.split("\n"), piece.origins, strict=True):
        line = _with_file_found(env, _without_command(line.rstrip()), origin)
        yield f"   {line}".rstrip(), origin
    yield "", piece.origins[-1]


def as_document(env: BuildEnvironment, pieces: dict[str, Embedded]) -> StringList:
    """Join all of a page's reST into one text, in which each line keeps its place in its header."""
    text = StringList()
    for mark, piece in pieces.items():
        for line, origin in _lines(env, mark, piece):
            text.append(line, origin.path, origin.line - 1)
    return text


def _pages_with_other_files(app: Sphinx, env: BuildEnvironment, *changes: set[str]) -> list[str]:
    sought = store.collected(env, Sought)
    return [page for page, (name, folders, found) in sought if locate(name, folders) != found]


def setup(app: Sphinx) -> None:
    app.connect("env-get-outdated", _pages_with_other_files)
