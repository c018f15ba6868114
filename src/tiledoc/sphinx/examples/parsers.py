"""Parses an example's prose as one text, in which a comment holds the place of each other part."""

from __future__ import annotations

import os
import posixpath
import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import Any
from urllib.parse import unquote

from docutils import nodes
from docutils.statemachine import StringList
from sphinx import addnodes
from sphinx.application import Sphinx
from sphinx.config import Config
from sphinx.environment import BuildEnvironment
from sphinx.parsers import RSTParser

from tiledoc import patches
from tiledoc.examples.document import Document, Line, Prose, program_of
from tiledoc.examples.gallery import Example, Gallery, read
from tiledoc.model.diagnostics import InputError, Location
from tiledoc.model.packages import how_to_install
from tiledoc.model.source import read_text
from tiledoc.sphinx.build import store
from tiledoc.sphinx.build.watching import watch
from tiledoc.sphinx.examples import blocks, cells, downloads, index
from tiledoc.sphinx.examples.documents import FORMATS, pages_of

#: Prose, or the nodes that stand between prose.
Part = Prose | list[nodes.Element]
_PLACE = "tiledoc-part-"
_TITLES = {
    "rst": re.compile(r"(?m)^(([!-/:-@\[-`{-~])\2{2,}\n.*|\S.*)\n([!-/:-@\[-`{-~])\3{2,}$"),
    "md": re.compile(r"(?m)^#{1,6} +\S|^\S.*\n(===+|---+)$"),
}
_FENCE = re.compile(r" {0,3}(`{3,}(?=[^`]*$)|~{3,})(.*)")
_INCLUDE = re.compile(r"^(\s*(?:\.\. +(?:literal)?include::|`+\{(?:literal)?include\}) +)(.*\S)")
#: The nodes that name a file, with the attribute that does.
_FILE_ATTRIBUTES = {"image": "uri", "download_reference": "reftarget"}
#: What Jupyter's Markdown has beyond CommonMark.
_JUPYTER = {"amsmath", "dollarmath", "html_image"}


def _label_name(docname: str, ending: str = "") -> str:
    """Return the label that sphinx-gallery gives a page, without its prefix."""
    return f"{docname.replace('/', '_')}{ending}"


def _example_parts(env: BuildEnvironment, example: Example, document: Document) -> list[Part]:
    options, program = blocks.options_of(env, example), program_of(document)
    run = kernel = None
    if program.cells and options.get("execute", True):
        problems = [cell.problem for cell in document.code if cell.problem]
        for problem in problems:
            store.collect(env, problem.diagnostic("example", Location(document.path, 1)))
        if not problems:
            run, kernel = blocks.collect_blocks(env, example, program, options)
    linenos = bool(options.get("linenos", document.settings.get("line_numbers")))
    code = cells.cell_nodes(document, program, run, kernel, linenos=linenos)
    parts: list[Part] = [c if isinstance(c, Prose) else next(code) for c in document.cells]
    # The verdict comes after the introduction, so that a reader knows it before any result.
    titled = _title_place(parts, document.markup)
    opening = titled[0] + 1 if titled else int(bool(parts) and isinstance(parts[0], Prose))
    parts.insert(opening, cells.verdict(run, has_code=bool(program.cells)))
    label = f"sphx_glr_download_{_label_name(example.docname, example.path.suffix)}"
    parts.append(Prose(_unnumbered(*_label(label, document.markup))))
    parts.append([downloads.offer(env, document, run)])
    index.note_example(env, document, run)
    return parts


def _title_place(parts: Sequence[Part], markup: str) -> tuple[int, int] | None:
    """Find the part that has the page's title, and the title's position among its lines."""
    for number, part in enumerate(parts):
        lines = part.lines if isinstance(part, Prose) else ()
        fences = _open_fences(lines, markup)
        text = "\n".join("" if fence else x.text for x, fence in zip(lines, fences, strict=True))
        if found := _TITLES[markup].search(text):
            # Past the first part, a heading is a section's, unless Markdown gives it the top level.
            is_title = not number or (markup == "md" and found[0].startswith("# "))
            return (number, text.count("\n", 0, found.start())) if is_title else None
    return None


