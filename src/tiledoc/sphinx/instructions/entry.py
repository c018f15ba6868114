"""The ``instruction`` directive: an entry's names, its forms, and the table of their targets."""

from __future__ import annotations

import re
from collections import Counter
from typing import TYPE_CHECKING, NamedTuple
from weakref import WeakKeyDictionary

from docutils import nodes
from sphinx import addnodes
from sphinx.util.nodes import make_id

from tiledoc.diagnostics import Diagnostic, InputError
from tiledoc.sphinx.build import depends
from tiledoc.sphinx.directive import Directive
from tiledoc.sphinx.instructions.domain import Entry
from tiledoc.sphinx.store import collect, collected, warn

if TYPE_CHECKING:
    from sphinx.application import Sphinx
    from sphinx.environment import BuildEnvironment

    from tiledoc.compile.forms import Support
    from tiledoc.forms import Form
    from tiledoc.results import Results

NO_COMPILER = "The table of targets is left out: this site was built without a CUDA compiler."
_support: WeakKeyDictionary[BuildEnvironment, Support] = WeakKeyDictionary()


class Forms(NamedTuple):
    forms: list[Form]


class InstructionDirective(Directive):
    optional_arguments = 1
    final_argument_whitespace = True
    has_content = True
    options_known = {"summary": lambda text: " ".join(text.split())}  # noqa: RUF012

    def build(self) -> list[nodes.Node]:
        from tiledoc.forms import parse_forms

        names = self._names()
        summary = self.options.get("summary", "")
        anchor = make_id(self.env, self.state.document, "ptx", names[0].replace("::", "-"))
        entry = nodes.container(ids=[anchor], classes=["tiledoc-instruction"])
        self.state.document.note_explicit_target(entry)
        for name in names:
            collect(self.env, Entry(name, self.env.docname, anchor, summary, self.location))
        if summary:
            entry += nodes.paragraph(text=summary)
        if any(line.strip() for line in self.content):
            body = self.body()
            forms = parse_forms(body)
            collect(self.env, Forms(forms))
            entry += nodes.literal_block(body.text, body.text, language="ptx")
            rows = [(form.mnemonic, form.statement, form.code) for form in forms]
            entry += nodes.container(classes=["tiledoc-targets"], tiledoc_forms=rows)
        index = [("single", f"{name} (PTX instruction)", anchor, "", None) for name in names]
        return [addnodes.index(entries=index), entry]

    def _names(self) -> list[str]:
        names = " ".join(self.arguments).lower().replace(",", " ").split()
        for name in names or [""]:
            if not re.fullmatch(r"[a-z]\w*((\.|::)\w+)*", name, re.ASCII):
                raise InputError(f'expected an opcode such as cp.async, not "{name}"')
        return list(dict.fromkeys(names))


def check_forms(app: Sphinx, results: Results) -> None:
    pages: dict[str, list[Form]] = {}
    for docname, item in collected(app.env, Forms):
        pages.setdefault(docname, []).extend(item.forms)
    if not pages:
        return
    if not results.compiler.available:
        _support.pop(app.env, None)
        for docname in pages:
            depends(app, docname, NO_COMPILER)
        return
    from tiledoc.compile.forms import TARGETS, assemble_forms

    codes = [form.code for forms in pages.values() for form in forms]
    support = _support[app.env] = assemble_forms(results.compiler, codes)
    for docname, forms in pages.items():
        depends(app, docname, repr((support.toolchain, [support.targets[f.code] for f in forms])))
        for form in forms:
            if not support.targets[form.code]:
                message = f"no target from {TARGETS[0]} to {TARGETS[-1]} accepts {form.mnemonic}"
                reason = support.refusals[form.code]
                warn([Diagnostic(form.location, "instruction", f"{message}: {reason}")])


def fill_tables(app: Sphinx, doctree: nodes.document, docname: str) -> None:
    for holder in list(doctree.findall(nodes.container)):
        if rows := holder.attributes.pop("tiledoc_forms", None):
            support = _support.get(app.env)
            holder += _table(rows, support) if support else nodes.paragraph(text=NO_COMPILER)


def _table(forms: list[tuple[str, str, str]], support: Support) -> list[nodes.Element]:
    """Forms that the same targets accept share a row."""
    from tiledoc.compile.forms import TARGETS

    verdicts = Counter(m for m, _ in {(m, tuple(support.targets[code])) for m, _, code in forms})
    groups: dict[tuple[str, ...], list[str]] = {}
    for mnemonic, statement, code in forms:
        # Where operands decide the targets, the mnemonic alone would be ambiguous.
        label = mnemonic if verdicts[mnemonic] == 1 else statement
        groups.setdefault(tuple(support.targets[code]), []).append(label)

    body = nodes.tbody()
    for targets, labels in groups.items():
        names = [nodes.paragraph("", "", nodes.literal(text=t)) for t in dict.fromkeys(labels)]
        if len(groups) == 1 and len(forms) > 1:
            names = [nodes.paragraph(text="Every form above")]
        marks = [_cell("✓", "accepted") if t in targets else _cell("–", "refused") for t in TARGETS]
        body += nodes.row("", nodes.entry("", *names), *marks)
    head = nodes.row("", _cell("Form", "form"), *(_cell(target, "target") for target in TARGETS))
    columns = [nodes.colspec(colwidth=width) for width in [40] + [7] * len(TARGETS)]
    group = nodes.tgroup("", *columns, nodes.thead("", head), body, cols=len(columns))
    credit = f"Found by assembling each form with {support.toolchain}."
    return [nodes.table("", group), nodes.paragraph(text=credit, classes=["tiledoc-credit"])]


def _cell(text: str, kind: str) -> nodes.entry:
    return nodes.entry("", nodes.paragraph(text=text), classes=[f"tiledoc-{kind}"])
