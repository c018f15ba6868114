"""``kernel-excerpt`` and ``kernel-diff``. Their kernels may be on any page, so both are filled in
at write time."""

from __future__ import annotations

import re
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING, Any, ClassVar, NamedTuple

from docutils import nodes

from tiledoc import languages
from tiledoc.model.diagnostics import InputError, Location, suggest
from tiledoc.model.kernel import Kernel
from tiledoc.model.source import Source, check_name
from tiledoc.sphinx.build import store
from tiledoc.sphinx.build.directive import Directive, flag, text
from tiledoc.sphinx.build.domain import register, register_node
from tiledoc.sphinx.build.hooks import depends
from tiledoc.sphinx.build.watching import find_and_watch
from tiledoc.sphinx.instructions import entries_digest
from tiledoc.sphinx.kernels.code import captioned, code_block
from tiledoc.sphinx.kernels.highlighting import own_lexer
from tiledoc.sphinx.kernels.listings import Quoted, has_listings
from tiledoc.sphinx.pages import add_files_where_used, is_website

if TYPE_CHECKING:
    from sphinx.application import Sphinx
    from sphinx.writers.html5 import HTML5Translator

    from tiledoc.listings.comparing import Row
    from tiledoc.project.results import Results

_SIDES = ("old", "new")
#: The marks of the rows that are lines of the new kernel.
_IN_NEW = (" ", "+")
_CLASSES = {" ": "same", "+": "added", "-": "removed", "fold": "fold"}


class kernel_diff(nodes.literal_block):
    """A diff. Its text is plain, and the HTML writer colours it from ``kernels`` and ``rows``."""


class Excerpt(NamedTuple):
    """One source to quote, or two to compare. Each is a kernel's name, or a file as a kernel."""

    sources: tuple[str | Kernel, ...]
    parts: tuple[str, ...]
    context: int
    linenos: bool
    location: Location

    def block(self, results: Results) -> nodes.literal_block:
        from tiledoc.listings.comparing import compare, pick

        kernels = [_kernel(source, results) for source in self.sources]
        if len(kernels) == 1:
            return code_block(kernels[0], pick(kernels[0], self.parts), linenos=self.linenos)
        old, new = kernels
        rows = compare(old, new, self.parts, self.context)
        plain = "\n".join(_row_text(row, old.source.lines, new.source.lines) for row in rows)
        block = kernel_diff(plain, plain, language="diff", force=True, kernels=kernels, rows=rows)
        block["lines"] = [row.line for row in rows if row.mark in _IN_NEW]
        return block

    def quoted(self, app: Sphinx, results: Results, page: str) -> Quoted | None:
        """Find the kernel whose listings it offers. For a file, that is the nearest on its page."""
        source = _kernel(self.sources[-1], results)
        if not is_website(app):
            return None
        if isinstance(self.sources[-1], str):
            return Quoted(source) if has_listings(app, source) else None
        names = (kernel.name for home, kernel in store.collected(app.env, Kernel) if home == page)
        listed = [k for name in names if has_listings(app, k := results.kernels[name])]
        path = Path(source.source.path)
        for kernel in sorted(listed, key=lambda k: abs(k.location.line - self.location.line)):
            if kernel.source == source.source:
                return Quoted(kernel)
            with suppress(InputError):  # The kernel reports a header that cannot be read.
                headers = set(results.scanner.includes(kernel).values())
                if [header for header in headers if header.name == path.name] == [path]:
                    return Quoted(kernel, source)
        return None


def _kernel(source: str | Kernel, results: Results) -> Kernel:
    if isinstance(source, Kernel):
        return source
    if source not in results.kernels:
        raise InputError(f'no kernel is named "{source}"{suggest(source, results.kernels)}')
    return results.kernels[source]


def _row_text(row: Row, old: list[str], new: list[str]) -> str:
    if row.mark == "fold":
        return f"@@ {row.line} unchanged lines @@"
    return f"{row.mark} {(old if row.mark == '-' else new)[row.line - 1]}"


def _parts(value: str) -> tuple[str, ...]:
    return tuple(filter(None, map(str.strip, text(value).split("\n"))))


def _count(value: str) -> int:
    if not re.fullmatch(r"[0-9]{1,6}", value):
        raise InputError(f'expected a number of lines, 0 or more, not "{value}"')
    return int(value)