def _text(parts: Sequence[Part], markup: str, title: str, label: str) -> list[Line]:
    """Join the parts. The title gets the label, and a text that has no title is given one."""
    place = _title_place(parts, markup)
    target = _unnumbered("", *_label(label, markup)) if label else []
    lines = [] if place else [*target, *_unnumbered(*_heading(title, markup))]
    for number, part in enumerate(parts):
        if isinstance(part, Prose):
            own = list(part.lines)
            if place and place[0] == number:
                own[place[1] : place[1]] = target
            # In Jupyter, a code block that is left open ends with its cell.
            lines += [*own, *_unnumbered(*_open_fences(own, markup)[-1:], "")]
        else:
            lines += _unnumbered(f"{'%' if markup == 'md' else '..'} {_PLACE}{number}", "")
    return lines


def _unnumbered(*texts: str) -> list[Line]:
    return [Line(0, text) for text in texts]


def _label(name: str, markup: str) -> list[str]:
    return [f".. _`{name}`:" if markup == "rst" else f"({name})=", ""]


def _heading(title: str, markup: str) -> list[str]:
    escaped = re.sub(r"([_*`|\[<$])", r"\\\1", title)
    rule = "<" * 2 * len(escaped)  # The file's own sections are unlikely to have this style.
    return [f"# {escaped}", ""] if markup == "md" else [rule, escaped, rule, ""]


def _open_fences(lines: Sequence[Line], markup: str) -> list[str]:
    """For each line, give the fence of the Markdown code block that is open after it, or ""."""
    opened, found = "", []
    for line in lines:
        if markup == "md" and (fence := _FENCE.fullmatch(line.text)):
            closes = opened and fence[1].startswith(opened) and not fence[2].strip()
            opened = "" if closes else opened or fence[1]
        found.append(opened)
    return found


class _Parser(RSTParser):
    supported = (FORMATS["rst"],)

    def parse(self, inputstring: Any, document: nodes.document) -> None:
        env: BuildEnvironment = document.settings.env
        if str(document["source"]).endswith("<translated>"):  # Sphinx parses a translation too.
            self._parse([Line(*pair) for pair in enumerate(inputstring.split("\n"), 1)], document)
            return
        page = pages_of(env)[env.docname]
        path = page.path
        watch(env, path)
        document["source"] = document.reporter.source = str(path)
        document.note_source(str(path), -1)
        # Until it has been read, a relative path starts at the folder where its page is.
        patches.add_document(env, env.docname, Path(f"{env.docname}{path.suffix}"))
        try:
            parts = self._parts(env, page)
        except InputError as error:
            store.collect(env, error.diagnostic("example", Location(str(path), 1)))
            parts = [[nodes.error("", nodes.paragraph(text=str(error)))]]
        if isinstance(page, Example):
            title, label = path.stem, _label_name(page.docname, path.suffix)
        else:
            title, label = (
                page.folder.name.capitalize(),
                _label_name(posixpath.dirname(page.docname)),
            )
            env.metadata[env.docname]["orphan"] = ""
        markup = page.markup if self._can_parse(env) else "rst"
        beside = partial(_beside, env, page.folder)
        lines = _text(parts, markup, title, label and f"sphx_glr_{label}")
        lines = [Line(n, _INCLUDE.sub(lambda m: m[1] + beside(m[2]), text)) for n, text in lines]
        self._parse(lines, document)
        for comment in list(document.findall(nodes.comment)):
            if found := re.match(rf"\s*{_PLACE}(\d+)", comment.astext()):
                comment.replace_self(list(parts[int(found[1])]))  # type: ignore[arg-type]
        for node in document.findall(nodes.Element):
            if key := _FILE_ATTRIBUTES.get(node.tagname):
                node[key] = beside(node[key])

    def _parts(self, env: BuildEnvironment, page: Example | Gallery) -> list[Part]:
        if not self._can_parse(env):
            problem = 'this is Markdown, so add "myst_parser" to the extensions in conf.py'
            raise InputError(f"{problem}; to install it, run {how_to_install('examples')}")
        if isinstance(page, Example):
            return _example_parts(env, page, read(page.path))
        lines = read_text(page.header).split("\n") if page.header else []
        return [Prose([Line(*pair) for pair in enumerate(lines, 1)]), index.nodes_of(page)]

    def _can_parse(self, env: BuildEnvironment) -> bool:
        return True

    def _parse(self, lines: Sequence[Line], document: nodes.document) -> None:
        width, source = document.settings.tab_width, document["source"]
        texts = [re.sub("[\v\f]", " ", line.text).expandtabs(width).rstrip() for line in lines]
        items = [(source, max(line.number - 1, 0)) for line in lines]
        super().parse(StringList(texts, items=items), document)


