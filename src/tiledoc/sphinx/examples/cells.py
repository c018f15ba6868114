"""The cells of code on an example's page, with the listings and the output under each."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence

from docutils import nodes
from sphinx.application import Sphinx

from tiledoc.examples.document import Code, Document, Line, Program, trimmed
from tiledoc.examples.notebook import is_notebook
from tiledoc.model.binary import Binary
from tiledoc.model.kernel import Kernel
from tiledoc.model.phrases import gettext
from tiledoc.model.record import Record
from tiledoc.model.run import Run
from tiledoc.model.text import CELLS
from tiledoc.outputs.cells import Piece, by_cell
from tiledoc.outputs.plots import Plot
from tiledoc.sphinx import pages
from tiledoc.sphinx.build import store
from tiledoc.sphinx.build.domain import register_node
from tiledoc.sphinx.kernels.code import kernel_code
from tiledoc.sphinx.kernels.listings import PageListings, Quoted
from tiledoc.sphinx.runs.panel import PanelPage, run_panel


class cell_output(nodes.General, nodes.Element):
    """Stands for what a cell produced, until results exist."""


def verdict(run: Run | None, *, has_code: bool) -> list[nodes.Element]:
    if not run:
        said = gettext("The code on this page was not run.")
        return [pages.note(said)] if has_code else []
    ids = [f"run-{run.name}", *(f"kernel-{name}" for name in run.kernels)]
    panel = run_panel(run=run.name, location=run.location)
    return [nodes.container("", panel, classes=["tiledoc-run"], ids=ids)]


def cell_nodes(
    document: Document, program: Program, run: Run | None, kernel: Kernel | None, *, linenos: bool
) -> Iterator[list[nodes.Element]]:
    """Give the nodes of each cell of code."""
    executed = 0
    for cell, places in zip(document.code, program.places, strict=True):
        # A script's lines keep their numbers in the file. A notebook's count within each cell.
        first = 1 if is_notebook(document.path) else cell.lines[0].number
        numbered = (Line(first + n, line.text) for n, line in enumerate(cell.lines))
        shown = trimmed([line for line in numbered if line.number - first not in cell.hidden])
        made: list[nodes.Element] = []
        if shown:
            made.append(_code(cell, shown, kernel, linenos=linenos))
            made[0]["tiledoc_lines"] = {p: first + n for n, p in enumerate(places) if p}
        if shown and run and cell.skips:
            said = gettext("This cell's shell commands and requests for help were not executed.")
            made.append(pages.note(said if any(places) else gettext("This cell was not executed.")))
        if run and any(places):
            made.append(cell_output(cell=executed, hidden=cell.hides_output))
            executed += 1
        container = nodes.container("", *made, classes=["tiledoc-cell"])
        container["tiledoc_example"] = run and (run.name, run.location)
        yield [container] if made else []


def _code(
    cell: Code, lines: Sequence[Line], kernel: Kernel | None, *, linenos: bool
) -> nodes.container:
    text = "\n".join(line.text.rstrip() for line in lines)
    block: nodes.literal_block
    if kernel and cell.lexer == "python":
        block = kernel_code(text, text, kernel=kernel.name, lines=[line.number for line in lines])
        block.kernel = kernel
    else:
        block = nodes.literal_block(text, text)
    arguments = {"hl_lines": [], "linenostart": lines[0].number}
    block.attributes.update(language=cell.lexer, force=True, linenos=linenos)
    block["highlight_args"] = arguments
    return nodes.container("", block, classes=["tiledoc-kernel"])


def shown_record(app: Sphinx, name: str) -> Record | None:
    """Return the record whose output a page shows: that of a failure, or of the newest GPU."""
    known = store.results(app.env)
    current = known.statuses[known.runs_of(name)[0].name].current[::-1]
    return min(current, key=lambda record: record.state != "failed", default=None)


def _failed_cell(run: Run, record: Record) -> int | None:
    """Return the cell in which a run failed. That is the first whose end it did not reach."""
    reached = len(record.sections.get(CELLS) or [[]]) - 1
    return reached if record.failure and reached < len(run.cells) else None


def _output(page: PanelPage, pieces: Sequence[Piece]) -> Iterator[nodes.Element]:
    for piece in pieces:
        match piece:
            case str() if page.is_html:
                yield pages.render("text.html", text=piece)
            case (output, item) if page.is_html:
                yield nodes.raw("", str(output.html(page, item)), format="html")
            case (_, Plot() as plot) if page.app.builder.format == "latex":
                path = page.publish_picture(plot.png)
                yield nodes.image(uri=path, alt=plot.text, candidates={"?": path})
            case _:
                text = piece if isinstance(piece, str) else piece[1].text
                yield nodes.literal_block(text, text, language="text")


def _failure(run: Run, record: Record, cell: int) -> Iterator[nodes.Element]:
    assert record.failure
    text = "\n".join(filter(None, [record.failure.message, record.failure.picture]))
    path, line = run.source.at(record.failure.line)
    said = gettext("This cell failed.")
    if record.failure.line and not is_notebook(path):
        said = gettext("This cell failed, at line %(line)s of the file.") % {"line": line}
    if cell + 1 < len(run.cells):
        said += " " + gettext("The cells below it were not executed.")
    parts = nodes.paragraph(text=said), nodes.literal_block(text, text, language="text")
    yield nodes.container("", *parts, classes=["tiledoc-failure", f"tiledoc-{record.state}"])


def _home(binary: Binary, kernel: Kernel, cells: Sequence[Mapping[int, int]]) -> int | None:
    """Find the cell that defines a binary's function. ``cells`` has the kernel's lines of each."""
    from tiledoc.listings.generated import ptx_lines, sass_lines

    names = "|".join(re.escape(entry.name) for entry in binary.entries)
    definition, text = re.compile(rf"\b(def|void)\s+({names})\s*\("), kernel.source.lines
    found = [n for n, own in enumerate(cells) if any(definition.search(text[i - 1]) for i in own)]
    if len(found) > 1:  # A later cell may define the function again.
        lines = ptx_lines(binary) if binary.ptx else sass_lines(binary)
        origins = Counter(line.origins[-1] for line in lines if line.origins)
        found.sort(key=lambda n: sum(origins[line] for line in cells[n]))
    if not found and not binary.toolchain:  # A library generated it, so no cell defines it.
        return len(cells) - 1
    return found[-1] if found else None


def _add_listings(app: Sphinx, docname: str, kernel: Kernel, code: list[nodes.container]) -> None:
    """Give each cell the listings of the functions that it defines, if the run launched them."""
    numbers: list[dict[int, int]] = [container["tiledoc_lines"] for container in code]
    launched = store.results(app.env).binaries(kernel.name)
    homes = [_home(binary, kernel, numbers) for binary in launched]
    for cell in sorted({home for home in homes if home is not None}):
        own = tuple(number for number, home in enumerate(homes) if home == cell)
        quoted = Quoted(kernel, chosen=own, numbers=tuple(numbers[cell].items()))
        code[cell] += PageListings(app, docname).under_kernel(quoted)


def _fill(app: Sphinx, doctree: nodes.document, docname: str) -> None:
    examples: dict[tuple[str, object], list[nodes.container]] = {}
    for container in doctree.findall(nodes.container):
        if example := container.get("tiledoc_example"):
            examples.setdefault(example, []).append(container)
    for (name, location), cells in examples.items():
        known = store.results(app.env)
        run = known.runs_of(name)[0]
        # A second example of the same name was not executed, as its panel says.
        record = shown_record(app, name) if run.location == location else None
        produced = by_cell(record) if record else {}
        page = PanelPage(app, docname, known, app.builder.format == "html")
        for node in [node for cell in cells for node in cell.findall(cell_output)]:
            made = [] if node["hidden"] else list(_output(page, produced.get(node["cell"], ())))
            if record and node["cell"] == _failed_cell(run, record):
                made += _failure(run, record, node["cell"])
            shown = nodes.container("", *made, classes=["tiledoc-produced"])
            node.replace_self([shown] if made else [])
        code = [c for cell in cells for c in cell.findall(nodes.container) if "tiledoc_lines" in c]
        if record and run.kernels and known.kernels[name].is_script:
            _add_listings(app, docname, known.kernels[name], code)


def setup(app: Sphinx) -> None:
    register_node(app, cell_output)
    app.connect("doctree-resolved", _fill)
    pages.add_files_where_used(app, "tiledoc-cell|tiledoc-examples", "examples.css")
