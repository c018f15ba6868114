"""Doxygen's markup within reST, which libraries keep from before they moved to Sphinx."""

from __future__ import annotations

import re

from docutils import nodes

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


def without_command(line: str) -> str:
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


def convert_inline_markup(piece: nodes.Element) -> None:
    for text in list(piece.findall(nodes.Text)):
        if isinstance(text.parent, nodes.paragraph) and _INLINE.search(text):
            # Equal texts compare equal, so the place has to be found by identity.
            at = next(n for n, child in enumerate(text.parent.children) if child is text)
            text.parent[at : at + 1] = _converted(str(text))