class _MarkdownParser(_Parser):
    supported = (FORMATS["md"],)

    def _can_parse(self, env: BuildEnvironment) -> bool:
        return hasattr(env, "myst_config")

    def _parse(self, lines: Sequence[Line], document: nodes.document) -> None:
        env = document.settings.env
        if not self._can_parse(env):
            super()._parse(lines, document)
            return
        from myst_parser.mdit_to_docutils.sphinx_ import SphinxRenderer
        from myst_parser.parsers.mdit import create_md_parser
        from myst_parser.parsers.sphinx_ import MystParser

        myst: Any = MystParser()
        own = set(myst.get_transforms()) - set(self.get_transforms())
        document.transformer.add_transforms(sorted(own, key=lambda each: each.__name__))
        site = env.myst_config
        config = site.copy(
            enable_extensions={*site.enable_extensions, *_JUPYTER},
            dmath_double_inline=True,
            # This hides the page from MathJax, and MyST exempts formulas only if the site asks.
            update_mathjax=site.update_mathjax and "dollarmath" in site.enable_extensions,
        )
        if not site.heading_anchors:  # Jupyter links to a heading by its words, joined by hyphens.
            config = config.copy(heading_anchors=6, heading_slug_func=_jupyter_anchor)
        parser = create_md_parser(config, SphinxRenderer)
        parser.options["document"] = document
        parser.render(_with_page_links(env, "\n".join(_in_place(lines))))
        # MyST makes a download of a link to a file only if that file is with the page.
        for link in list(document.findall(addnodes.pending_xref)):
            name, folder = link["reftarget"], pages_of(env)[env.docname].folder
            if link["reftype"] == "myst" and _beside(env, folder, name) != name:
                link.replace_self(addnodes.download_reference("", "", *link, reftarget=name))


def _jupyter_anchor(heading: str) -> str:
    return heading.replace(" ", "-")


def _in_place(lines: Sequence[Line]) -> Iterator[str]:
    """MyST counts lines itself, so blank ones move each cell to where it is in the file."""
    count, previous = 0, 0
    for number, text in lines:
        gap = max(number - count - 1, 0) if not previous else 0
        yield from [*[""] * gap, text]
        count, previous = count + gap + 1, number


def _with_page_links(env: BuildEnvironment, text: str) -> str:
    """Make a link to another example's file lead to its page."""

    def link(match: re.Match[str]) -> str:
        target = posixpath.join(posixpath.dirname(env.docname), unquote(match[1]))
        return f"]({match[1]})" if posixpath.normpath(target) in pages_of(env) else match[0]

    return re.sub(r"\]\(([^()\s#]+)\.(?:ipynb|py)(#[^()\s]*)?\)", link, text)


def _beside(env: BuildEnvironment, folder: Path, name: str) -> str:
    """Lead a file's name to the example's folder, if the file is there and not with the page."""
    with suppress(OSError, ValueError):  # The name may be a whole picture's data.
        beside, with_page = folder / unquote(name), Path(env.relfn2path(name)[1])
        if not name.startswith("/") and beside.is_file() and not with_page.is_file():
            watch(env, with_page)  # If it appears, it takes precedence.
            return f"/{Path(os.path.relpath(beside, env.srcdir)).as_posix()}"
    return name


def _add_parsers(app: Sphinx, config: Config) -> None:
    if config.tiledoc_examples:
        app.add_source_parser(_Parser)
        app.add_source_parser(_MarkdownParser)


def setup(app: Sphinx) -> None:
    app.connect("config-inited", _add_parsers)
