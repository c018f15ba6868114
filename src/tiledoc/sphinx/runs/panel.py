"""The result panel under a run, made at write time from this build's results."""

from __future__ import annotations

from collections.abc import Mapping
from functools import partial
from typing import TYPE_CHECKING, NamedTuple

from docutils import nodes
from markupsafe import Markup
from sphinx.highlighting import PygmentsBridge

from tiledoc import instruments, languages, outputs
from tiledoc.model.kernel import Kernel
from tiledoc.model.part import Shown
from tiledoc.model.phrases import gettext
from tiledoc.model.record import Record
from tiledoc.model.run import Run
from tiledoc.model.text import printable
from tiledoc.project.results import Results, Status
from tiledoc.sphinx import pages
from tiledoc.sphinx.build.domain import register_node
from tiledoc.sphinx.build.exclusion import has_excluded_code
from tiledoc.sphinx.build.hooks import depends
from tiledoc.sphinx.build.store import collected, results
from tiledoc.sphinx.kernels.highlighting import own_lexer

if TYPE_CHECKING:
    from pygments.lexer import Lexer
    from sphinx.application import Sphinx


class run_panel(nodes.General, nodes.Element):
    """Stands for a panel until results exist."""


def state_label(state: str) -> str:
    return {
        "passed": gettext("Passed"),
        "unchecked": gettext("Ran, unchecked"),
        "expected": gettext("Fails on purpose"),
        "failed": gettext("Failed"),
        "stale": gettext("Out of date"),
        "missing": gettext("Not run yet"),
        "compiled": gettext("Compiled, not run"),
        "not-run": gettext("Not run"),
    }[state]


def _tuned(record: Record) -> list[str]:
    """Write a sentence for each configuration that an autotuner chose."""
    sentences: dict[tuple[str, str], str] = {}
    for launch in (launch for launch in record.launches if launch.tuned):
        chosen = ", ".join(f"{name}={value}" for name, value in launch.tuned.items())
        values = {"entry": launch.entry, "chosen": chosen}
        sentence = gettext("Autotuning %(entry)s chose %(chosen)s")
        if array := next((argument for argument in launch.args if argument.shape), None):
            values |= {"array": array.name, "shape": " × ".join(map(str, array.shape or ()))}
            sentence = gettext("Autotuning %(entry)s where %(array)s is %(shape)s chose %(chosen)s")
        sentences.setdefault((launch.entry, chosen), sentence % values)
    return list(sentences.values())


class PanelPage(NamedTuple):
    """What outputs and instruments may ask of the page that is being written."""

    app: Sphinx
    docname: str
    code: Results
    is_html: bool

    def hides(self, kernel: Kernel) -> bool:
        return has_excluded_code(self.app.env, kernel)

    def lexer(self, kernel: Kernel) -> Lexer:
        name = own_lexer(languages.get(kernel.language).lexer)
        return PygmentsBridge().get_lexer(kernel.source.text, name, force=True)

    def render(self, template: str, values: Mapping[str, object]) -> str:
        return Markup(pages.templates().get_template(template).render(values))

    def publish(self, name: str, html: str) -> str:
        if not pages.is_website(self.app):
            return ""
        return pages.publish_listing(self.app, self.docname, name, html)

    def publish_picture(self, png: bytes) -> str:
        return pages.publish_picture(self.app, self.docname, png)


def _shown(page: PanelPage, run: Run, record: Record) -> list[Shown]:
    parts = []
    for output in (each for each in outputs.every() if not (run.cells and each.in_cells)):
        part = output.show(page, run, record)
        parts.append(part if page.is_html else Shown(part.note, "\n".join(output.lines(record))))
    return parts + [each.show(page, run, record) for each in instruments.every()]


_HELPERS = {"state_label": state_label, "sentences": instruments.sentences, "tuned": _tuned}


def _fill_panels(app: Sphinx, doctree: nodes.document, docname: str) -> None:
    as_html = app.builder.format == "html"
    for node in list(doctree.findall(run_panel)):
        known = results(app.env)
        run, status = known.runs[node["run"]], known.statuses[node["run"]]
        if not run.location.may_repeat(node["location"]):
            reason = gettext('Another run is already named "%(name)s".') % {"name": run.name}
            status = Status("failed", reason)
        page = PanelPage(app, docname, known, as_html)
        values = {**_HELPERS, "run": run, "status": status, "shown": partial(_shown, page, run)}
        text = printable(str(page.render("panel.html" if as_html else "panel.txt", values))).strip()
        if as_html:
            node.replace_self(nodes.raw("", text, format="html"))
        else:
            node.replace_self(nodes.literal_block(text, text, language="text"))


def depends_on_panel(app: Sphinx, page: str, run: Run, known: Results) -> None:
    """Have a page rewritten whenever this run's panel changes."""
    depends(app, page, repr(known.statuses[run.name]))
    for kernel in run.kernels if run.asks else ():  # An instrument may show the code.
        depends(app, page, known.code_digest(kernel))


def _note_shown(app: Sphinx, known: Results) -> None:
    for page, written in collected(app.env, Run):
        for run in known.runs_of(written.name):
            depends_on_panel(app, page, run, known)


def setup(app: Sphinx) -> None:
    register_node(app, run_panel)
    app.connect("doctree-resolved", _fill_panels)
    app.connect("tiledoc-results", _note_shown)
    for part in (*outputs.every(), *instruments.every()):
        if part.files:
            pages.add_files_where_used(app, f"tiledoc-{part.key}", *part.files)
