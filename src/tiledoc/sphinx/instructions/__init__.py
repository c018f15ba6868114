"""The instruction reference: the ``instruction`` directive, and all that is built on it."""

from __future__ import annotations

import re

from docutils import nodes
from sphinx import addnodes
from sphinx.application import Sphinx
from sphinx.util.nodes import make_id

from tiledoc.model.diagnostics import InputError
from tiledoc.sphinx.build.directive import Directive
from tiledoc.sphinx.build.domain import register
from tiledoc.sphinx.build.store import collect
from tiledoc.sphinx.instructions import domain
from tiledoc.sphinx.instructions.domain import (
    Entry,
    entries_digest,
    instruction_url,
    link_mnemonics,
)
from tiledoc.sphinx.instructions.targets import Forms, check_forms, fill_tables
from tiledoc.sphinx.instructions.usage import add_lists, find_uses
from tiledoc.sphinx.pages import add_files_where_used

__all__ = ["entries_digest", "instruction_url", "link_mnemonics", "setup"]


class InstructionDirective(Directive):
    options_known = {"summary": lambda text: " ".join(text.split())}  # noqa: RUF012

    def build(self) -> list[nodes.Node]:
        from tiledoc.ptx.forms import parse_forms

        names = self._names()
        summary = self.options.get("summary", "")
        anchor = make_id(self.env, self.state.document, "ptx", names[0].replace("::", "-"))
        entry = nodes.container(classes=["tiledoc-instruction"])
        # Right under a heading, links lead to the heading.
        section = self.state.parent if hasattr(self.state, "parent") else None
        holder = section if isinstance(section, nodes.section) and len(section) == 1 else entry
        holder["ids"].append(anchor)
        entry["tiledoc_entry"] = (self.env.docname, anchor)
        self.state.document.ids[anchor] = holder
        for name in names:
            collect(self.env, Entry(name, self.env.docname, anchor, summary, self.location))
        if summary:
            entry += nodes.paragraph(text=summary)
        if any(line.strip() for line in self.content):
            body = self.body()
            forms = parse_forms(body)
            collect(self.env, Forms(forms))
            entry += nodes.literal_block(
                body.text, body.text, language="ptx", classes=["tiledoc-forms"]
            )
            entry["tiledoc_forms"] = [(form.mnemonic, form.statement, form.code) for form in forms]
        index = [("single", f"{name} (PTX instruction)", anchor, "", None) for name in names]
        return [addnodes.index(entries=index), entry]

    def _names(self) -> list[str]:
        names = " ".join(self.arguments).lower().replace(",", " ").split()
        for name in names or [""]:
            if not re.fullmatch(r"[a-z]\w*((\.|::)\w+)*", name, re.ASCII):
                raise InputError(f'expected an opcode such as cp.async, not "{name}"')
        return list(dict.fromkeys(names))


def setup(app: Sphinx) -> None:
    app.add_config_value("tiledoc_keep_targets", False, "", bool)
    register(app, "instruction", InstructionDirective)
    domain.setup(app)
    app.connect("tiledoc-results", check_forms)
    app.connect("doctree-resolved", fill_tables)
    app.connect("tiledoc-results", find_uses)
    app.connect("doctree-resolved", add_lists)
    add_files_where_used(app, "tiledoc-instruction", "instructions.css")
