"""Code blocks whose lines know their place in a kernel."""

from __future__ import annotations

import re
import textwrap
from collections.abc import Iterator, Sequence
from itertools import accumulate, groupby
from typing import TYPE_CHECKING, Self

from docutils import nodes

from tiledoc import languages
from tiledoc.model.kernel import Kernel
from tiledoc.sphinx.build.domain import register_node
from tiledoc.sphinx.kernels.highlighting import own_lexer

if TYPE_CHECKING:
    from sphinx.application import Sphinx
    from sphinx.util.docutils import SphinxDirective
    from sphinx.writers.html5 import HTML5Translator

#: In LaTeX, a block has at most this many rows, and a line is taken to wrap at this width.
_TEX_ROWS, _TEX_COLUMNS = 600, 60


class kernel_code(nodes.literal_block):
    """A kernel's code. ``lines`` has each shown line's number in the kernel, or 0 for a gap."""

    kernel: Kernel

    def copy(self) -> Self:
        twin = super().copy()
        twin.kernel = self.kernel
        return twin


def code_block(
    kernel: Kernel, lines: Sequence[int], *, linenos: bool = False, emphasize: Sequence[int] = ()
) -> kernel_code:
    """Make a block of the chosen lines of a kernel. ``emphasize`` counts among them, from 1."""
    source = kernel.source.lines
    numbers: list[int] = []
    for line in lines:
        numbers += [0, line] if numbers and line > numbers[-1] + 1 else [line]
    texts = textwrap.dedent("\n".join(source[n - 1] if n else "" for n in numbers)).split("\n")
    language = languages.get(kernel.language)
    gap = f"{language.syntax.comment} ..."
    text = "\n".join(text if n else gap for n, text in zip(numbers, texts, strict=True))
    highlighted = [numbers.index(lines[position - 1]) + 1 for position in emphasize]
    node = kernel_code(text, text, language=own_lexer(language.lexer), force=True, linenos=linenos)
    node.attributes.update(
        kernel=kernel.name, lines=numbers, highlight_args={"hl_lines": highlighted}
    )
    node.kernel = kernel
    node.source, node.line = kernel.location
    return node


def captioned(directive: SphinxDirective, block: nodes.literal_block) -> nodes.Element:
    """Put the directive's ``:caption:`` above a block, as Sphinx's own code blocks do."""
    if "caption" not in directive.options:
        return block
    inline, _ = directive.parse_inline(directive.options["caption"], lineno=directive.lineno)
    caption = nodes.caption(directive.options["caption"], "", *inline)
    directive.set_source_info(caption)
    return nodes.container(
        "", caption, block, literal_block=True, classes=["literal-block-wrapper"]
    )


def _visit_html(self: HTML5Translator, node: kernel_code) -> None:
    html = self.highlighter.highlight_block(
        node.rawsource,
        node["language"],
        opts={"stripnl": False},
        force=True,
        linespans="line",
        hl_lines=node["highlight_args"]["hl_lines"],
    )
    width = len(str(max(node["lines"])))

    def open_line(match: re.Match[str]) -> str:
        number = node["lines"][int(match[1]) - 1]
        margin = f'<span class="linenos">{number or "":>{width}}</span>' if node["linenos"] else ""
        return (f'<span data-line="{number}">' if number else "<span>") + margin

    html = re.sub(r'<span id="line-(\d+)">', open_line, html)
    page, events = self.builder.current_docname, self.builder.events
    html = events.emit_firstresult("tiledoc-code-html", page, node.kernel, html) or html
    classes = f"highlight-{node['language'].removeprefix('tiledoc:')} notranslate"
    self.body.append(self.starttag(node, "div", suffix="", CLASS=classes) + html + "</div>\n")
    raise nodes.SkipNode


def _is_ours(node: nodes.Element | None) -> bool:
    while node is not None:
        if any(name.startswith("tiledoc") for name in (node.tagname, *node["classes"])):
            return True
        node = node.parent
    return False


def _pieces(block: nodes.literal_block) -> Iterator[nodes.literal_block]:
    lines = block.rawsource.split("\n")
    arguments: dict[str, list[int]] = block.get("highlight_args", {})
    rows = accumulate(1 + len(line) // _TEX_COLUMNS for line in lines)
    start = 0
    for _, group in groupby(rows, key=lambda row: row // _TEX_ROWS):
        end = start + len(list(group))
        text = "\n".join(lines[start:end])
        piece = nodes.literal_block(text, text, **block.attributes)
        piece["ids"] = [] if start else block["ids"]
        emphasized = [n - start for n in arguments.get("hl_lines", ()) if start < n <= end]
        piece["highlight_args"] = {"hl_lines": emphasized, "linenostart": start + 1}
        yield piece
        start = end


def _split_for_tex(app: Sphinx, doctree: nodes.document, docname: str) -> None:
    """Split our long blocks. TeX sets each in one box, and stops if that is over 5.7 m high."""
    if app.builder.format != "latex":
        return
    for block in list(doctree.findall(nodes.literal_block)):
        if _is_ours(block) and len(pieces := list(_pieces(block))) > 1:
            holder = block.parent
            holder.replace(block, pieces[0])
            # A captioned block's container holds just one block.
            last = holder if holder.next_node(nodes.caption) is holder[0] else pieces[0]
            last.parent.insert(last.parent.index(last) + 1, pieces[1:])


def setup(app: Sphinx) -> None:
    app.add_event("tiledoc-code-html")
    app.connect("doctree-resolved", _split_for_tex, priority=900)
    register_node(app, kernel_code, html=(_visit_html, None))