class ExcerptDirective(Directive):
    options_known: ClassVar[dict[str, Callable[[str], Any]]] = {
        "parts": _parts,
        "linenos": flag,
        **dict.fromkeys(("caption", "name"), text),
    }
    expects = "a kernel's name or a file"

    def names(self) -> list[str]:
        return [self.argument] if self.argument else []

    def build(self) -> list[nodes.Node]:
        if not (names := self.names()):
            raise InputError(f'{self.name} needs {self.expects}, but has "{self.argument}"')
        if self.content:
            raise InputError(f"{self.name} takes no body; list what to show under :parts:")
        excerpt = Excerpt(
            sources=tuple(map(self._source, names)),
            parts=self.options.get("parts", ()),
            context=self.options.get("context", 3),
            linenos=self.options.get("linenos", False),
            location=self.location,
        )
        store.collect(self.env, excerpt)
        block = captioned(self, nodes.literal_block(language="text", tiledoc_excerpt=excerpt))
        self.set_source_info(block)
        self.add_name(block)
        return [block]

    def _source(self, name: str) -> str | Kernel:
        if "." not in name:
            return check_name(name)
        path = find_and_watch(self.env, name, self.folders("tiledoc_kernel_path"))
        language = languages.for_file(Path(name)) or languages.DEFAULT
        return Kernel(name, language, Source.read(path), (), self.location, (path.parent,))


class DiffDirective(ExcerptDirective):
    options_known: ClassVar[dict[str, Callable[[str], Any]]] = {
        "parts": _parts,
        "context": _count,
        **dict.fromkeys(("caption", "name"), text),
    }
    expects = "two kernels or files, the old one first"

    def names(self) -> list[str]:
        names = self.argument.replace(",", " ").split()
        return names if len(names) == 2 else []


def _verify(app: Sphinx, results: Results) -> None:
    for page, excerpt in store.collected(app.env, Excerpt):
        try:
            block = excerpt.block(results)
            depends(app, page, f"{block.rawsource} {block.get('lines')}")
            if quoted := excerpt.quoted(app, results, page):
                code = [
                    results.code_digest(k.name) for k in results.compiled_as(quoted.kernel.name)
                ]
                depends(app, page, f"{quoted.kernel.show} {code} {entries_digest(app.env)}")
        except InputError as error:
            depends(app, page, str(error))
            store.warn([error.diagnostic("excerpt", excerpt.location)])


def _fill(app: Sphinx, doctree: nodes.document, docname: str) -> None:
    for node in list(doctree.findall(nodes.literal_block)):
        if excerpt := node.attributes.pop("tiledoc_excerpt", None):
            try:
                block = excerpt.block(results := store.results(app.env))
                if quoted := excerpt.quoted(app, results, docname):
                    block["tiledoc_quoted"] = quoted
                node.replace_self(block)
            except InputError as error:  # `_verify` has reported it.
                node.rawsource = f"Not shown: {error}"
                node += nodes.Text(node.rawsource)


def _visit_html(self: HTML5Translator, node: kernel_diff) -> None:
    def coloured(kernel: Kernel) -> list[str]:
        """Highlight the whole source, because a line alone may be in the middle of a comment."""
        lexer = own_lexer(languages.get(kernel.language).lexer)
        html = self.highlighter.highlight_block(kernel.source.text, lexer, force=True, nowrap=True)
        return html.split("\n")

    def numbered(row: Row) -> str:
        return f' data-row="{row.line}"' if row.mark in _IN_NEW else ""

    # Each kernel's names are linked in a pass of its own, in which only its lines are numbered.
    old, new = (
        [f'<span data-{side}="{n}">{line}</span>' for n, line in enumerate(coloured(kernel), 1)]
        for side, kernel in zip(_SIDES, node["kernels"], strict=True)
    )
    rows = "".join(
        f'<span class="tiledoc-{_CLASSES[row.mark]}"{numbered(row)}>'
        f"{_row_text(row, old, new)}\n</span>"
        for row in node["rows"]
    )
    html = f'<div class="highlight"><pre>{rows}</pre></div>'
    page, events = self.builder.current_docname, self.builder.events
    for side, kernel in zip(_SIDES, node["kernels"], strict=True):
        html = html.replace(f"<span data-{side}=", "<span data-line=")
        html = events.emit_firstresult("tiledoc-code-html", page, kernel, html) or html
        html = re.sub(r'<span data-line="\d+">', "<span>", html)
    # A listing's script finds the new kernel's lines by these numbers.
    html = re.sub(r'(<span class="tiledoc-\w+") data-row=', r"\1 data-line=", html)
    opening = self.starttag(node, "div", suffix="", CLASS="highlight-diff tiledoc-diff notranslate")
    self.body.append(f"{opening}{html}</div>\n")
    raise nodes.SkipNode


def setup(app: Sphinx) -> None:
    register(app, "kernel-excerpt", ExcerptDirective)
    register(app, "kernel-diff", DiffDirective)
    register_node(app, kernel_diff, html=(_visit_html, None))
    app.connect("tiledoc-results", _verify)
    # This must run before the transforms that work on code blocks.
    app.connect("doctree-resolved", _fill, priority=400)
    add_files_where_used(app, "tiledoc-diff", "diff.css")
